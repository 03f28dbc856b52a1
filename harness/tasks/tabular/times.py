"""A column of times, and a user's time on its scale."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.errors import UsageError
from harness.tasks.tabular.columns import as_dates, as_numbers, label
from harness.tasks.tabular.options import Moment


def read_time(column: pd.Series) -> pd.Series:
    """Timestamps, or else numbers."""
    if (dates := as_dates(column)) is not None:
        return dates
    numbers = as_numbers(column)
    if np.isfinite(numbers).all():
        return pd.Series(numbers, name=column.name)
    if not np.isfinite(numbers).any():
        from harness.adapters.files.frames import read_dates

        try:
            if not (dates := read_dates(column)).hasnans:
                return dates
        except UsageError as error:
            raise UsageError(f"The time column {column.name!r} must hold dates or numbers: {error}") from None
    example = str(column[~np.isfinite(numbers)].iloc[0])
    raise UsageError(f"The time column {column.name!r} holds {example!r}. Write only dates in it, or only numbers.")


def instants(time: pd.Series) -> NDArray[Any]:
    """Values that sort as the times do. A local clock does not, on the night when it goes back."""
    return np.asarray(time.dt.tz_convert(None) if isinstance(time.dtype, pd.DatetimeTZDtype) else time)


def spell(moment: Any) -> str:
    if isinstance(moment, np.datetime64):
        return str(pd.Timestamp(moment)).removesuffix(" 00:00:00")
    return label(round(moment, 3) if abs(moment) > 1 else moment)


def zone_of(column: pd.Series) -> Any:
    return getattr(column.dtype, "tz", None)


def read_moment(flag: str, moment: Moment, time: NDArray[Any], zone: Any) -> Any:
    """A user's time on the scale of `time`. One with no zone is on the column's own clock."""
    dated = time.dtype.kind == "M"
    with suppress(ValueError):
        found = pd.to_datetime(str(moment), format="ISO8601") if dated else pd.to_numeric(str(moment))
        if not pd.isna(found):
            return (found if found.tz else found.tz_localize(zone)).to_datetime64() if dated else found
    kind = "a date with the year first" if dated else "a number"
    raise UsageError(f"{flag} must be {kind}, such as {spell(time.max())}, not {str(moment)!r}.")
