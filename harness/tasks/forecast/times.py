"""Reading the labels of periods: dates, ISO weeks, or period numbers."""

import pandas as pd

from harness.adapters.files.frames import read_dates

_YEAR = r"(?:19|20)\d\d"
_PACKED_DATE = rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])?"
_WEEK = rf"^({_YEAR})(?:[- ]?[Ww])?(\d\d)$"


def read_times(labels: pd.Index, name: str) -> pd.Index:
    """Distinct labels as a DatetimeIndex, or as whole numbers.

    202412 and 202501 are months, or else weeks: read as numbers, they would have a gap between them.
    """
    if isinstance(labels, pd.CategoricalIndex):
        labels = pd.Index(labels.to_list())
    if isinstance(labels, pd.DatetimeIndex):
        return labels
    text = labels.astype(str).str.strip().str.removesuffix(".0")
    if not text.str.fullmatch(_PACKED_DATE).all():
        if text.str.fullmatch(_WEEK).all():
            mondays = pd.to_datetime(
                text.str.replace(_WEEK, r"\1 \2 1", regex=True), format="%G %V %u", errors="coerce"
            )
            if not mondays.hasnans:
                return mondays
        if text.str.fullmatch(r"-?\d{1,18}").all():
            return text.astype("int64")
    return pd.DatetimeIndex(read_dates(pd.Series(text, name=name)))
