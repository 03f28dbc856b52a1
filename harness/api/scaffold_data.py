"""The data behind a scaffold: the user's own file where plain pandas reads it aright, or else a tidy copy."""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from harness.contract.errors import UsageError
from harness.tasks.tabular.columns import as_categories, as_dates, as_numbers
from harness.tasks.tabular.table import Table
from harness.tasks.tabular.times import read_time


@dataclass(frozen=True)
class Tidy:
    """The table as the baselines understood it. Other columns are carried along unchanged."""

    frame: pd.DataFrame
    numbers: Sequence[str]
    labels: Sequence[str]
    dates: Sequence[str]
    required: Sequence[str]
    """The target, and the time if there is one."""

    def csv(self) -> bytes:
        return str(self.frame.to_csv(index=False, lineterminator="\r\n")).encode(errors="replace")

    def read(self, file: Path | bytes) -> pd.DataFrame:
        """What the script's own lines make of a file."""
        with warnings.catch_warnings(action="ignore"):
            frame = pd.read_csv(
                io.BytesIO(file) if isinstance(file, bytes) else file,
                dtype=dict.fromkeys(self.labels, object),
                keep_default_na=False,
                na_values=[""],
                float_precision="round_trip",
            ).dropna(subset=self.required, ignore_index=True)
            for name in self.dates:
                try:
                    frame[name] = pd.to_datetime(frame[name], format="ISO8601")
                except pd.errors.OutOfBoundsDatetime:
                    raise UsageError(
                        f"{name!r} has dates outside 1678 to 2261, which pandas cannot read. Empty those cells, or "
                        f"give --drop {name!r}."
                    ) from None
        return frame

    def agrees_with(self, file: Path) -> bool:
        """Labels may be spelt differently, as long as they divide and order the rows alike."""
        try:
            theirs, ours = self.read(file), self.frame
            return len(theirs) == len(ours) and all(
                [
                    *(_finite(theirs[name].astype(float)).equals(_finite(ours[name])) for name in self.numbers),
                    *(np.array_equal(_codes(theirs[name]), _codes(ours[name])) for name in self.labels),
                    *(theirs[name].equals(ours[name].astype("datetime64[ns]")) for name in self.dates),
                ]
            )
        except (ValueError, KeyError, TypeError, OSError):
            return False


def tidy(table: Table, target: str, values: NDArray[Any], classes: Sequence[str] | None) -> Tidy:
    """`values` are the target's: numbers, or positions in `classes`."""
    numbers: dict[str, pd.Series] = {}
    labels: dict[str, pd.Series] = {}
    dates: dict[str, pd.Series] = {}
    if classes is None:
        numbers[target] = pd.Series(values)
    else:
        labels[target] = pd.Series(np.array(classes, dtype=object)[values])
    if table.time_col is not None:
        time = read_time(table.column(table.time_col))
        (dates if time.dtype.kind == "M" else numbers)[table.time_col] = time
    for each in table.inputs:
        column = table.features[each.column]
        if each.column == table.time_col:
            continue
        if each.form == "days since 1970":
            dates[each.column] = as_dates(column)
        elif each.form == "number":
            numbers[each.column] = column if column.dtype.kind in "iu" else pd.Series(table.values(each))
        elif each.form == "category" and types.is_numeric_dtype(column) and not types.is_bool_dtype(column):
            numbers[each.column] = column
        elif each.form == "category":
            labels[each.column] = _labelled(column)
    for name in [*table.with_role("text"), *filter(None, [table.group_col])]:
        if name not in {*numbers, *dates}:
            labels[name] = _labelled(table.column(name))
    dates = {name: own.dt.tz_localize(None) for name, own in dates.items()}
    changed = numbers | labels | dates
    frame = pd.DataFrame({name: changed[name] if name in changed else table.column(name) for name in table.roles})
    return Tidy(frame, list(numbers), list(labels), list(dates), [target, *filter(None, [table.time_col])])


def _labelled(column: pd.Series) -> pd.Series:
    codes, levels = as_categories(column)
    return pd.Series(np.array([*(level or " " for level in levels), None], dtype=object)[codes])


def _codes(column: pd.Series) -> NDArray[np.int32]:
    return as_categories(column)[0]


def _finite(column: pd.Series) -> pd.Series:
    values = as_numbers(column)
    return pd.Series(np.where(np.isfinite(values), values, np.nan))
