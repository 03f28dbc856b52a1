"""Classification metrics. Definitions follow scikit-learn's, but a ratio of nothing is undefined, not 0."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harness.contract.data import Floats, Truth
from harness.contract.errors import UsageError
from harness.contract.metric import Metric, MetricInfo
from harness.tasks.classify.scorable import Confusion, Scorable
from harness.tasks.classify.thresholds import ALERTS, LIKELIEST, Threshold, parse_threshold

# With a smaller rare class, accuracy says little of a rule, so the comparison at its alert volume comes first.
_BALANCED_ENOUGH = 0.3
_ONE_CLASS = "the test rows have one class"
_NO_POSITIVE = "no test row is positive"
_NO_ALERT = "no row is predicted positive"


def accuracy(counts: Confusion) -> Any:
    return counts.correct.sum(axis=0) / counts.actual.sum(axis=0)


def _mean_ratio(top: Floats, bottom: Floats) -> Any:
    """Over the classes for which it is defined."""
    return np.where(bottom > 0, top / bottom, 0).sum(axis=0) / (bottom > 0).sum(axis=0)


def balanced_accuracy(counts: Confusion) -> Any:
    return np.where((counts.actual > 0).sum(axis=0) > 1, _mean_ratio(counts.correct, counts.actual), np.nan)


def macro_f1(counts: Confusion) -> Any:
    return _mean_ratio(2 * counts.correct, counts.predicted + counts.actual)


def precision(counts: Confusion) -> Any:
    return counts.correct[1] / counts.predicted[1]


def recall(counts: Confusion) -> Any:
    return counts.correct[1] / counts.actual[1]


def f1(counts: Confusion) -> Any:
    return 2 * counts.correct[1] / (counts.predicted[1] + counts.actual[1])


def _count(counts: Confusion, predicted: int, right: bool) -> Any:
    return counts.correct[predicted] if right else counts.predicted[predicted] - counts.correct[predicted]


def cost(counts: Confusion, costs: tuple[float, float]) -> Any:
    alarms, misses = _count(counts, 1, right=False), _count(counts, 0, right=False)
    return (costs[0] * alarms + costs[1] * misses) / counts.actual.sum(axis=0)


def _area(truth: Truth, prediction: Scorable, weights: Floats, which: int) -> Any:
    return prediction.areas(weights)[which]


def _loss(truth: Truth, prediction: Scorable, weights: Floats, which: int) -> Any:
    return prediction.losses(weights)[which]


def _counted(truth: Truth, prediction: Scorable, weights: Floats, of: Any, threshold: Threshold) -> Any:
    return of(prediction.confusion(threshold, weights))


def probability_metrics(binary: bool) -> list[Metric]:
    info = partial(MetricInfo, group="Probability metrics", floor="prior")
    ranked, macro = ("score", "") if binary else ("probability", "macro ")
    areas = [
        Metric(
            info(name="roc_auc", label=f"{macro}ROC AUC", steps="ranks"), partial(_area, which=0), ranked, _ONE_CLASS
        ),
        Metric(
            info(name="pr_auc", label=f"{macro}PR AUC", steps="events"), partial(_area, which=1), ranked, _NO_POSITIVE
        ),
    ]
    losses = [
        Metric(info(name=name, label=label, higher_is_better=False), partial(_loss, which=which), "probability")
        for which, (name, label) in enumerate([("log_loss", "log loss"), ("brier", "Brier score")])
    ]
    return areas + losses if binary else losses + areas


def _at(threshold: Threshold, group: str) -> Callable[..., Metric]:
    def metric(name: str, label: str, of: Any, undefined: str = _NO_POSITIVE, **info: Any) -> Metric:
        described = MetricInfo(
            name=name, label=label, group=f"{group}, {threshold.words}", **({"percent": True, "steps": "events"} | info)
        )
        return Metric(described, partial(_counted, of=of, threshold=threshold), undefined=undefined)

    return metric


def threshold_metrics(threshold: Threshold, binary: bool) -> list[Metric]:
    metric, count = _at(threshold, "Threshold metrics"), _at(threshold, "Counts for one split")
    overall = [
        metric("accuracy", "accuracy", accuracy, steps="rows"),
        metric("balanced_accuracy", "balanced accuracy", balanced_accuracy, _ONE_CLASS),
        metric("macro_f1", "macro F1", macro_f1, percent=False),
    ]
    if not binary:
        return overall
    positive = [
        metric("precision", "precision", precision, _NO_ALERT),
        metric("recall", "recall", recall),
        metric("f1", "F1", f1, percent=False),
    ]
    counts = [
        count(f"{truth}_{side}", f"{truth} {side}", partial(_count, predicted=p, right=r), lifts=False, percent=False)
        for (truth, side), (p, r) in {
            ("true", "positives"): (1, True),
            ("false", "positives"): (1, False),
            ("false", "negatives"): (0, False),
            ("true", "negatives"): (0, True),
        }.items()
    ]
    if threshold.costs:
        priced = partial(cost, costs=threshold.costs)
        overall.insert(
            0, metric("cost", "cost a row", priced, higher_is_better=False, percent=False, floor="prior", steps=None)
        )
    return (positive + overall if threshold.kind in ("share", "count") else overall + positive) + counts


def all_metrics(given: str | float | None, truth: Truth) -> list[Metric]:
    """A method with no primary score is compared on the first metric that it has, so the order matters."""
    prior = truth.extras["prior"]
    if len(prior) > 2:
        if given is not None:
            raise UsageError(f"--threshold needs two classes, and there are {len(prior)}. Choose one with --positive.")
        return probability_metrics(binary=False) + threshold_metrics(LIKELIEST, binary=False)
    decided, alerts = threshold_metrics(parse_threshold(given), binary=True), []
    if "alerts" in truth.extras:
        metric = _at(ALERTS, "At the rule's alert volume")
        alerts = [
            metric("precision_at_rule", "precision at the rule's volume", precision, "the rule flags no row"),
            metric("recall_at_rule", "recall at the rule's volume", recall),
        ]
    alerts_first = given is None and prior.min() < _BALANCED_ENOUGH
    return probability_metrics(binary=True) + (alerts + decided if alerts_first else decided + alerts)
