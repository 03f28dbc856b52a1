"""Giving each column of a grid its type. What one column cannot settle, the file's other columns may."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.adapters.files import dates, numbers, words
from harness.adapters.files.grid import Cells, Grid, among, blanked, mask, matches, shown
from harness.adapters.files.options import ReadOptions
from harness.adapters.files.reading import Reading
from harness.contract.data import Check, Flags, Source
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import counted, listed

_SAMPLE = 400
# Up to this share of other cells are slips in a column of numbers or dates; more make it a column of text.
_MOST_SLIPS = 0.1
# With so few numbers, 1, 2 and "3+" are the levels of a category.
_MOST_LEVELS = 10
# The years 2000 to 2035, as a spreadsheet counts days.
_RECENT_DAYS = (36_526, 49_674)
_NAMES_A_DATE = re.compile(r"(?i:(?<![a-z])dat(e|um)(?![a-z]))|[a-z]Date$")
_DATE_AS_NUMBER = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])|[2-5]\d{4}(?:\.\d+)?"


@dataclass(frozen=True)
class _Doubt:
    """A column that can be read in several ways, and a cell on which they differ."""

    readings: list[Reading]
    row: int
    cell: str


def typed_table(grid: Grid, options: ReadOptions, only_dates: bool = False) -> Source:
    """`only_dates` is for a format in which a number would not have been stored as text."""
    for name in (*options.as_text, *options.as_date):
        if name not in grid.names:
            raise unknown("column", name, grid.names)
    typist = _Typist(grid, options, only_dates)
    found = {name: typist.examine(name, grid.columns.pop(0)) for name in grid.names}
    table = {name: typist.settle(name, found.pop(name)) for name in grid.names}
    pa.default_memory_pool().release_unused()
    # Arrow lends its memory read-only.
    writable = {name: np.require(values, requirements="W") for name, values in table.items()}
    return Source(pd.DataFrame(writable, copy=False), checks=[*grid.checks, *typist.summaries()])


class _Typist:
    def __init__(self, grid: Grid, options: ReadOptions, only_dates: bool) -> None:
        self._grid, self._options, self._only_dates = grid, options, only_dates
        self._proven: set[str] = set()
        self._na_is_missing = False
        self._notes: dict[tuple[str, str], list[str]] = {}

    def examine(self, name: str, cells: Cells) -> Any:
        """The column's values, a `_Doubt`, or its cells if they are words."""
        if self._options.missing_value:
            cells = blanked(cells, among(pc.utf8_trim_whitespace(cells), self._options.missing_value))
        if name in self._options.as_text:
            return words.as_objects(_whole(cells))
        if cells.null_count == len(cells):
            return np.full(len(cells), np.nan)
        dated = name in self._options.as_date or bool(
            not self._only_dates and _NAMES_A_DATE.search(name) and matches(cells.drop_null(), _DATE_AS_NUMBER).all()
        )
        if not dated and (plain := self._plain(cells)):
            return self._choose(name, cells, plain)
        cells = pc.utf8_trim(_whole(cells), " \t\r\n\0\xa0\u2009\u200b\u202f\u3000\ufeff")
        cells = blanked(cells, among(cells, [""]))
        sample = cells.drop_null()
        sample = sample.take(np.arange(0, len(sample), len(sample) // _SAMPLE + 1))
        sample = sample.filter(pa.array(~_markers(sample)))
        calendar = dated or dates.look_like_dates(sample).sum() > len(sample) / 2
        numeric = not calendar and not self._only_dates and numbers.look_like_numbers(sample).sum() >= len(sample) / 2
        if calendar or numeric:
            missing = _markers(cells)
            values = blanked(cells, missing)
            found = self._values(name, values, bool(numeric), dated) if values.null_count < len(values) else None
            if found is not None:
                self._na_is_missing |= bool(among(cells, ["NA"]).any())
                self._note_missing(name, cells, missing)
                return found
        missing = among(cells, words.MISSING_AMONG_WORDS)
        self._note_missing(name, cells, missing)
        return blanked(cells, missing)

    def settle(self, name: str, found: Any) -> NDArray[Any]:
        if isinstance(found, np.ndarray):
            return found
        if isinstance(found, _Doubt):
            return self._accept(name, self._resolve(name, found))
        values, checks = words.read_words(name, found, self._na_is_missing)
        self._grid.checks.extend(checks)
        return values.astype(float) if pd.isna(values[:1]).all() and pd.isna(values).all() else values

    def summaries(self) -> list[Check]:
        """One check for all the columns that were treated alike."""
        return [
            Check(code, f"In {listed(map(repr, names))}, {text}.", names[0] if len(names) == 1 else None)
            for (code, text), names in self._notes.items()
        ]

    def _plain(self, cells: Cells) -> list[Reading]:
        return ([] if self._only_dates else numbers.plain_numbers(cells)) or dates.plain_dates(cells)

    def _values(self, name: str, cells: Cells, numeric: bool, asked: bool) -> Any:
        """None if the column turns out to be words."""
        if plain := dates.plain_dates(cells) if asked else self._plain(cells):
            return self._choose(name, cells, plain)
        if numeric and numbers.are_codes(cells):
            return words.as_objects(cells)
        orders = [self._options.date_order] if self._options.date_order else list(dates.ORDERS)
        readings = numbers.spelt_numbers(cells) if numeric else dates.spelt_dates(cells, orders, asked)
        fewest = min(reading.failed.sum() for reading in readings)
        best = [reading for reading in readings if reading.failed.sum() == fewest]
        if not fewest:
            return self._choose(name, cells, best, respelt=numeric or asked)
        others = dates.spelt_dates(cells, list(dates.ORDERS), asked) if len(orders) == 1 and not numeric else readings
        foreign = np.all([reading.failed for reading in others], axis=0)
        if asked or foreign.sum() <= max(1, _MOST_SLIPS * (len(cells) - cells.null_count)):
            self._report_slips(name, cells, best[0], numeric)
        return None

    def _report_slips(self, name: str, cells: Cells, reading: Reading, numeric: bool) -> None:
        row = int(reading.failed.argmax())
        count = int(reading.failed.sum())
        cell = shown(cells[row].as_py())
        problem = f"{name!r} holds {'numbers' if numeric else 'dates'}{reading.note}, but {self._grid.place(row)} has "
        problem += cell + (f" (one of {counted(count, 'such cell')})" if count > 1 else "")
        if numeric:
            good = reading.values[np.isfinite(reading.values)]
            codes = matches(cells, r"[A-Za-z]+[-_]?\d\w*|\d+[-_]?[A-Za-z]\w*").any() and (good % 1 == 0).all()
            if codes or len(np.unique(good)) <= _MOST_LEVELS:
                self._grid.checks.append(Check("read_mixed", f"{problem}, so the column is read as text.", name))
                return
        raise UsageError(
            f"{problem}. Mend it, or pass --missing-value {cell} to read it as missing, "
            f"or --as-text {name!r} to keep the column as text."
        )

    def _choose(self, name: str, cells: Cells, readings: list[Reading], respelt: bool = False) -> Any:
        first = readings[0]
        for other in readings[1:]:
            if (differs := (first.values != other.values) & mask(pc.is_valid(cells)) & ~pd.isna(first.values)).any():
                row = int(differs.argmax())
                return _Doubt(readings, row, cells[row].as_py())
        # A workbook's stored numbers say nothing about how its text cells were typed.
        stored = self._grid.workbook and first.convention == "point" and not mask(pc.match_substring(cells, ",")).any()
        if len(readings) == 1 and first.convention and not stored:
            self._proven.add(first.convention)
        return self._accept(name, first, respelt)

    def _resolve(self, name: str, doubt: _Doubt) -> Reading:
        by_convention = {str(reading.convention): reading for reading in doubt.readings}
        proven = self._proven & set(by_convention)
        if self._options.decimal in by_convention:
            return by_convention[self._options.decimal]
        if len(proven) == 1:
            return by_convention[proven.pop()]
        if self._grid.usual_decimal in by_convention and "," not in doubt.cell and not proven:
            return by_convention[self._grid.usual_decimal]
        flag = "--decimal" if "point" in by_convention else "--date-order"
        choices = " or ".join(
            f"{flag} {convention} for {str(reading.values[doubt.row]).partition('T')[0]}"
            for convention, reading in by_convention.items()
        )
        raise UsageError(
            f"{shown(doubt.cell)} in {name!r} ({self._grid.place(doubt.row)}) can be read in more than one way, and "
            f"nothing else in the table settles it. Pass {choices}, or --as-text {name!r}."
        )

    def _accept(self, name: str, reading: Reading, respelt: bool = False) -> NDArray[Any]:
        if reading.note or respelt:
            kind = "dates" if reading.values.dtype.kind == "M" else "numbers"
            self._notes.setdefault((f"read_{kind}", f"the cells are read as {kind}{reading.note}"), []).append(name)
        if _like_day_numbers(reading.values):
            text = "the numbers could be a spreadsheet's dates; if they are, pass --as-date with the column"
            self._notes.setdefault(("read_dates", text), []).append(name)
        return reading.values

    def _note_missing(self, name: str, cells: Cells, missing: Flags) -> None:
        if missing.any():
            markers = listed(map(repr, sorted(pc.unique(cells.filter(pa.array(missing))).to_pylist())))
            self._notes.setdefault(("read_missing", f"cells with {markers} are read as missing"), []).append(name)


def _whole(cells: Cells) -> Cells:
    """One array, which may pass 2 GB."""
    wide = cells.cast(pa.large_string())
    return wide.combine_chunks() if isinstance(wide, pa.ChunkedArray) else wide


def _like_day_numbers(values: NDArray[Any]) -> bool:
    if values.dtype.kind not in "if":
        return False
    return bool(_RECENT_DAYS[0] <= np.fmin.reduce(values) < np.fmax.reduce(values) <= _RECENT_DAYS[1])


def _markers(cells: Cells) -> Flags:
    return among(pc.ascii_lower(cells), words.MISSING_AMONG_VALUES)
