"""CSV and its kin. Python's reader studies the first rows and explains faults; Arrow's reads the bulk."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from harness.adapters.files import limits
from harness.adapters.files.decoding import read_utf8
from harness.adapters.files.grid import Cells, Grid, shown
from harness.adapters.files.header import HEAD_ROWS, find_header
from harness.adapters.files.options import ReadOptions
from harness.contract.data import Check
from harness.contract.errors import UsageError
from harness.contract.phrasing import counted

# In order of preference: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_LONGEST_ROW = 2**23
_MOST_FOOTNOTES = 20


@dataclass(frozen=True)
class _Text:
    content: bytes
    separator: str
    quoting: bool

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.content), encoding="utf-8", newline="")

    def records(self, strict: bool = False, padded: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row, with the line on which it begins."""
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
        quoting: Any = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
        reader = csv.reader(
            self.lines(), delimiter=self.separator, quoting=quoting, strict=strict, skipinitialspace=padded
        )
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error:
            raise UsageError(
                f"a quotation mark on line {line} is not closed at the end of its field. "
                "Mend it, or pass --no-quoting if such marks are plain text in this file."
            ) from None

    def head(self, rows: int = HEAD_ROWS) -> list[tuple[int, list[str]]]:
        return list(islice(self.records(padded=True), rows))


def read_delimited(file: io.BufferedReader, options: ReadOptions) -> Grid:
    content, checks = read_utf8(file, options.encoding)
    text = _Text(content, options.separator or _separator(content, options.quoting), options.quoting)
    head = text.head(HEAD_ROWS + (options.header_row or 0))
    limits.check_shape(0, max((len(row) for _, row in head), default=0))
    rows = [[] if line == 1 and row and row[0].startswith("sep=") else row for line, row in head]
    header = find_header(rows, [line for line, _ in head], options.header_row, "line")
    if not (widths := Counter(len(row) for row in rows[header.first_data_row :] if any(map(str.strip, row)))):
        raise UsageError("it has column names but no rows. Save the table again, with its rows.")
    # Only the header, or only the rows, may end in spare separators.
    width = widths.most_common(1)[0][0]
    spare = not any(header.names[width:]) and not any(any(row[len(header.names) :]) for row in rows if header.names)
    width = width if spare else len(header.names)
    limits.check_shape(content.count(b"\n"), width)
    grid = _bulk(_unpadded(text, head[header.first_data_row][0]), head[header.first_data_row][0], width)
    grid.names = (header.names + [""] * width)[:width]
    grid.checks[:0] = [*checks, *header.checks]
    grid.usual_decimal = None if text.separator == ";" else "point"
    return grid


def _separator(content: bytes, quoting: bool) -> str:
    """The one that gives the most rows the same number of fields."""
    if declared := re.match(rb'"?sep=([\t -~])"?[,;]*[\r\n]', content):
        return declared[1].decode()
    start = content[:_LONGEST_ROW].decode(errors="ignore").encode()

    def regular_rows(separator: str) -> int:
        rows = [row for _, row in _Text(start, separator, quoting).head() if row]
        count = max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        return count if 2 * count > len(rows) or (rows and len(rows[0]) > 1) else 0

    counts = {separator: regular_rows(separator) for separator in _SEPARATORS}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def _unpadded(text: _Text, first_line: int) -> _Text:
    """Arrow takes a quotation mark after a space for plain text, and every space for a separator of its own."""
    if text.separator != " ":
        opening = "".join(islice(text.lines(), first_line - 1, first_line))
        if (
            f"{text.separator} " not in opening
            or f'{text.separator} "'.encode() not in text.content
            or not text.quoting
        ):
            return text
    rewritten = io.StringIO()
    csv.writer(rewritten, delimiter=text.separator).writerows(row for _, row in text.records(padded=True))
    return _Text(rewritten.getvalue().encode(), text.separator, True)


def _bulk(text: _Text, first_line: int, width: int) -> Grid:
    skipped: list[int] = []
    notes: list[tuple[int, str]] = []

    def irregular(row: Any) -> str:
        skipped.append(row.number - 1)
        if row.text.replace(text.separator, "").strip():
            notes.append((row.number - 1, row.text))
            if row.actual_columns > 1 or len(notes) > _MOST_FOOTNOTES:
                return "error"
        return "skip"

    start = sum(len(line.encode()) for line in islice(text.lines(), first_line - 1))
    names = list(map(str, range(width)))
    try:
        columns = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text.content).slice(start)),
            # Arrow numbers the irregular rows only when it reads in one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_LONGEST_ROW),
            pyarrow.csv.ParseOptions(
                delimiter=text.separator,
                quote_char='"' if text.quoting else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=irregular,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        ).columns
    except pa.ArrowInvalid:
        raise _ragged(text, first_line, width) from None
    records = np.delete(np.arange(len(columns[0]) + len(skipped)), skipped)
    if notes:
        below = int(np.searchsorted(records, notes[0][0]))
        if any(column[below:].null_count < len(column) - below for column in columns):
            raise _ragged(text, first_line, width)
    grid = Grid(names, columns, records + first_line, [])
    if any("\n" in note for _, note in notes) or any(map(_has_line_breaks, columns)):
        # An open quotation mark swallows the rows after it, which only a strict reader notices.
        lines = np.fromiter((line for line, _ in text.records(strict=True) if line >= first_line), np.int64)
        grid.lines = lines[records]
    if notes:
        message = f"Left out {counted(len(notes), 'line')} of notes below the table ({shown(notes[0][1])})."
        grid.checks.append(Check("read_layout", message))
    return grid


def _has_line_breaks(column: Cells) -> bool:
    buffers = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in column.chunks)
    suspect = any(len(buffer) and buffer.min() <= ord("\r") for buffer in buffers)
    return suspect and bool(pc.any(pc.match_substring_regex(column, r"[\r\n]")).as_py())


def _ragged(text: _Text, first_line: int, width: int) -> UsageError:
    previous = first_line
    for line, row in text.records():
        if line >= first_line and len(row) != width and any(map(str.strip, row)):
            if any("\n" in cell or "\r" in cell for cell in row):
                all(text.records(strict=True))
            return UsageError(
                f"line {line} has {counted(len(row), 'field')} ({shown(text.separator.join(row))}), where the table "
                f"has {counted(width, 'column')}. Mend that line, and put quotation marks round any value that holds "
                f"{text.separator!r}; or pass --separator or --header-row if those were misjudged."
            )
        previous = line
    return UsageError(f"a row up to line {previous} is longer than {_LONGEST_ROW // 2**20} MB. Save it as Parquet.")
