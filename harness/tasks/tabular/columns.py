"""A column's values as numbers, categories or dates. Each row is read by itself: nothing here is learned."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from harness.contract.data import Floats
from harness.contract.errors import UsageError
from harness.contract.phrasing import counted

Form = Literal["number", "category", "days since 1970", "month", "weekday", "hour"]
_DAY = np.timedelta64(1, "D")
# A cycle is used only where the dates go round it twice. Otherwise it is the trend again, with unseen levels.
_CYCLES: dict[Form, int] = {"month": 2 * 360, "weekday": 2 * 7, "hour": 2}


@dataclass(frozen=True)
class Input:
    """One thing that the baselines read: a column, or a part of a date."""

    column: str
    form: Form
    values: NDArray[Any] | None
    """Numbers, or positions in `levels` with -1 for missing. None where the column is fit to use as it is."""
    levels: list[str] | None = None

    @property
    def name(self) -> str:
        return self.column if self.form in ("number", "category") else f"{self.column} ({self.form})"


def as_numbers(column: pd.Series) -> Floats:
    """NaN for what is no number. Infinities stay; a duration is in days."""
    if types.is_timedelta64_dtype(column):
        column = column / _DAY
    elif not types.is_numeric_dtype(column):
        column = pd.to_numeric(column.astype(str), errors="coerce")
    return np.asarray(column.to_numpy(float, na_value=np.nan))


def numbers(column: pd.Series, fix: str = "Mend it, or leave the cell empty.") -> Floats:
    """As floats, with NaN for what is missing or infinite. Raises UsageError on anything else."""
    if column.dtype.kind in "mM":
        raise UsageError(f"{column.name!r} must hold numbers, but holds times. {fix}")
    if not types.is_numeric_dtype(column):
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        if len(text := column[parsed.isna() & column.notna()]):
            where = f"holds {str(text.iloc[0])!r} (text in {counted(len(text), 'row')})"
            raise UsageError(f"{column.name!r} must hold numbers, but {where}. {fix}")
        column = parsed
    values = column.to_numpy(float, na_value=np.nan)
    return np.asarray(np.where(np.isinf(values), np.nan, values))


def as_categories(column: pd.Series) -> tuple[NDArray[np.int32], list[str]]:
    """Codes, with -1 for missing, and their labels in sorted order. 1, 1.0 and "1" are one level."""
    if column.dtype == object and types.infer_dtype(column) != "string":
        column = column.map(label, na_action="ignore")
    codes, levels = pd.factorize(column, sort=types.is_numeric_dtype(column))
    labels = pd.Index([label(level) for level in levels], dtype=object)
    positions, labels = pd.factorize(labels, sort=not types.is_numeric_dtype(column))
    return np.append(positions, -1).astype(np.int32)[codes], labels.tolist()


def label(value: object) -> str:
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def as_dates(column: pd.Series) -> pd.Series | None:
    """The column as timestamps, if all that it holds are dates. As text, only year-first spellings are certain."""
    if types.is_datetime64_any_dtype(column):
        return column
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if types.is_numeric_dtype(column) or not column.head(50).dropna().astype(str).str.match(r"\d{4}-\d\d").all():
        return None
    dates = pd.to_datetime(column.astype(str), format="ISO8601", errors="coerce", utc=True).dt.tz_localize(None)
    return dates if dates.count() == column.count() > 0 else None


def date_inputs(name: str, dates: pd.Series) -> list[Input]:
    """The trend, and each cycle of the calendar that varies, by the local clock. Monday is weekday 0."""
    local = dates.dt.tz_localize(None)
    days = ((local - pd.Timestamp(0).as_unit("s")) / _DAY).to_numpy(float)
    inputs = [Input(name, "days since 1970", days)]
    for cycle, shortest in _CYCLES.items():
        if np.nanmax(days) - np.nanmin(days) >= shortest and (part := getattr(local.dt, cycle)).nunique() > 1:
            inputs.append(Input(name, cycle, as_numbers(part)))
    return inputs
