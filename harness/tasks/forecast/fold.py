"""What a method may see of one split: for each row, its series up to its origin."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Floats, Ints, Split
from harness.tasks.forecast.series import SeriesSet

_VALUES_IN_A_BLOCK = 2**16


@dataclass(frozen=True)
class Histories:
    """Stretches of one flat array."""

    values: Floats
    starts: Ints
    ends: Ints
    seasons: Ints

    @property
    def lengths(self) -> Ints:
        return self.ends - self.starts

    def blocks(self) -> Iterator[tuple[Ints, int, Floats]]:
        """Rows that share a length and a season, that season, and a copy of their values as [rows, length]."""
        lengths = self.lengths
        order = np.lexsort((lengths, self.seasons))
        changes = np.flatnonzero((np.diff(lengths[order]) != 0) | (np.diff(self.seasons[order]) != 0)) + 1
        for alike in np.split(order, changes):
            length, season = int(lengths[alike[0]]), int(self.seasons[alike[0]])
            stretches = np.lib.stride_tricks.sliding_window_view(self.values, length)
            for rows in row_blocks(len(alike), length):
                yield alike[rows], season, stretches[self.starts[alike[rows]]]

    def repeated(self, horizon: int, seasonal: bool) -> Floats:
        """The last season over and over; the last value, if not `seasonal` or the history is too short."""
        lags = np.where(seasonal & (self.lengths >= self.seasons), self.seasons, 1)
        distinct, which = np.unique(lags, return_inverse=True)
        offsets = np.arange(horizon) % distinct[:, None] - distinct[:, None]
        return np.asarray(self.values[self.ends[:, None] + offsets[which]])

    def select(self, rows: Any) -> "Histories":
        return Histories(self.values, self.starts[rows], self.ends[rows], self.seasons[rows])


@dataclass(frozen=True)
class Fold:
    histories: Histories
    horizon: int
    names: NDArray[Any]
    """Each row's series."""
    split: Split
    periods: Ints
    """The period of each row's origin, on the calendar that all series share."""
    shared: dict[Any, Any] = field(default_factory=dict)
    """Work that several baselines of this split need."""

    @cached_property
    def arrays(self) -> list[Floats]:
        values, starts, ends = self.histories.values, self.histories.starts.tolist(), self.histories.ends.tolist()
        return [values[start:end] for start, end in zip(starts, ends, strict=True)]


def row_blocks(rows: int, width: int, values: int = _VALUES_IN_A_BLOCK) -> Iterator[slice]:
    """Slices that keep the working arrays in the processor's cache, and bound their memory."""
    step = max(1, values // width)
    return (slice(first, first + step) for first in range(0, rows, step))


def histories_of(data: SeriesSet, values: Floats, ends: Ints) -> Histories:
    series = data.series_at(ends)
    return Histories(values, data.bounds[series], ends, data.seasons[series])


def make_fold(data: SeriesSet, split: Split) -> Fold:
    series = data.series_at(split.test)
    visible = np.zeros(len(data.names), np.int64)
    np.maximum.at(visible, series, split.test - data.bounds[series])
    hidden = np.tile([False, True], len(visible)).repeat(np.column_stack([visible, data.lengths - visible]).ravel())
    histories = histories_of(data, np.where(hidden, np.nan, data.filled), split.test)
    return Fold(histories, data.horizon, data.names[series], split, data.periods(split.test))
