"""What the classification metrics share: sorts and tallies, made once for each prediction."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from harness.contract.data import Columns, Floats, Truth
from harness.contract.per_chunk import per_chunk
from harness.tasks.classify.thresholds import Threshold
from harness.tasks.tabular.ranking import Ranking


class Confusion(NamedTuple):
    """Each is [classes, draws]."""

    correct: Floats
    predicted: Floats
    actual: Floats


class Scorable:
    def __init__(self, truth: Truth, prediction: Columns) -> None:
        self._truth, self._prediction = truth, prediction
        self._target, self._classes = truth.columns["target"], len(truth.extras["classes"])
        self._tallies: dict[Threshold, Any] = {}

    @per_chunk
    def areas(self, weights: Floats) -> Floats:
        """ROC AUC and average precision as [2, draws]; of many classes, the mean over those that are present."""
        by_class = np.array([ranking.areas(weights) for ranking in self._rankings])
        defined = ~np.isnan(by_class)
        means: Floats = np.where(defined, by_class, 0).sum(axis=0) / defined.sum(axis=0)
        return means

    @per_chunk
    def losses(self, weights: Floats) -> Floats:
        """Log loss and the Brier score as [2, draws]."""
        totals = self._losses @ weights.T
        means: Floats = totals[:2] / totals[2]
        return means

    @per_chunk
    def confusion(self, threshold: Threshold, weights: Floats) -> Confusion:
        if threshold not in self._tallies:
            self._tallies[threshold] = self._tally(threshold)
        return Confusion(*(self._tallies[threshold] @ weights.T).reshape(3, self._classes, -1))

    @cached_property
    def _rankings(self) -> list[Ranking]:
        if self._classes == 2:
            return [Ranking(self._prediction["score"], self._target == 1)]
        return [Ranking(self._prediction["probability"][:, c], self._target == c) for c in np.unique(self._target)]

    @cached_property
    def _losses(self) -> Floats:
        """As in scikit-learn: probabilities are clipped at machine precision, and a binary Brier score is halved."""
        probability, tiny = self._prediction["probability"], np.finfo(float).eps
        given = probability[np.arange(len(probability)), self._target]
        squares = np.einsum("rc,rc->r", probability, probability) - given**2 + (1 - given) ** 2
        brier = squares / 2 if self._classes == 2 else squares
        return np.stack([-np.log(np.clip(given, tiny, 1 - tiny)), brier, np.ones(len(given))])

    def _tally(self, threshold: Threshold) -> Any:
        """[3 x classes, rows]: what each row adds to the counts of `Confusion`."""
        target, classes, prediction = self._target, self._classes, self._prediction
        if classes == 2:
            flags = threshold.flags(self._truth, prediction)
            predicted, actual = np.stack([1 - flags, flags]), np.stack([1 - target, target])
            return np.vstack([predicted * actual, predicted, actual])
        decision = prediction["decision"] if "decision" in prediction else prediction["probability"].argmax(axis=1)
        rows = len(target)
        added = np.column_stack([decision == target, np.ones((rows, 2))]).ravel()
        counts = np.column_stack([target, classes + decision, 2 * classes + target]).ravel()
        return sparse.csc_array((added, counts, np.arange(0, 3 * rows + 1, 3)), (3 * classes, rows))
