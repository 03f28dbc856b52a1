"""What a dataset's results say, in words."""

import numpy as np

from harness.analysis import wording
from harness.analysis.lifts import lift, references
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

_VERDICTS = {"better": "better than", "worse": "worse than", "tie": "cannot tell it apart from"}


def subjects(results: Results, dataset: DatasetRecord) -> list[str]:
    """Whom the headline is about: the user's methods, or else the baseline with the best score."""
    if users := [method.name for method in dataset.methods if not method.baseline]:
        return users
    sign = 1 if dataset.metric(dataset.primary).higher_is_better else -1
    scores = [sign * results.score(dataset, name, dataset.primary) for name in dataset.method_names]
    return [dataset.method_names[int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))]]


def headline(results: Results, dataset: DatasetRecord, method: str) -> str:
    """One sentence, fit for a pull request."""
    metric = dataset.metric(dataset.primary)
    score = results.score(dataset, method, metric.name)
    if np.isnan(score):
        return f"{method} has no {metric.label} ({results.status(dataset, method)})."
    others = references(dataset, method, metric.name)
    against = " and ".join(f"{wording.number(results.score(dataset, o, metric.name), metric)} for {o}" for o in others)
    lifts = [lift(results, dataset, method, other, metric.name) for other in others]
    verdicts = [f"; {_VERDICTS[found.verdict]} {found.over}" for found in lifts if found.verdict in _VERDICTS]
    opening = f"{method}: {wording.number(score, metric)} {metric.label}"
    return f"{opening}{', against ' * bool(others)}{against}{''.join(verdicts)}."


def advice(results: Results, dataset: DatasetRecord) -> list[str]:
    """Which rung is the bar, and the next step."""
    return []
