"""What a report is made of. All text is plain; each renderer escapes it for its own format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from harness.contract.chart import Chart


@dataclass(frozen=True)
class Entry:
    """A table cell that is more than its text."""

    text: str
    value: float | None = None
    """What it sorts by."""
    tone: Literal["", "good", "bad", "quiet"] = ""
    bold: bool = False


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "lead", "note"] = "plain"


@dataclass(frozen=True)
class Items:
    title: str
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Entry]]
    note: str = ""
    labels: int = 1
    """How many leading columns are words, aligned left."""

    @property
    def entries(self) -> list[list[Entry]]:
        return [[cell if isinstance(cell, Entry) else Entry(cell) for cell in row] for row in self.rows]


@dataclass(frozen=True)
class Figure:
    chart: "Chart"


@dataclass(frozen=True)
class Section:
    """Detail that a page may fold away."""

    title: str
    blocks: Sequence["Block"]


Block = Heading | Text | Items | Table | Figure | Section


def flattened(blocks: Sequence[Block]) -> list[Block]:
    """For formats that cannot fold: each section becomes a heading and its blocks."""
    flat: list[Block] = []
    for block in blocks:
        flat += [Heading(block.title), *flattened(block.blocks)] if isinstance(block, Section) else [block]
    return flat
