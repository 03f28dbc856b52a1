"""Concordance under bootstrap weights, in O(n log n) for each draw."""

from typing import Any

import numpy as np
from scipy import sparse

from harness.contract.data import Floats, Ints
from harness.contract.per_chunk import accumulate, per_chunk
from harness.tasks.survival.curves import Lifetimes


class _Outlived:
    """Pairs of an event and a row of the same group that outlived it.

    With the events sorted by group and time, a row outlives one run of them. It adds its weight where the run
    starts and takes it off where the run ends, so a running sum gives every event its total at once.
    """

    def __init__(self, events: Ints, others: Ints, group: Ints, order: Ints, factors: Floats) -> None:
        first = group * (order.max() + 1)
        place = first + order
        self._events = events[np.argsort(place[events])]
        start, stop = np.searchsorted(place[self._events], [first[others], place[others]])
        some = start < stop
        entries = np.repeat([1.0, -1.0], some.sum()), (np.r_[start[some], stop[some]], np.tile(others[some], 2))
        self._changes = sparse.csr_array(entries, shape=(len(events) + 1, len(order)))
        self._factors = factors[:, self._events]

    def total(self, weights: Floats) -> Any:
        """[factors, draws], from weights as [rows, draws]."""
        later = accumulate((self._changes @ weights)[:-1])
        later *= weights.take(self._events, axis=0)
        return self._factors @ later


class Pairs:
    """An event is compared with each row known to have lasted longer, which includes one censored at its time.

    A pair is concordant if the event has the higher risk; equal risks count a half. Each row of `factors` weights
    the pairs by their event, and gives one index.
    """

    def __init__(self, lifetimes: Lifetimes, risk: Floats, factors: Floats) -> None:
        event, rows = lifetimes.event, np.arange(len(risk))
        order = 2 * np.unique(lifetimes.time, return_inverse=True)[1] + ~event
        rank = np.unique(risk, return_inverse=True)[1]
        self._comparable = _Outlived(rows[event], rows, np.zeros_like(rank), order, factors)
        self._tied = _Outlived(rows[event], rows, rank, order, factors)
        # Two unequal ranks first differ at one bit, where the higher has a 1.
        self._concordant = []
        for bit in range(int(rank.max()).bit_length()):
            higher = (rank >> bit) & 1 == 1
            self._concordant.append(_Outlived(rows[event & higher], rows[~higher], rank >> (bit + 1), order, factors))

    @per_chunk
    def concordance(self, weights: Floats) -> Floats:
        """[factors, draws]; NaN with no comparable pair."""
        by_row = np.ascontiguousarray(weights.T)
        right = self._tied.total(by_row) / 2 + sum(level.total(by_row) for level in self._concordant)
        index: Floats = right / self._comparable.total(by_row)
        return index
