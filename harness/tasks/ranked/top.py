"""The best k columns of each row of a score matrix, which is never held whole.

Only positive scores count, ties go to the lower column, and -1 fills the places that are left.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness.contract.data import Ints

Lists = NDArray[np.int32]
"""One ranked list a row."""
Sparse = Any
"""A SciPy CSR array."""

_SCORES_IN_A_BLOCK = 2**19


class Top(NamedTuple):
    columns: Lists
    scores: NDArray[np.float32]

    def matrix(self, width: int) -> Sparse:
        kept = self.columns >= 0
        return compressed(self.scores[kept], self.columns[kept], kept.sum(axis=1), width)


def compressed(values: NDArray[Any], columns: NDArray[Any], lengths: NDArray[Any], width: int) -> Sparse:
    """A matrix from entries that are in row order, and the number in each row."""
    starts = np.append(0, np.cumsum(lengths)).astype(np.int32)
    entries = values.astype(np.float32, copy=False), columns.astype(np.int32, copy=False), starts
    return sparse.csr_array(entries, shape=(len(lengths), width))


def counted(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Sparse:
    """How often each pair occurs."""
    pairs = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return sparse.csr_array((np.ones(len(rows), np.float32), pairs), shape=shape)


def top_of(scores: Sparse, k: int) -> Top:
    return _in_blocks(scores.__getitem__, np.diff(scores.indptr), k, threads=1)


def top_of_dense(scores: NDArray[np.float32], k: int) -> Top:
    """For a block of rows that the caller has already bounded."""
    width = scores.shape[1]
    last = max(width - k, 0)
    least = np.maximum(np.partition(scores, last, axis=1)[:, last], np.finfo(np.float32).tiny)
    at = np.flatnonzero(scores >= least[:, None])
    lengths = np.bincount(at // width, minlength=len(scores))
    return top_of(compressed(scores.ravel()[at], at % width, lengths, width), k)


def top_of_product(
    left: Sparse, right: Sparse, k: int, threads: int, adjust: Callable[[Sparse, Ints], Sparse] | None = None
) -> Top:
    """Of `left @ right`. `adjust` gets each block of the product with its row numbers, and returns its scores."""
    reached = np.append(0, np.cumsum(np.diff(right.indptr)[left.indices], dtype=np.int64))
    widths = np.minimum(np.diff(reached[left.indptr]), right.shape[1])

    def block(rows: Ints) -> Sparse:
        product = left[rows] @ right
        return adjust(product, rows) if adjust else product

    return _in_blocks(block, widths, k, threads)


def _in_blocks(block: Callable[[Ints], Sparse], widths: NDArray[Any], k: int, threads: int) -> Top:
    top = Top(np.full((len(widths), k), -1, np.int32), np.zeros((len(widths), k), np.float32))

    def fill(rows: Ints) -> None:
        keys = _best_keys(block(rows), k)
        found = keys > 0
        top.columns[rows, : keys.shape[1]] = np.where(found, -keys & 0xFFFFFFFF, -1)
        top.scores[rows, : keys.shape[1]] = np.where(found, -(-keys >> 32), 0).astype(np.int32).view(np.float32)

    if threads == 1:
        for rows in _blocks(widths):
            fill(rows)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fill, _blocks(widths)))
    return top


def _blocks(widths: NDArray[Any]) -> Iterator[Ints]:
    """Rows of like width go together, so that padding them to one width wastes little."""
    order = np.argsort(widths)[::-1][: np.count_nonzero(widths)]
    while len(order):
        count = max(1, _SCORES_IN_A_BLOCK // int(widths[order[0]]))
        yield order[:count]
        order = order[count:]


def _best_keys(block: Sparse, k: int) -> Ints:
    """A positive float's bits sort as it does, so one integer orders an entry by its score and then its column."""
    keys = block.data.astype(np.float32, copy=False).view(np.int32).astype(np.int64)
    keys <<= 32
    keys -= block.indices
    lengths = np.diff(block.indptr)
    width = lengths.max()
    padded = np.zeros((len(lengths), width), np.int64)
    padded[np.arange(width, dtype=lengths.dtype) < lengths[:, None]] = keys
    if width > k:
        padded.partition(width - k, axis=1)
    best: Ints = np.sort(padded[:, -k:], axis=1)[:, ::-1]
    return best
