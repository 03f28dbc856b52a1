"""Dates in their common spellings. Each cell is read by itself, so a column may mix them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.adapters.files.grid import Cells, blanked, mask, matches
from harness.adapters.files.reading import Reading
from harness.contract.data import Flags

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTHS = {spelling: number for number, name in enumerate(_NAMES, 1) for spelling in (name, name[:3], name[:4])}
_MONTHS |= {"q1": 1, "q2": 4, "q3": 7, "q4": 10}
_MONTH = "|".join(_MONTHS)
_DATE = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<first>\d{{4}}|\d\d?|{_MONTH})(?:st|nd|rd|th)?[-/. 年]+"
    rf"(?P<second>\d\d?|{_MONTH})(?:st|nd|rd|th)?(?:[-/. 月]+|, )(?P<third>\d{{4}}|\d\d?)日?"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|(?P<ahead>[-+]\d\d):?(?P<ahead_minutes>\d\d)?)?)?"
)
_PERIODS = {
    r"^(\d{4})(?:[-/m](\d\d)|[- ]?(q[1-4]))$": r"\1-\2\3-01",
    rf"^({_MONTH}|\d\d)[-/ ](\d{{4}})$": r"\2-\1-01",
}
_ONLY_WHEN_ASKED = {
    r"^(\d{4})(\d\d)(\d\d)$": r"\1-\2-\3",
    r"^(\d{4})(\d\d)$": r"\1-\2-01",
    r"^(\d{4})$": r"\1-01-01",
    rf"^({_MONTH})[- ](\d\d)$": r"01-\1-\2",
}
# Version numbers and scores have three parts too.
_NO_DATE = r"\d\.\d+\.\d\d?|\d+\.\d\.\d\d?|\d+ \d+ \d+|\d\d?\D+\w+\D+\d"
_PLACEHOLDER = r"(?:0000|0001|9999|2999)-\d\d-\d\d.*|\d\d?[-/.]\d\d?[-/.](?:0000|0001|9999|2999)\b.*"
_SERIAL = r"[1-7]\d{4}(?:\.\d+)?"
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "ns")
_LAST_SHORT_YEAR = 49


def plain_dates(cells: Cells) -> list[Reading]:
    """The quick way, for ISO 8601 without time zones. Nothing if the column is not that."""
    try:
        pc.cast(cells[:100], pa.timestamp("ns"))
        values = pc.cast(cells, pa.timestamp("ns")).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return []
    return [Reading(values, np.zeros(len(values), dtype=bool))]


def look_like_dates(cells: Cells) -> Flags:
    return matches(_whole_dates(cells, asked=False), _DATE)


def spelt_dates(cells: Cells, orders: Sequence[str], asked: bool) -> list[Reading]:
    """A reading for each order. `asked` admits spellings that are numbers too, such as 20240131."""
    coded = pc.dictionary_encode(cells, null_encoding="encode")
    distinct, codes = coded.dictionary, coded.indices.to_numpy()
    placeholder = matches(distinct, _PLACEHOLDER)
    present = mask(pc.is_valid(distinct)) & ~placeholder
    found = pc.extract_regex(_whole_dates(distinct, asked), f"^{_DATE}$")
    parts = {field.name: pc.struct_field(found, field.name) for field in found.type}
    clock, zoned = _clock(parts)
    serial = matches(distinct, _SERIAL) & asked
    days = pc.cast(blanked(distinct, ~serial), pa.float64()).to_numpy(zero_copy_only=False)
    from_serial = _SPREADSHEET_EPOCH + pd.to_timedelta(np.rint(days * 86_400), unit="s").to_numpy()
    remarks = ", in UTC" * zoned + ", with placeholders such as 9999-12-31 as missing" * bool(placeholder.any())
    remarks += ", from a spreadsheet's day numbers" * bool(serial.any())
    if (~matches(parts["first"], r"\d{4}") & matches(parts["third"], r"\d\d?")).any():
        remarks += f", with two-digit years from {1901 + _LAST_SHORT_YEAR} to {2000 + _LAST_SHORT_YEAR}"
    readings = []
    for order in orders:
        dates, by_order = _calendar(parts, order)
        values = np.where(serial, from_serial, dates + clock)
        failed = present & np.isnat(values)
        note = f", {ORDERS[order]}" * by_order + remarks
        readings.append(Reading(values[codes], failed[codes], order if by_order else None, note))
    return readings


def _whole_dates(cells: Cells, asked: bool) -> Cells:
    """A month or a quarter stands for its first day."""
    cells = pc.utf8_lower(cells)
    for pattern, replacement in (_PERIODS | _ONLY_WHEN_ASKED if asked else _PERIODS).items():
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells if asked else blanked(cells, matches(cells, _NO_DATE))


def _numbers(part: Cells) -> NDArray[Any]:
    """Digits or a month's name as a number; NaN where the part is absent."""
    coded = pc.dictionary_encode(pc.fill_null(part, ""))
    distinct = [_MONTHS.get(text) or float(text or "nan") for text in coded.dictionary.to_pylist()]
    return np.asarray(np.array(distinct, dtype=float).take(np.asarray(coded.indices, dtype=np.int64)))


def _calendar(parts: dict[str, Cells], order: str) -> tuple[NDArray[Any], bool]:
    """Each cell's day, and whether any cell needed `order`: a long year in front, or a month's name, does not."""
    cells = [parts["first"], parts["second"], parts["third"]]
    first, second, third = map(_numbers, cells)
    own = [matches(cells[0], r"\d{4}"), matches(cells[0], _MONTH), matches(cells[1], _MONTH)]
    orders = np.select(own, ["ymd", "mdy", "dmy"], order)
    year = np.where(orders == "ymd", first, third)
    month = np.where(orders == "mdy", first, second)
    day = np.select([orders == "ymd", orders == "mdy"], [third, second], first)
    short = ~own[0] & ~matches(cells[2], r"\d{4}")
    year = year + short * np.where(year <= _LAST_SHORT_YEAR, 2000, 1900)
    packed = np.where((day <= 31) & (month <= 12) & (year > 1000), year * 10_000 + month * 100 + day, 0)
    distinct, codes = np.unique(packed.astype(np.int64), return_inverse=True)
    dates = pd.to_datetime(distinct.astype(str), format="%Y%m%d", errors="coerce").to_numpy("datetime64[ns]")
    return dates[codes], bool((~np.any(own, axis=0) & ~np.isnan(first)).any())


def _clock(parts: dict[str, Cells]) -> tuple[NDArray[Any], bool]:
    """The time since midnight, and whether it is in UTC. Among times with a zone, one without is not a time."""
    hour, minute, seconds, ahead, ahead_minutes = (
        np.nan_to_num(_numbers(parts[name])) for name in ("hour", "minute", "seconds", "ahead", "ahead_minutes")
    )
    valid = (hour <= 24) & (minute < 60) & (seconds < 61)
    hour = np.where(matches(parts["half"], "[ap]m"), hour % 12 + 12 * matches(parts["half"], "pm"), hour)
    minutes = (hour - ahead) * 60 + minute - np.copysign(ahead_minutes, ahead)
    zoned = matches(parts["zone"], ".+")
    valid &= zoned | ~zoned.any()
    clock = np.rint((minutes * 60 + seconds) * 1e9).astype("timedelta64[ns]")
    return np.where(valid, clock, np.timedelta64("NaT", "ns")), bool(zoned.any())
