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
_MOST_CATEGORIES_TRIED = 20
_TELLING_REPEATS = 100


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
    by_chance = len(pattern) * _chances([column[first] for column in columns])
    unlikely = by_chance < _UNLIKELY
    expected = by_chance[unlikely].sum() / 2
    # Where chance explains most repeats, correlation between the columns explains the rest.
    if (repeated & unlikely).sum() <= max(_ALLOWANCE * (expected + np.sqrt(expected)), (repeated & ~unlikely).sum()):
        return None
    return np.where(by_chance[pattern] < 1, first[pattern], np.arange(len(pattern)))


def determines(one: Ints, other: NDArray[Any]) -> bool:
    """Each code of `one` goes with just one value of `other`."""
    seen = np.empty(one.max() + 1, other.dtype)
    seen[one] = other
    return bool((seen[one] == other).all())


def _chances(distinct: Sequence[NDArray[Any]]) -> Floats:
    """The chance of drawing each of these rows, if the columns were independent.

    Two-valued columns are often the indicators of one category, so they count as just two joint columns.
    """
    coded = _without_implied([patterns([column]) for column in distinct])
    flags = [codes for codes in coded if codes.max() < 2]
    halves = [patterns(half) for half in (flags[: len(flags) // 2], flags[len(flags) // 2 :]) if half]
    chances = np.ones(len(coded[0]))
    for codes in [*halves, *(codes for codes in coded if codes.max() >= 2)]:
        chances *= np.bincount(codes)[codes] / len(codes)
    return chances


def _without_implied(coded: Sequence[Ints]) -> list[Ints]:
    """A price that follows from the plan, or a country from the town, adds no combinations."""
    kept: list[Ints] = []
    categories: list[Ints] = []
    for codes in sorted(coded, key=lambda codes: -codes.max()):
        if not any(determines(own[:100], codes[:100]) and determines(own, codes) for own in categories):
            kept.append(codes)
            # A column that hardly repeats determines every other one, which shows nothing.
            repeats = len(codes) - codes.max() - 1
            if (
                codes.max() >= 2
                and repeats >= min(len(codes) / 2, _TELLING_REPEATS)
                and len(categories) < _MOST_CATEGORIES_TRIED
            ):
                categories.append(codes)
    return kept
