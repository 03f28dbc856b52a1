"""Columns of text: what counts as missing, and which spellings are one level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.adapters.files.grid import Cells, shown
from harness.contract.data import Check
from harness.contract.phrasing import listed

_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!", "#spill!", "#calc!"}
MISSING_AMONG_WORDS = {"n/a", "N/A", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N", *map(str.upper, _ERRORS)}
MISSING_AMONG_VALUES = {*map(str.lower, MISSING_AMONG_WORDS), "na", "n.a.", "none", "nil", "missing", "unknown"}
MISSING_AMONG_VALUES |= {"?", "-", "--", ".", "..", "...", "\u2013", "\u2014", "(blank)", "(null)"}

_MOST_LEVELS_MERGED = 1000
_PLACE = re.compile(r"region|countr|continent|market|area|territor|zone|geo|iso", re.IGNORECASE)
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_CODE = re.compile(r"(?=.*\d)[\w+/=-]+")


def as_objects(cells: Cells) -> NDArray[Any]:
    """Equal cells share one string, and a missing one is NaN, as scikit-learn expects."""
    coded = pc.dictionary_encode(cells)
    return _spread(coded, coded.dictionary.to_numpy(zero_copy_only=False))


def read_words(name: str, cells: Cells, na_is_missing: bool) -> tuple[NDArray[Any], list[Check]]:
    """`na_is_missing` says that the file writes NA for a missing number, and so perhaps for a missing word."""
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.utf8_normalize(cells, "NFC")
    coded = pc.dictionary_encode(cells)
    levels = coded.dictionary.to_numpy(zero_copy_only=False)
    checks = []
    if len(levels) <= _MOST_LEVELS_MERGED:
        counts = np.bincount(coded.indices.drop_null().to_numpy(), minlength=len(levels))
        if merged := commonest_spellings(levels.tolist(), counts.tolist()):
            pairs = listed(f"{shown(rare)} as {shown(usual)}" for rare, usual in merged.items())
            checks.append(Check("read_spelling", f"In {name!r}, read {pairs}. --as-text keeps them apart.", name))
            levels = np.array([merged.get(level, level) for level in levels], dtype=object)
    if (na := levels == "NA").any():
        others = levels[~na][:_MOST_LEVELS_MERGED]
        answers = all(level.lower() in _ANSWERS for level in others)
        place = _PLACE.search(name) or any(re.fullmatch("[A-Z]{2,5}", level) for level in others if not answers)
        if not place and (na_is_missing or answers):
            levels = np.where(na, np.nan, levels)
            checks.append(Check("read_missing", f"In {name!r}, 'NA' is read as missing. --as-text keeps it.", name))
        elif not place:
            message = f"In {name!r}, 'NA' is kept as a level. If it means missing, pass --missing-value NA."
            checks.append(Check("read_missing", message, name))
    words = [level for level in levels[:_MOST_LEVELS_MERGED] if isinstance(level, str)]
    if words and len(levels) < _MOST_LEVELS_MERGED and {word.lower() for word in words} <= {"true", "false"}:
        truths = [level.lower() == "true" if isinstance(level, str) else level for level in levels]
        values = _spread(coded, np.array(truths, dtype=object))
        return values if cells.null_count or len(words) < len(levels) else values.astype(bool), []
    return _spread(coded, levels), checks


def commonest_spellings(levels: Sequence[str], counts: Sequence[int]) -> dict[str, str]:
    """Maps each level to a commoner one that differs only in case, spacing, typography or a closing full stop."""
    spellings = defaultdict(list)
    for level, _ in sorted(zip(levels, counts, strict=True), key=lambda pair: -pair[1]):
        # Case matters in identifiers such as aB3x.
        if not _CODE.fullmatch(level):
            plain = unicodedata.normalize("NFKC", level).translate(_PUNCTUATION).casefold()
            spellings[" ".join(plain.split()).removesuffix(".")].append(level)
    return {rare: usual for usual, *others in spellings.values() for rare in others}


def _spread(coded: Any, levels: NDArray[Any]) -> NDArray[Any]:
    values: NDArray[Any] = np.append(levels.astype(object), np.nan)[pc.fill_null(coded.indices, -1).to_numpy()]
    return values
