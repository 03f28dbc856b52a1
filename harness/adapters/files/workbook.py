"""Excel and OpenDocument sheets. Cells are written out as text, so that a sheet and its CSV are typed alike."""

import os
import re
from collections.abc import Sequence
from io import BufferedReader
from typing import Any

import numpy as np
import pyarrow as pa

from harness.adapters.files import limits
from harness.adapters.files.grid import Grid
from harness.adapters.files.header import HEAD_ROWS, find_header
from harness.adapters.files.options import ReadOptions
from harness.contract.data import Check
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import listed

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_workbook(file: BufferedReader, options: ReadOptions) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    limits.check_bytes(os.fstat(file.fileno()).st_size, limits.MOST_WORKBOOK_BYTES)
    try:
        sheet, checks = _sheet(CalamineWorkbook.from_filelike(file), options.sheet)
    except CalamineError as error:
        raise UsageError(
            f"it is no readable workbook ({error}). Save it again, with no password or stray far cells."
        ) from None
    limits.check_shape(sheet.height, sheet.width)
    rows = sheet.to_python(preserve_errors=True)
    lines = np.arange(len(rows)) + (sheet.start[0] + 1 if rows else 1)
    head = [list(map(_text, row)) for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    header = find_header(head, lines[: len(head)].tolist(), options.header_row, "row")
    body = rows[header.first_data_row :]
    columns = [pa.array([_text(row[at]) or None for row in body], pa.string()) for at in range(sheet.width)]
    names = header.names or [""] * sheet.width
    return Grid(names, columns, lines[header.first_data_row :], [*checks, *header.checks], "row", workbook=True)


def _sheet(book: Any, wanted: str | int | None) -> tuple[Any, list[Check]]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names: Sequence[str] = book.sheet_names
    if wanted is not None:
        by_name = {str(number): name for number, name in enumerate(names, 1)} | {name: name for name in names}
        if str(wanted) not in by_name:
            raise unknown("sheet", wanted, names)
        return book.get_sheet_by_name(by_name[str(wanted)], load_merged_cells=False), []
    sheets = [
        book.get_sheet_by_name(found.name, load_merged_cells=False)
        for found in book.sheets_metadata
        if found.typ == SheetTypeEnum.WorkSheet and found.visible == SheetVisibleEnum.Visible
    ]
    sheets.sort(key=lambda sheet: -sheet.height * sheet.width)
    if not sheets:
        raise UsageError(f"it has no visible sheet of cells. Choose one with --sheet: {listed(names)}.")
    largest, others = sheets[0], [sheet for sheet in sheets[1:] if sheet.height]
    if rivals := [other.name for other in others if other.width > 1 and 5 * other.height > largest.height]:
        tables = listed(map(repr, [largest.name, *rivals]))
        raise UsageError(f"several sheets hold a table ({tables}). Choose one with --sheet.")
    message = f"Read the sheet {largest.name!r}, not {listed(repr(o.name) for o in others)}. --sheet overrides this."
    return largest, [Check("read_layout", message)] if others else []


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if not isinstance(cell, float):
        return str(getattr(cell, "value", cell))  # An error cell has its code as `value`.
    text = repr(cell).removesuffix(".0")
    # A stored number is never in doubt, and a fourth decimal says so.
    return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text
