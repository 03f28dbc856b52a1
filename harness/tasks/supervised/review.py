"""Checks on a table that need the scores. docs/checks.md explains each code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Check, Ints, Protocol, Truth
from harness.contract.metric import Metric
from harness.contract.task import Outcome
from harness.tasks.tabular.leaks import lone_scores
from harness.tasks.tabular.table import Table

_HIGH = {"roc_auc": ("ROC AUC", 0.97), "balanced_accuracy": ("balanced accuracy", 0.97), "r2": ("R2", 0.98)}
_EXPLAINS_WITHIN = 0.01
_IMBALANCED_FROM = 0.8
_LEAST_GAP = 0.05
_STANDARD_ERRORS = 3
_DRAWS = 100


def high_score(table: Table, target: NDArray[Any], classes: Sequence[str] | None, outcome: Outcome) -> list[Check]:
    """Advice, not a verdict: some problems are easy. No `classes`: the target is a number."""
    metric = "r2" if classes is None else "roc_auc" if len(classes) == 2 else "balanced_accuracy"
    (label, high), scores = _HIGH[metric], _means(outcome, metric)
    if scores.empty or scores.max() <= high:
        return []
    found = f"{scores.idxmax()} reaches {label} {scores.max():.3f}, which is high enough to suspect a leak."
    for alone in lone_scores(table, target, classes is not None)[:1]:
        if alone.value >= scores.max() - _EXPLAINS_WITHIN:
            advice = f"{alone.column!r} alone gives {alone.value:.3f}: make sure that it is known in time."
            return [Check("high_score", f"{found} {advice}", alone.column)]
    advice = "No one column explains it, so the problem may just be easy; make sure that each is known in time."
    if table.group_col is None and not table.pinned:
        advice += " If several rows are of one customer or the like, name its column with --group-col."
    return [Check("high_score", f"{found} {advice}")]


def flattering_accuracy(target: Ints, classes: Sequence[str], outcome: Outcome) -> list[Check]:
    shares = np.bincount(target) / len(target)
    if shares.max() < _IMBALANCED_FROM:
        return []
    message = f"Always answering {str(classes[int(shares.argmax())])!r} is right for {shares.max():.1%} of the rows"
    accuracy, balanced = _means(outcome, "accuracy"), _means(outcome, "balanced_accuracy")
    if accuracy.empty or (best := accuracy.idxmax()) not in balanced:
        return [Check("flattering_accuracy", f"{message}, so accuracy says little.")]
    message += (
        f", so accuracy flatters: the best is {accuracy[best]:.1%} ({best}), with a balanced accuracy of "
        f"{balanced[best]:.1%}. Judge by the lifts."
    )
    return [Check("flattering_accuracy", message)]


def gap_checks(protocol: Protocol, outcome: Outcome, metrics: Sequence[Metric]) -> list[Check]:
    """The first rung, from the top, whose holdout score is far from its score inside the training part."""
    if protocol.scheme not in ("holdout", "rolling"):
        return []
    truth, by_name = outcome.truth(0), {metric.info.name: metric for metric in metrics}
    for method in reversed(outcome.methods):
        if inner := outcome.prediction(method, 0).details.get("held_out"):
            scorable = outcome.scorable(method, 0)
            if found := holdout_gap(method, inner["value"], inner["rows"], by_name[inner["metric"]], truth, scorable):
                return list(found)
    return []


def holdout_gap(
    method: str, validation: float, validation_rows: int, metric: Metric, truth: Truth, scorable: Any
) -> list[Check]:
    """A method that scored clearly better inside the training part, over so many rows, than on the test rows."""
    rows = len(truth.units)

    def score(weights: NDArray[Any]) -> float:
        with np.errstate(all="ignore"):
            return float(metric.compute(truth, scorable, weights[None, :].astype(float))[0])

    tested = score(np.ones(rows))
    gap = (validation - tested) * metric.info.sign
    if not gap > _LEAST_GAP * abs(validation):
        return []
    random, units = np.random.default_rng(0), np.unique(truth.units, return_inverse=True)[1]
    spread = pd.Series([score(random.poisson(size=units.max() + 1)[units]) for _ in range(_DRAWS)]).std()
    if not gap > _STANDARD_ERRORS * spread * np.sqrt(1 + rows / validation_rows):
        return []
    message = (
        f"{method} had {metric.info.label} {validation:.4g} in validation, but {tested:.4g} on the test rows, which "
        "is more than noise. The data have drifted, or selection has fitted the validation rows: trust the test."
    )
    return [Check("holdout_gap", message)]


def _means(outcome: Outcome, metric: str) -> pd.Series:
    scores = outcome.scores
    own = scores[(scores["metric"] == metric) & scores["method"].isin(outcome.methods)]
    return own.groupby("method", sort=False)["value"].mean().dropna()
