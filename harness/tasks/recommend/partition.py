"""A published protocol's quirk: Ferrari Dacrema et al. leave tied scores where `numpy.argpartition` puts them."""

import numpy as np

from harness.tasks.ranked.top import Lists, Sparse

_USERS_IN_A_BLOCK = 32


def partitioned(scores: Sparse, k: int, depth: int) -> Lists:
    """The best `k` of each row's entries, chosen from a full row in which every other item is minus infinity."""
    lists = np.full((scores.shape[0], depth), -1, np.int32)
    for first in range(0, len(lists), _USERS_IN_A_BLOCK):
        block = scores[first : first + _USERS_IN_A_BLOCK].tocoo()
        # NumPy has since given ordinary floats a SIMD routine, which orders ties differently on each processor.
        # Long doubles still get the introselect of the authors' day.
        costs = np.full(block.shape, np.inf, np.longdouble)
        costs[block.row, block.col] = -block.data
        best = costs.argpartition(k, axis=1)[:, :k]
        best = np.take_along_axis(best, np.take_along_axis(costs, best, 1).argsort(axis=1, kind="stable"), 1)
        lists[first : first + len(best), :k] = np.where(np.take_along_axis(costs, best, 1) < np.inf, best, -1)
    return lists
