"""Splits by time. Rows with equal timestamps always stay together."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Ints, Split
from harness.contract.errors import UsageError
from harness.tasks.tabular.options import Moment, TableOptions
from harness.tasks.tabular.times import read_moment, spell, zone_of

TEST_SHARE = 0.2
_MOST_TESTED = 0.5


def period_splits(time: NDArray[Any], column: pd.Series, options: TableOptions) -> list[Split]:
    """Each split trains on all that came before its test period. Rows are in order of time."""
    order = np.argsort(time, kind="stable")
    ordered, count = time[order], options.splits or 1
    span = f"{column.name!r} runs from {spell(ordered[0])} to {spell(ordered[-1])}"
    if ordered[0] == ordered[-1]:
        raise UsageError(f"Every row has the same {column.name!r}, so there is nothing later to test on.")

    def position(flag: str, moment: Moment) -> int:
        found = int(np.searchsorted(ordered, read_moment(flag, moment, time, zone_of(column))))
        if not 0 < found < len(time):
            raise UsageError(f"{flag} {moment} leaves no rows {'after' if found else 'before'} it: {span}.")
        return found

    if options.test_from is None:
        share = options.test_frac or min(TEST_SHARE * count, _MOST_TESTED)
        first = len(time) - math.ceil(share * len(time))
    else:
        first = position("--test-from", options.test_from)
    edges = _edges(ordered, first, count)
    if len(edges) <= count:
        raise UsageError(
            f"The test period has room for {len(edges) - 1} of the {count} splits, since equal times stay together "
            f"({span}). Ask for fewer, or test on more with --test-frac."
        )
    validation = None
    if options.valid_from is not None:
        validation = order[position("--valid-from", options.valid_from) : edges[0]]
        if not len(validation):
            raise UsageError(
                f"--valid-from {options.valid_from} leaves no rows before the test period, which starts at "
                f"{spell(ordered[edges[0]])}. Give an earlier time, or a later --test-from."
            )
    return [Split(order[:start], order[start:stop], validation) for start, stop in pairwise(edges)]


def expanding_folds(time: NDArray[Any], folds: int) -> list[tuple[Ints, Ints]]:
    """The later half of the rows in up to `folds` periods, each predicted from all that came before it."""
    order = np.argsort(time, kind="stable")
    edges = _edges(time[order], len(time) // 2, folds)
    return [(order[:start], order[start:stop]) for start, stop in pairwise(edges)]


def _edges(ordered: NDArray[Any], first: int, periods: int) -> list[int]:
    """Where even periods from `first` on would start, each moved to the nearest change of time; then the end."""
    changes = np.flatnonzero(ordered[1:] != ordered[:-1]) + 1
    if not len(changes):
        return []
    wanted = np.linspace(first, len(ordered), min(periods, len(ordered)), endpoint=False)
    nearest = np.searchsorted((changes[:-1] + changes[1:]) / 2, wanted)
    return [*np.unique(changes[nearest]).tolist(), len(ordered)]
