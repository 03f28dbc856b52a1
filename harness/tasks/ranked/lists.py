"""Filtering, joining and drawing ranked lists. -1 is an empty place."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Flags, Ints
from harness.tasks.ranked.top import Lists, Sparse

_PLACES_IN_A_BLOCK = 2**20
_SPARE_PLACES = 4


def joined(*parts: Lists, depth: int) -> Lists:
    """Each row's lists one after another, without repeats or gaps."""
    lists = np.hstack(parts)
    width = lists.shape[1]
    shift = width.bit_length()
    keys = np.sort((lists.astype(np.int64) << shift) + np.arange(width), axis=1)
    rows, repeats = np.nonzero(np.diff(keys >> shift, axis=1) == 0)
    lists[rows, keys[rows, repeats + 1] & (2**shift - 1)] = -1
    return _closed_up(lists, lists >= 0, depth)


def entries(matrix: Sparse, rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[Any]:
    """`matrix[rows, columns]`, which SciPy does not return as an array when there are none."""
    found: NDArray[Any] = matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)
    return found


def first_allowed(
    shortlist: Callable[[Ints, int], Lists], rows: Ints, barred: Sparse, depth: int, longest: int
) -> Lists:
    """For each of `rows`, the first `depth` of its ranking that are not in its row of `barred`.

    `shortlist(positions in rows, width)` gives the start of those rankings, which hold at most `longest`. Most
    rows lose little, so only those that come up short are asked for more.
    """
    lists = np.full((len(rows), depth), -1, np.int32)
    waiting, width = np.arange(len(rows)), depth + _SPARE_PLACES
    while len(waiting):
        width = min(width, longest)
        step, short = max(1, _PLACES_IN_A_BLOCK // width), []
        for first in range(0, len(waiting), step):
            block = waiting[first : first + step]
            offered = shortlist(block, width)
            taken = entries(barred, np.repeat(rows[block], width), np.maximum(offered, 0).ravel())
            lists[block] = _closed_up(offered, (offered >= 0) & (taken.reshape(offered.shape) == 0), depth)
            short.append(block[(lists[block, -1] < 0) & (offered[:, -1] >= 0) & (width < longest)])
        waiting, width = np.concatenate(short), width * 4
    return lists


def drawn(generator: np.random.Generator, count: int, width: int, size: int) -> Lists:
    """`count` lists, each of `width` different numbers below `size` in random order."""
    if size < 4 * width:
        every = np.tile(np.arange(size, dtype=np.int32), (count, 1))
        return generator.permuted(every, axis=1)[:, :width]
    lists = np.full((count, width), -1, np.int32)
    while len(short := np.flatnonzero(lists[:, -1] < 0)):
        more = generator.integers(size, size=(len(short), width), dtype=np.int32)
        lists[short] = joined(lists[short], more, depth=width)
    return lists


def _closed_up(lists: Lists, kept: Flags, depth: int) -> Lists:
    counts = np.cumsum(kept, axis=1, dtype=np.int32)
    closed = np.full((len(lists), depth), -1, np.int32)
    closed[np.arange(depth) < counts[:, -1:]] = lists[kept & (counts <= depth)]
    return closed
