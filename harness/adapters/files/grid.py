"""A table as text cells, and what is said about it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.contract.data import Check, Flags, Ints

Cells = Any
"""An Arrow array of text, with null for an empty cell."""

_LONGEST_SHOWN = 60


@dataclass
class Grid:
    """Each stage changes it in place, so that a large column's text is freed as soon as it has been replaced."""

    names: list[str]
    columns: list[Cells]
    lines: Ints
    """Where each row begins, as the user's editor counts."""
    checks: list[Check]
    line_word: str = "line"
    usual_decimal: str | None = None
    """The decimal mark that this kind of file has unless it shows another."""
    workbook: bool = False

    def place(self, row: int) -> str:
        return f"{self.line_word} {self.lines[row]}"

    def row(self, row: int) -> list[str]:
        return [(column[row].as_py() or "").strip() for column in self.columns]

    def drop(self, rows: Any) -> None:
        if len(rows):
            kept = np.ones(len(self.lines), dtype=bool)
            kept[rows] = False
            self.lines = self.lines[kept]
            for position, column in enumerate(self.columns):
                self.columns[position] = column.filter(pa.array(kept))


def mask(flags: Any) -> Flags:
    """Arrow's booleans, with null as false."""
    return np.asarray(pc.fill_null(flags, False))


def matches(cells: Cells, pattern: str) -> Flags:
    return mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def among(cells: Cells, values: Iterable[str]) -> Flags:
    return mask(pc.is_in(cells, pa.array(list(values), cells.type)))


def blanked(cells: Cells, where: Flags) -> Cells:
    return pc.if_else(pa.array(where), None, cells) if where.any() else cells


def shown(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}...")
