"""Finding the column names among a table's first rows."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.adapters.files.grid import shown
from harness.adapters.files.words import MISSING_AMONG_VALUES
from harness.contract.data import Check
from harness.contract.errors import UsageError
from harness.contract.phrasing import counted, listed

HEAD_ROWS = 200
_TALLEST_PREAMBLE = 20
_VALUE = re.compile(r"[-+(\u2212$€£ ]*\.?\d[\d\s.,:/'TZeE+-]*[)%$€£]?")
_DATE = re.compile(r"\d+([-/]\d+)+([T ].*)?|\d\d?\.\d\d?\.\d+")
_NUMBER_APART = re.compile(r"(?<![A-Za-z^])\d")

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty where a column has none."""
    first_data_row: int
    checks: list[Check]


def is_value(cell: str) -> bool:
    """A number or a date, however it is spelt."""
    return bool(_VALUE.fullmatch(cell))


def find_header(head: Sequence[Row], lines: Sequence[int], wanted: int | None, word: str) -> Header:
    """`lines` number the rows of `head`, and `wanted` is one of those numbers, or 0 for a table with no header."""
    rows = [[cell.strip() for cell in row] for row in head]
    if not any(map(any, rows)):
        raise UsageError("it is empty. Save the table again, with its column names and rows.")
    if wanted == 0:
        return Header([], 0, [])
    checks = []
    if wanted is None:
        at = _likeliest(rows)
        _refuse_data_as_names(rows, at, lines[at], word)
        if above := [cell for row in rows[:at] for cell in row if cell]:
            text = f"The column names are on {word} {lines[at]}; what is above ({shown(above[0])}) is left out."
            checks.append(Check("read_layout", f"{text} --header-row overrides this."))
    elif wanted in lines and any(rows[lines.index(wanted)]):
        at = lines.index(wanted)
    else:
        raise UsageError(f"there are no column names on {word} {wanted}. Correct --header-row.")
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in rows[at]]
    refuse_repeats(names)
    if not _has_units_below(rows, at):
        return Header(names, at + 1, checks)
    units = listed(shown(cell) for cell in rows[at + 1] if cell)
    checks.append(Check("read_layout", f"{word.title()} {lines[at + 1]} holds units ({units}), and is left out."))
    return Header(names, at + 2, checks)


def refuse_repeats(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if name and count > 1:
            raise UsageError(f"{counted(count, 'column')} are called {name!r}. Give each its own name.")


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _likeliest(rows: Sequence[Row]) -> int:
    """The first row that spans the table, unless it looks like a preamble and a row of plain names follows."""
    counts = sorted(count for count in map(_filled, rows) if count)
    usual = counts[(3 * len(counts) - 1) // 4]
    # pandas leaves the names of its index blank.
    spanning = [at for at, row in enumerate(rows) if _filled(row) + (_indexed(row) and usual == len(row)) > usual / 2]
    first = spanning[0]
    opening = rows[first]
    gaps = len(set(opening) - {""}) + _indexed(opening) < usual
    preamble = gaps or any(map(is_value, opening)) or opening[0].startswith("#") or opening[0].endswith(":")
    for at in spanning[1:_TALLEST_PREAMBLE]:
        row, apart = rows[at], not any(rows[at - 1])
        only_names = not any(is_value(cell) or cell.casefold() in MISSING_AMONG_VALUES for cell in row if cell)
        if (preamble or apart) and only_names and _filled(row) >= usual and _value_columns(rows[at + 1 :]):
            return at
    return first


def _indexed(row: Row) -> bool:
    return len(row) > 1 and not row[0] and all(row[1:])


def _value_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold numbers or dates alone, judged by a few rows."""
    values: Counter[int] = Counter()
    words: Counter[int] = Counter()
    for row in rows[:_TALLEST_PREAMBLE]:
        for position, cell in enumerate(row):
            if cell and cell.casefold() not in MISSING_AMONG_VALUES:
                (values if is_value(cell) else words)[position] += 1
    return {position for position, count in values.items() if count > 4 * words[position]}


def _refuse_data_as_names(rows: Sequence[Row], at: int, line: int, word: str) -> None:
    """Names may be numbers that count up, such as 0, 1, 2 or years. Other numbers are probably a row of data."""
    cells = [rows[at][position] for position in sorted(_value_columns(rows[at + 1 :])) if position < len(rows[at])]
    cells = [cell for cell in cells if cell]
    if not cells or not all(map(is_value, cells)):
        return
    # A wide sheet has dates above numbers.
    if all(map(_DATE.fullmatch, cells)) and not any(
        _DATE.fullmatch(cell) for row in rows[at + 1 :][:5] for cell in row
    ):
        return
    steps = {int(b) - int(a) for a, b in pairwise(cells)} if all(c.isdecimal() and len(c) < 9 for c in cells) else {0}
    if cells != ["0"] and (len(steps) != 1 or (min(steps) != 1 and (min(steps) < 1 or len(cells) < 3))):
        raise UsageError(
            f"{word} {line} looks like data ({listed(map(shown, rows[at]))}), not like column names. "
            f"Pass --header-row 0 if the table has no names, or --header-row {line} if these are the names."
        )


def _has_units_below(rows: Sequence[Row], at: int) -> bool:
    if at + 1 == len(rows):
        return False
    valued = _value_columns(rows[at + 2 :])
    cells = {position: cell for position, cell in enumerate(rows[at + 1]) if cell}
    units = [cell for position, cell in cells.items() if position in valued]
    return (
        any(cell.casefold() not in MISSING_AMONG_VALUES for cell in units)
        and not any(map(_NUMBER_APART.search, units))
        and all(cell == "-" or cell[0] in "([" for position, cell in cells.items() if position not in valued)
    )
