"""How to read a user's file, where the file itself cannot say. These are also flags of `harness compare`."""

from typing import Literal

from pydantic import Field, field_validator

from harness.contract.options import Strict

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class ReadOptions(Strict):
    sheet: str | int | None = Field(None, description="the workbook's sheet, by name or counted from 1")
    header_row: int | None = Field(None, ge=0, description="the line that names the columns; 0 if none does")
    footer_rows: int | None = Field(None, ge=0, description="how many rows at the end are not data")
    separator: str | None = Field(None, description="the character between fields, or tab or space")
    quoting: bool = Field(True, description="whether quotation marks enclose fields")
    encoding: str | None = Field(None, description="the text encoding, unless UTF-8, UTF-16 or cp1252")
    decimal: Literal["point", "comma"] | None = Field(None, description="the decimal mark in 1.234 or 1,234")
    date_order: Literal["dmy", "mdy", "ymd"] | None = Field(None, description="how to read 01/02/03")
    missing_value: tuple[str, ...] = Field((), description="a cell that stands for a missing value")
    as_text: tuple[str, ...] = Field((), description="keep this column exactly as it is written")
    as_date: tuple[str, ...] = Field((), description="read this column as dates, even 20240131 or 45322")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is None:
            return None
        separator = _SEPARATOR_NAMES.get(separator, separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            raise ValueError("give one ASCII character, or tab or space")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"{encoding!r} is no text encoding; try utf-8, cp1250 or shift_jis") from None
        return encoding
