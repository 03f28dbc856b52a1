"""Classification metrics."""

from functools import cached_property

import numpy as np

from harness.contract.data import Columns, Floats, Truth
from harness.contract.metric import Metric, MetricInfo, weighted_mean
from harness.tasks.tabular.ranking import Ranking


class Scorable:
    def __init__(self, truth: Truth, prediction: Columns) -> None:
        self.target, self.probability = truth.columns["target"], prediction["probability"]

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.probability[:, 1], self.target == 1)

    @cached_property
    def correct(self) -> Floats:
        return np.asarray(self.probability.argmax(axis=1) == self.target, dtype=float)


def roc_auc(truth: Truth, prediction: Scorable, weights: Floats) -> Floats:
    return prediction.ranking.roc_auc(weights)


def accuracy(truth: Truth, prediction: Scorable, weights: Floats) -> Floats:
    return weighted_mean(prediction.correct, weights)


ROC_AUC = Metric(MetricInfo(name="roc_auc", label="ROC AUC"), roc_auc, "probability", "the test rows have one class")
ACCURACY = Metric(MetricInfo(name="accuracy", label="accuracy", percent=True), accuracy)
