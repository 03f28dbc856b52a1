"""Blocks for a terminal. No number is ever cut: a table that is too wide is continued below."""

import io
import re
from collections.abc import Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text as Styled

from harness.report.blocks import Block, Entry, Heading, Items, Table, Text, flattened

_TONES = {"": "", "good": "green", "bad": "red", "quiet": "dim"}
_STYLES = {"plain": "", "lead": "bold", "note": "dim"}
_WIDEST = 100
_WIDEST_LABEL = 22
_GAP = 2


class _Output(Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with 1, which here means that a cell failed."""
        raise BrokenPipeError


def show(blocks: Sequence[Block], console: Console | None = None) -> None:
    console = console or _Output()
    width = min(console.width, _WIDEST)
    for position, block in enumerate(flattened(blocks)):
        for part, renderable in enumerate(_renderables(block, width)):
            if position or part:
                console.print()
            lines = console.render_lines(renderable, console.options.update(width=width), pad=False)
            for line in lines:
                text = Styled.assemble(*((segment.text, segment.style or "") for segment in line))
                text.rstrip()
                # A console in a legacy encoding gets a stand-in for a mark, not an exception.
                text.plain = text.plain.encode(console.encoding, "replace").decode(console.encoding)
                console.print(text, soft_wrap=True)


def as_text(blocks: Sequence[Block]) -> str:
    buffer = io.StringIO()
    show(blocks, Console(file=buffer, width=80, force_jupyter=False, color_system=None))
    return buffer.getvalue()


def _plain(text: str, style: str = "") -> Styled:
    """Users' text is neither markup nor an escape sequence."""
    return Styled(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text), style)


def _renderables(block: Block, width: int) -> Iterator[RenderableType]:
    match block:
        case Heading(text):
            yield _plain(text, "bold underline")
        case Text(text, style):
            yield _plain(text, _STYLES[style])
        case Items(title, items):
            grid = Grid.grid(padding=(0, 1))
            grid.add_column()
            grid.add_column(overflow="fold")
            for item in items:
                grid.add_row("-", _plain(item))
            yield _stack(title, grid, "")
        case Table():
            pages = _pages(block, width)
            for page in pages:
                title = block.title if page is pages[0] else ""
                yield _stack(title, _grid(block, page), block.note if page is pages[-1] else "")


def _stack(title: str, body: RenderableType, note: str) -> RenderableType:
    return Group(*[_plain(title, "bold")] * bool(title), body, *[_plain(note, "dim")] * bool(note))


def _pages(table: Table, width: int) -> list[dict[int, int]]:
    """The columns of each page, with their widths. Label columns repeat on each, and may wrap."""
    entries, columns = table.entries, range(len(table.header))
    longest = [max(cell_len(row[column].text) for row in entries) for column in columns]
    whole = [max(longest[column], cell_len(table.header[column])) for column in columns]
    if sum(whole) + _GAP * (len(whole) - 1) <= width:
        return [dict(enumerate(whole))]
    words = [max(map(cell_len, heading.split()), default=0) for heading in table.header]
    widths = [min(max(longest[column], words[column]), max(_WIDEST_LABEL, longest[column])) for column in columns]
    labels = columns[: table.labels]
    while sum(widths) + _GAP * (len(widths) - 1) > width:
        widest = max(labels, key=widths.__getitem__)
        if widths[widest] <= _WIDEST_LABEL // min(len(labels), 2) + 1:
            break
        widths[widest] -= 1
    pages = [{column: widths[column] for column in labels}]
    for column in columns[table.labels :]:
        if sum(pages[-1].values()) + _GAP * len(pages[-1]) + widths[column] > width and len(pages[-1]) > len(labels):
            pages.append({label: widths[label] for label in labels})
        pages[-1][column] = widths[column]
    return pages


def _grid(table: Table, page: dict[int, int]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), header_style="")
    for column, width in page.items():
        heading = _plain(table.header[column])
        grid.add_column(heading, width=width, overflow="fold", justify="left" if column < table.labels else "right")
    for row in table.entries:
        grid.add_row(*(_cell(row[column]) for column in page))
    return grid


def _cell(entry: Entry) -> Styled:
    return _plain(entry.text, f"{_TONES[entry.tone]} {'bold' * entry.bold}".strip())
