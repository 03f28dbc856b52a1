"""Rows that are copies of each other, as opposed to rows that agree because few combinations exist."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Floats, Ints

_UNLIKELY = 0.1
# Columns are seldom independent, so chance gives more repeats than it is reckoned to.
_ALLOWANCE = 4


def patterns(columns: Sequence[NDArray[Any]]) -> Ints:
    """Rows that agree in every column share a number. Numbers follow the order of first appearance."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = hashes * np.uint64(1_000_003) + pd.util.hash_array(column)
    return np.asarray(pd.factorize(hashes)[0], np.int64)


def find_copies(columns: Sequence[NDArray[Any]]) -> Ints | None:
    """For each row, the position of the first row that it is a copy of, or else its own. None without copies."""
    if not columns:
        return None
    pattern = patterns(columns)
    repeated = np.bincount(pattern) > 1
    if not repeated.any():
        return None
    first = np.unique(pattern, return_index=True)[1]
    by_chance = _chance_matches([column[first] for column in columns])
    unlikely = by_chance < _UNLIKELY
    expected = by_chance[unlikely].sum() / 2
    if (repeated & unlikely).sum() <= _ALLOWANCE * (expected + np.sqrt(expected)):
        return None
    return np.where(by_chance[pattern] < 1, first[pattern], np.arange(len(pattern)))


def _chance_matches(distinct: Sequence[NDArray[Any]]) -> Floats:
    """How many of these rows would agree with each one, if the columns were independent.

    Two-valued columns are often the indicators of one category, so they count as just two joint columns.
    """
    coded = [patterns([column]) for column in distinct]
    flags = [codes for codes in coded if codes.max() < 2]
    halves = [patterns(half) for half in (flags[: len(flags) // 2], flags[len(flags) // 2 :]) if half]
    rows = len(coded[0])
    matches = np.full(rows, float(rows))
    for codes in [*halves, *(codes for codes in coded if codes.max() >= 2)]:
        matches *= np.bincount(codes)[codes] / rows
    return matches
