"""Frames as CSV in which users' text stays text."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    safe = table.rename(columns=_inert)
    for name in safe.select_dtypes(object):
        safe[name] = safe[name].map(_inert)
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value
