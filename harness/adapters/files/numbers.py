"""Numbers as programs, accountants and other countries write them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.adapters.files.grid import Cells, blanked, mask, matches
from harness.adapters.files.reading import Reading
from harness.contract.data import Flags

_EXACT_UP_TO = 2**53
_MARKS = {"point": (r"\.", ","), "comma": (",", r"\.")}
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł"
_UNITS = r"%|°[CF]?|[kmμ]?g|lbs?|oz|[kcmμ]?m[23]?|ft|mi|km/h|mph|m/s|ms|s|sec|min|h|hrs?|m?[lL]|k?Wh?|[kKMGT]B|pcs"
_DIGITS = r"(?:[\d.,][\d.,' ]*)?\d\.?(?:[eE][-+]?\d+)?|(?i:inf|infinity)"
_DECORATED = (
    rf"(?P<open>\(?)(?P<sign>[-+]?) ?(?P<before>(?:{_CURRENCY})?) ?(?P<inner>[-(]?)(?P<digits>{_DIGITS})"
    rf"(?P<trailing>[-)]?) ?(?P<after>(?:{_CURRENCY}|{_UNITS})?)(?P<close>\)?)"
)
_LIKE_THOUSANDS = r"[-+]?(?:[1-9]\d{0,2}\.\d{3}|\d{1,3})"
_FIRST_LOOK = 100


def plain_numbers(cells: Cells) -> list[Reading]:
    """The quick way, for a column as programs write it. Nothing if it is not one, or if it holds codes."""
    for kind in (pa.int64(), pa.float64()):
        try:
            pc.cast(cells[:_FIRST_LOOK], kind)
            values = pc.cast(cells, kind).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            continue
        if are_codes(cells, values):
            return []
        failed = np.zeros(len(values), dtype=bool)
        if kind == pa.int64() or not mask(pc.match_substring(cells, ".")).any():
            return [Reading(_narrowed(values), failed)]
        readings = [Reading(_narrowed(values), failed, "point")]
        if all(matches(part.drop_null(), _LIKE_THOUSANDS).all() for part in (cells[:_FIRST_LOOK], cells)):
            readings += plain_numbers(pc.replace_substring(cells, ".", ""))
            readings[1:] = [Reading(other.values, failed, "comma", _spelling("comma")) for other in readings[1:]]
        return readings
    return []


def are_codes(cells: Cells, values: NDArray[Any] | None = None) -> bool:
    """A leading zero, or more digits than a float keeps, would be lost in a number."""
    whole = cells if values is None or values.dtype.kind == "i" else cells.filter(pa.array(values == np.rint(values)))
    from_zero = whole.filter(pc.and_(pc.starts_with(whole, "0"), pc.not_equal(whole, "0")))
    if matches(from_zero, r"0\d+|0[xX].+").any():
        return True
    if values is not None and (values.dtype.kind == "i" or not (np.abs(values) >= _EXACT_UP_TO).any()):
        return False
    return bool(matches(cells, r"\d{16,}").any() and not mask(pc.match_substring(cells, ".")).any())


def look_like_numbers(cells: Cells) -> Flags:
    return matches(_in_ascii(cells), _DECORATED)


def spelt_numbers(cells: Cells) -> list[Reading]:
    """A reading for each decimal mark. Cells in another unit than the commonest fail."""
    digits = _in_ascii(cells)
    present = mask(pc.is_valid(digits))
    factor: Any = 1.0
    unit = ""
    if not matches(digits, rf"[-+]?(?:{_DIGITS})")[present].all():
        digits, factor, unit = _undecorated(digits)
    readings = []
    for convention, (decimal, other) in _MARKS.items():
        grouped = "|".join(rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}})+" for mark in (other, " ", "'"))
        lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if convention == "point" else ""
        whole = rf"(?:\d+|{grouped}{lakhs})(?:{decimal}\d*)?"
        fits = matches(digits, rf"[-+]?(?:(?:{whole}|{decimal}\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))")
        bare = blanked(digits, ~fits)
        for old, new in ((other[-1], ""), (" ", ""), ("'", ""), (",", ".")):
            bare = pc.replace_substring(bare, old, new)
        values = pc.cast(bare, pa.float64()).to_numpy(zero_copy_only=False) * factor
        note = _spelling(convention) if mask(pc.match_substring_regex(digits, "[,.]")).any() else ""
        if unit == "%":
            values, note = values / 100, f"{note}, so that 50% is 0.5"
        elif unit:
            note += f", without the unit {unit!r}"
        readings.append(Reading(_narrowed(values), present & ~fits, convention, note))
    return readings


def _spelling(convention: str) -> str:
    return f", with a decimal {convention}"


def _in_ascii(cells: Cells) -> Cells:
    if pc.all(pc.string_is_ascii(cells)).as_py():
        return cells
    dashes = pc.replace_substring_regex(pc.utf8_normalize(cells, "NFKC"), "[\u2212\u2013]", "-")
    return pc.replace_substring(dashes, "\u2019", "'")


def _undecorated(cells: Cells) -> tuple[Cells, NDArray[Any], str]:
    """The digits, their signs and the column's unit."""
    found = pc.extract_regex(cells, f"^{_DECORATED}$")

    def joined(*names: str) -> Cells:
        parts = [pc.struct_field(found, name) for name in names]
        return pc.binary_join_element_wise(*parts, pa.scalar("", cells.type))

    signs, units = joined("open", "sign", "inner", "trailing", "close"), joined("before", "after")
    unit = pc.filter(units, pc.not_equal(units, "")).to_pandas().mode().get(0, "")
    # A bare 5 among prices is a price, but among percentages it could be 5% or 500%.
    same_unit = mask(pc.equal(units, unit)) | (mask(pc.equal(units, "")) & (unit != "%"))
    fits = same_unit & matches(signs, r"[-+]?|\(\)")
    return blanked(pc.struct_field(found, "digits"), ~fits), np.where(matches(signs, r"-|\(\)"), -1.0, 1.0), unit


def _narrowed(values: NDArray[Any]) -> NDArray[Any]:
    """12.0 is 12, so that a column's type does not depend on the program that saved it."""
    if values.dtype.kind == "f" and all(
        ((part == np.rint(part)) & (np.abs(part) < _EXACT_UP_TO)).all() for part in (values[:_FIRST_LOOK], values)
    ):
        return values.astype(np.int64)
    return values
