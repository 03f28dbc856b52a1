"""How well scores rank the anomalies, and what the top of the ranking catches."""

import numpy as np

from harness.contract.data import Columns, Floats, Truth
from harness.contract.metric import Metric, MetricInfo
from harness.tasks.tabular.ranking import Ranking

DEFAULT_BUDGET = 0.05


class Queue(Ranking):
    """Rows in the order in which they would be looked into."""

    def __init__(self, truth: Truth, prediction: Columns) -> None:
        scores = prediction["score"] if "score" in prediction else prediction["alert"]
        largest = np.finfo(float).max
        super().__init__(np.clip(scores, -largest, largest), truth.columns["target"] == 1)

    def caught(self, weights: Floats, alerts: Floats) -> Floats:
        """The anomalies among each draw's first `alerts` rows. A tie at the cut gives its expected share."""
        positives, tied, above = self._totals(weights)
        level = positives + tied
        ahead = np.cumsum(level + above, axis=0) - level
        hits: Floats = np.einsum("sd,sd->d", positives, np.clip((alerts - ahead) / np.maximum(level, 1), 0, 1))
        return hits


def alerts(truth: Truth, weights: Floats) -> Floats:
    """How many rows the budget pays for: as many as today's process flags, or a share of all, at least one."""
    if "todays_alerts" in truth.extras:
        return weights @ truth.extras["todays_alerts"]
    return np.maximum(np.rint(weights.sum(axis=1) * truth.extras["budget"][0]), 1)


def roc_auc(truth: Truth, queue: Queue, weights: Floats) -> Floats:
    return queue.roc_auc(weights)


def pr_auc(truth: Truth, queue: Queue, weights: Floats) -> Floats:
    return queue.average_precision(weights)


def precision_at_budget(truth: Truth, queue: Queue, weights: Floats) -> Floats:
    budget = alerts(truth, weights)
    return queue.caught(weights, budget) / budget


def recall_at_budget(truth: Truth, queue: Queue, weights: Floats) -> Floats:
    return queue.caught(weights, alerts(truth, weights)) / (weights @ truth.columns["target"].astype(float))


def metrics(truth: Truth) -> list[Metric]:
    ranked, one_label = "Ranking", "the test rows have one label"
    budget = "With as many alerts as the rule raises"
    if "budget" in truth.extras:
        budget = f"With alerts on the top {100 * truth.extras['budget'][0]:.3g}% of rows"
    return [
        Metric(MetricInfo(name="roc_auc", label="ROC AUC", group=ranked), roc_auc, "score", one_label),
        Metric(MetricInfo(name="pr_auc", label="PR AUC", group=ranked), pr_auc, "score", one_label),
        Metric(
            MetricInfo(name="precision_at_budget", label="precision at the budget", group=budget, percent=True),
            precision_at_budget,
            undefined="the rule raises no alert on these rows",
        ),
        Metric(
            MetricInfo(name="recall_at_budget", label="recall at the budget", group=budget, percent=True),
            recall_at_budget,
            undefined=one_label,
        ),
    ]
