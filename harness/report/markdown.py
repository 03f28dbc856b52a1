"""Blocks as GitHub's Markdown."""

import re
from collections.abc import Sequence

from harness.report.blocks import Block, Entry, Figure, Heading, Items, Section, Table, Text

# An underscore inside a word is no emphasis, and escaping it would spoil the plain text.
_SPECIAL = re.compile(r"[\\`*\[\]<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|^[-+=](?=\s|[-=]|$)|(?<=:)/(?=/)")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s)")


def escape(text: str) -> str:
    escaped = _SPECIAL.sub(lambda found: "\\" + found[0], " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def render(blocks: Sequence[Block], title: str = "") -> str:
    parts = [f"# {escape(title)}"] if title else []
    return "\n\n".join([*parts, *map(_block, blocks)]) + "\n"


def _block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {escape(text)}"
        case Text(text, style):
            return f"**{escape(text)}**" if style == "lead" else escape(text)
        case Items(title, items):
            return _titled(title, "\n".join(f"- {escape(item)}" for item in items))
        case Table():
            lines = [
                [escape(heading) for heading in block.header],
                [":--" if column < block.labels else "--:" for column in range(len(block.header))],
                *([_cell(entry) for entry in row] for row in block.entries),
            ]
            body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
            return _titled(block.title, f"{body}\n\n{escape(block.note)}".strip())
        case Figure(chart):
            return f"![{escape(chart.title)}](figures/{chart.name}.png)\n\n{escape(chart.caption)}".strip()
        case Section(title, blocks):
            return f"### {escape(title)}\n\n{render(blocks).strip()}"


def _titled(title: str, body: str) -> str:
    return f"**{escape(title)}**\n\n{body}" if title else body


def _cell(entry: Entry) -> str:
    return f"**{escape(entry.text)}**" if entry.bold and entry.text else escape(entry.text)
