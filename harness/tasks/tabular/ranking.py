"""Areas under the curves of a score against a binary label, under bootstrap weights. Ties share a rank."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness.contract.data import Floats


class Ranking:
    """Sorts once, so that each draw costs one sparse product and a running sum.

    Only the scores of positives are steps of either curve, so negatives are pooled between them.
    """

    def __init__(self, score: Floats, positive: NDArray[np.bool_]) -> None:
        levels = np.unique(-score[positive])
        step = np.searchsorted(levels, -score)
        tied = np.append(levels, np.nan)[step] == -score
        self._steps = len(levels) + 1
        # Three blocks of steps: positives, negatives tied with them, and negatives just above them.
        pool = step + self._steps * np.where(positive, 0, np.where(tied, 1, 2))
        rows = len(score)
        self._pools = sparse.csc_array((np.ones(rows), pool, np.arange(rows + 1)), (3 * self._steps, rows))

    def _totals(self, weights: Floats) -> Any:
        return (self._pools @ weights.T).reshape(3, self._steps, -1)

    def roc_auc(self, weights: Floats) -> Floats:
        """NaN unless both classes are present."""
        positives, tied, above = self._totals(weights)
        negatives = np.cumsum(tied + above, axis=0)
        misordered = np.einsum("sd,sd->d", positives, negatives - tied / 2)
        area: Floats = 1 - misordered / (positives.sum(axis=0) * negatives[-1])
        return area

    def average_precision(self, weights: Floats) -> Floats:
        """NaN with no positive."""
        positives, tied, above = self._totals(weights)
        hits = np.cumsum(positives, axis=0)
        flagged = np.maximum(hits + np.cumsum(tied + above, axis=0), 1)
        area: Floats = np.einsum("sd,sd->d", positives, hits / flagged) / hits[-1]
        return area
