"""The time column as numbers, and a user's time as one of them."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.adapters.files.frames import read_dates
from harness.contract.errors import UsageError


def times(column: pd.Series) -> NDArray[Any]:
    """Numbers or naive datetimes, from a column without gaps."""
    if pd.api.types.is_numeric_dtype(column):
        numbers: NDArray[Any] = column.to_numpy(np.int64 if column.dtype.kind in "iu" else np.float64)
        return numbers
    dates = column if column.dtype.kind == "M" else read_dates(column)
    if dates.isna().any():
        raise UsageError(f"{column.name!r} holds {column[dates.isna()].iloc[0]!r}, which is no time. Mend that row.")
    moments: NDArray[Any] = (dates.dt.tz_convert(None) if dates.dt.tz else dates).to_numpy()
    return moments


def moment(value: Any, time: NDArray[Any]) -> Any:
    """`--test-from`, on the scale of `time`."""
    dated = time.dtype.kind == "M"
    try:
        found = pd.to_datetime(str(value), format="ISO8601", utc=True) if dated else pd.to_numeric(value)
    except (TypeError, ValueError):
        found = None
    if pd.isna(found):
        kind = "a date in year-month-day order" if dated else "a number, as the time column is"
        raise UsageError(f"--test-from {value} must be {kind}, such as {shown(time.max())}.")
    return found.tz_convert(None).to_datetime64() if dated else found


def shown(time: Any) -> str:
    return str(pd.Timestamp(time)).removesuffix(" 00:00:00") if isinstance(time, np.datetime64) else f"{time:.15g}"
