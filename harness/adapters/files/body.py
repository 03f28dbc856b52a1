"""Leaving out the rows and columns of a grid that are not data."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.adapters.files.grid import Cells, Grid, mask, shown
from harness.adapters.files.header import is_value, refuse_repeats
from harness.adapters.files.options import ReadOptions
from harness.contract.data import Check, Ints
from harness.contract.errors import UsageError
from harness.contract.phrasing import counted

_SUMMARY = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|gesamt(summe|ergebnis)?|average|mean|合計|合计|итого)"
    r"( g[eé]n[eé]ral)?:?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"[#*©`]|(sources?|notes?|exported|generated)\b.*[: ]", re.IGNORECASE)
_TALLEST_FOOTER = 20


def data_rows(grid: Grid, options: ReadOptions) -> Grid:
    empty = _rows_like(grid, [""] * len(grid.names))
    # Empty rows at the very end go without saying.
    inner = empty[empty < len(grid.lines) - len(empty) + np.arange(len(empty))]
    if len(inner):
        _say(grid, f"Left out {counted(len(inner), 'empty row')}, first at {grid.place(inner[0])}.")
    grid.drop(empty)
    if len(repeats := _rows_like(grid, grid.names)) and not all(is_value(name) for name in grid.names if name):
        _say(grid, f"Left out {counted(len(repeats), 'repeat')} of the header, first at {grid.place(repeats[0])}.")
        grid.drop(repeats)
    rows = len(grid.lines)
    footer = _footer_height(grid) if options.footer_rows is None else options.footer_rows
    if footer >= rows:
        raise UsageError("it has column names but no rows of data. Save the table again, with its rows.")
    if footer:
        first = shown(next(filter(None, grid.row(rows - footer))))
        left_out = f"Left out {counted(footer, 'row')} of totals or notes, from {grid.place(rows - footer)} ({first})."
        _say(grid, f"{left_out} --footer-rows overrides this.")
        grid.lines, grid.columns = grid.lines[:-footer], [column[:-footer] for column in grid.columns]
    _name_columns(grid, options.header_row != 0)
    return grid


def _say(grid: Grid, message: str) -> None:
    grid.checks.append(Check("read_layout", message))


def _equal(cells: Cells, text: str) -> Ints:
    same = pc.equal(pc.utf8_trim_whitespace(cells), text)
    return np.flatnonzero(mask(pc.fill_null(same, not text)))


def _rows_like(grid: Grid, cells: Sequence[str]) -> Ints:
    rows = _equal(grid.columns[0], cells[0])
    for column, cell in zip(grid.columns[1:], cells[1:], strict=True):
        if len(rows):
            rows = rows[_equal(column.take(rows), cell)]
    return rows


def _footer_height(grid: Grid) -> int:
    rows = len(grid.lines)
    height = 0
    while height < min(_TALLEST_FOOTER, rows - 2) and _is_footer(grid, rows - height - 1):
        height += 1
    return height


def _is_footer(grid: Grid, row: int) -> bool:
    cells = grid.row(row)
    (position, label), *others = [(position, cell) for position, cell in enumerate(cells) if cell] or [(0, "")]
    if not others and len(cells) > 1 and not is_value(label):
        apart = grid.lines[row] > grid.lines[row - 1] + 1
        if _NOTE.match(label) or (apart and " " in label):
            return True
    if _SUMMARY.fullmatch(label):
        only_once = len(_equal(grid.columns[position], label)) == 1
        return only_once and all(is_value(cell) or cell == "-" for _, cell in others)
    return position > 0 and all(_is_sum(grid.columns[at][:row], cell) for at, cell in [(position, label), *others])


def _is_sum(above: Cells, cell: str) -> bool:
    try:
        total, terms = float(cell), pc.cast(above, pa.float64()).drop_null().to_numpy()
    except ValueError:
        return False
    return bool(np.count_nonzero(terms) > 2 and total != 0 and np.isclose(terms.sum(), total, rtol=1e-6, atol=0))


def _name_columns(grid: Grid, expected: bool) -> None:
    """A column with no name is dropped if it has no value either, and otherwise named by its position."""
    for position in reversed(range(len(grid.names))):
        if grid.names[position]:
            continue
        if len(_equal(grid.columns[position], "")) == len(grid.lines):
            del grid.names[position], grid.columns[position]
            continue
        grid.names[position] = f"column_{position + 1}"
        if expected:
            _say(grid, f"Column {position + 1} has no name, and is called {grid.names[position]!r}.")
    refuse_repeats(grid.names)
