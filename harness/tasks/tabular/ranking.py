"""Areas under the curves of a score against a binary label, under bootstrap weights. Ties share a rank."""

import numpy as np
from scipy import sparse

from harness.contract.data import Flags, Floats


class Ranking:
    """Sorts once, so that each draw costs one sparse product and a running sum.

    Only the scores of positives are steps of either curve, so negatives are pooled between them.
    """

    def __init__(self, score: Floats, positive: Flags) -> None:
        levels = np.unique(-score[positive])
        step = np.searchsorted(levels, -score)
        tied = np.append(levels, np.nan)[step] == -score
        self._steps = len(levels) + 1
        # Three blocks of steps: positives, negatives tied with them, and negatives just above them.
        pool = step + self._steps * np.where(positive, 0, np.where(tied, 1, 2))
        rows = len(score)
        self._pools = sparse.csc_array((np.ones(rows), pool, np.arange(rows + 1)), (3 * self._steps, rows))

    def areas(self, weights: Floats) -> tuple[Floats, Floats]:
        """ROC AUC (NaN unless both classes are present) and average precision (NaN with no positive)."""
        positives, tied, above = (self._pools @ weights.T).reshape(3, self._steps, -1)
        above += tied
        negatives, hits = np.cumsum(above, axis=0), np.cumsum(positives, axis=0)
        misordered = np.einsum("sd,sd->d", positives, negatives) - np.einsum("sd,sd->d", positives, tied) / 2
        roc = 1 - misordered / (hits[-1] * negatives[-1])
        flagged = np.maximum(np.add(negatives, hits, out=negatives), 1, out=negatives)
        return roc, np.einsum("sd,sd->d", positives, np.divide(hits, flagged, out=flagged)) / hits[-1]

    def roc_auc(self, weights: Floats) -> Floats:
        return self.areas(weights)[0]
