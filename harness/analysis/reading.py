"""What a dataset's results say, in words."""

from collections.abc import Sequence

import numpy as np

from harness.analysis import wording
from harness.analysis.lifts import lift, references
from harness.contract.metric import MetricInfo
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

_VERDICTS = {
    "better": "better than",
    "worse": "worse than",
    "tie": "cannot tell it apart from",
    "undetermined": "too little data to compare it with",
}
# Rungs whose bare names read badly in a sentence.
_PHRASES = {
    "majority": "the majority class",
    "prior": "the prior",
    "mean": "the mean",
    "median": "the median",
    "rule": "the rule",
    "current": "the current system",
    "stump": "the stump",
    "linear": "the linear model",
}


def subjects(results: Results, dataset: DatasetRecord) -> list[str]:
    """Whom the headline is about: the user's methods, or else the baseline with the best score."""
    users = [method.name for method in dataset.methods if not method.baseline]
    return users or [_best(results, dataset, dataset.method_names)]


def headline(results: Results, dataset: DatasetRecord, method: str) -> str:
    """A sentence fit for a pull request. Today's process gets a second, if it has no primary score."""
    primary = dataset.metric(dataset.primary)
    metric = shared_metric(results, dataset, method, method)
    if metric is None:
        return f"{method} has no {primary.label} ({results.status(dataset, method)})."
    sentences = [f"{method}: {_comparison(results, dataset, method, references(dataset, method, metric.name), metric)}"]
    if metric != primary:
        sentences.append(f"It has no {primary.label}.")
    process = dataset.process
    if process and process != method and process in dataset.method_names:
        other = shared_metric(results, dataset, method, process)
        if other and other != metric:
            against = [name for name in (dataset.floor_for(other.name),) if name in dataset.method_names]
            sentences.append(_comparison(results, dataset, method, [*against, process], other, judged=[process]))
    return " ".join(sentences)


def advice(results: Results, dataset: DatasetRecord) -> list[str]:
    """Which rung is the bar, and the next step."""
    rungs = [m.name for m in dataset.methods if m.baseline and _has(results, dataset, m.name, dataset.primary)]
    if dataset.scheme == "in_sample" or len(rungs) < 2:
        return []
    reader = _Reader(results, dataset, rungs)
    leaks = [check for check in dataset.checks if "leak" in check.code]
    caution = [f"Settle the {leaks[0].code} check first: until then these scores may mean nothing."] if leaks else []
    users = [reader.standing(method.name) for method in dataset.methods if not method.baseline]
    return [*caution, *reader.next_steps(), *reader.losers(), *filter(None, users)]


class _Reader:
    def __init__(self, results: Results, dataset: DatasetRecord, rungs: Sequence[str]) -> None:
        self._results, self._dataset, self._rungs = results, dataset, rungs
        self._metric = dataset.metric(dataset.primary)
        self._floor = dataset.floor_for(dataset.primary)
        self._best = _best(results, dataset, rungs)

    def _verdict(self, method: str | None, over: str | None) -> str | None:
        """On the primary metric, or else on the first that both have. None if either did not run."""
        results, dataset = self._results, self._dataset
        if not method or not over or not {method, over} <= set(dataset.method_names):
            return None
        metric = shared_metric(results, dataset, method, over)
        return (
            None
            if metric is None
            else "tie"
            if method == over
            else lift(results, dataset, method, over, metric.name).verdict
        )

    def next_steps(self) -> list[str]:
        dataset, best, floor = self._dataset, self._best, self._floor
        name = _phrase(dataset, best)
        over_floor = self._verdict(best, floor)
        if over_floor == "undetermined":
            return ["There is too little test data for an interval, so no rung can be called the bar. Get more."]
        if over_floor in ("tie", "worse") and not any(self._verdict(r, floor) == "better" for r in self._rungs):
            if self._verdict(dataset.process, dataset.floor) == "better":
                return [
                    f"The bar is {_phrase(dataset, dataset.process)}: no other rung clearly beats the floor. Keep it."
                ]
            return [
                f"The bar is {_phrase(dataset, floor)}: no rung clearly beats it. Revisit the data (more of it, or "
                "more telling inputs) before trying other models."
            ]
        score = wording.number(self._results.score(dataset, best, self._metric.name), self._metric)
        return [f"The bar is {name}, the best baseline, at {score} {self._metric.label}.", *self._choice()]

    def _choice(self) -> list[str]:
        dataset, best = self._dataset, self._best
        name, process = _phrase(dataset, best), dataset.process
        if self._verdict(best, process) in ("tie", "worse") and all(
            self._verdict(other, process) != "better" for other in (dataset.simple, dataset.strong)
        ):
            return [f"No baseline clearly beats {_phrase(dataset, process)}: ship it, or keep it."]
        # A rung that is only too noisy to lose to the best is no choice, so it must beat the floor as well.
        enough = [
            r for r in self._rungs if self._verdict(best, r) == "tie" and self._verdict(r, self._floor) == "better"
        ]
        if dataset.simple in enough and self._verdict(dataset.strong, dataset.simple) != "better":
            simpler = f" Even {_phrase(dataset, enough[0])} cannot be told apart from {name}." * (
                enough[0] != dataset.simple
            )
            return [f"No baseline clearly beats {_phrase(dataset, dataset.simple)}: ship it.{simpler}"]
        if self._verdict(dataset.strong, dataset.simple) == "better" and self._verdict(best, dataset.strong) == "tie":
            return [self._beyond_simple()]
        if self._verdict(best, dataset.simple) == "better" and (searched := self._searched()) and best == searched:
            return [f"Tuning pays: {searched} is the baseline to ship."]
        choice = _phrase(dataset, enough[0] if enough else best)
        return [f"Ship {choice}{f', the simplest rung that cannot be told apart from {name}' * (choice != name)}."]

    def _searched(self) -> str | None:
        return next((r for r in self._rungs if "search" in self._results.details(self._dataset, r)[0]), None)

    def _beyond_simple(self) -> str:
        dataset = self._dataset
        gain = f"{dataset.strong} beats {_phrase(dataset, dataset.simple)}"
        if "tune" not in dataset.options:
            return f"{gain}, so there is structure that a stronger method can use."
        if self._searched():
            return f"Non-linearity matters ({gain}), but tuning adds nothing clear: ship {dataset.strong}."
        return f"Non-linearity matters ({gain}), so tuning may pay: add --tune."

    def losers(self) -> list[str]:
        """Models that do worse than ignoring the data."""
        dataset = self._dataset
        models = [dataset.simple, dataset.strong, *(method.name for method in dataset.methods if not method.baseline)]
        return [
            f"{model} loses to {_phrase(dataset, self._floor)}: it may be misconfigured, or fitting noise."
            for model in dict.fromkeys(models)
            if self._verdict(model, self._floor) == "worse"
        ]

    def standing(self, method: str) -> str:
        if self._verdict(method, self._floor) == "worse":
            return ""
        name = _phrase(self._dataset, self._best)
        return {
            "better": f"{method} clears the bar: it beats the best baseline, {name}.",
            "tie": f"{method} cannot be told apart from the best baseline, {name}, so it has not shown a gain.",
            "worse": f"{method} is under the bar: {name} beats it.",
        }.get(self._verdict(method, self._best) or "", "")


def _has(results: Results, dataset: DatasetRecord, method: str, metric: str) -> bool:
    return not np.isnan(results.score(dataset, method, metric))


def _best(results: Results, dataset: DatasetRecord, methods: Sequence[str]) -> str:
    sign = 1 if dataset.metric(dataset.primary).higher_is_better else -1
    scores = [sign * results.score(dataset, name, dataset.primary) for name in methods]
    return methods[int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))]


def shared_metric(results: Results, dataset: DatasetRecord, one: str, other: str) -> MetricInfo | None:
    """The primary metric, or else the first that both have. The task fixes that order before any score."""
    metrics = [dataset.metric(dataset.primary), *(metric for metric in dataset.metrics if metric.lifts)]
    return next((m for m in metrics if all(_has(results, dataset, name, m.name) for name in (one, other))), None)


def _phrase(dataset: DatasetRecord, method: str | None) -> str:
    is_baseline = any(own.name == method and own.baseline for own in dataset.methods)
    return _PHRASES.get(str(method), str(method)) if is_baseline else str(method)


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else "".join(items)


def _comparison(
    results: Results,
    dataset: DatasetRecord,
    method: str,
    others: Sequence[str],
    metric: MetricInfo,
    judged: Sequence[str] | None = None,
) -> str:
    def score(name: str) -> str:
        return wording.number(results.score(dataset, name, metric.name), metric)

    others = [name for name in dataset.method_names if name in others and _has(results, dataset, name, metric.name)]
    against = _listed([f"{score(other)} for {_phrase(dataset, other)}" for other in others])
    judged = [] if dataset.scheme == "in_sample" else others if judged is None else judged
    verdicts = {other: lift(results, dataset, method, other, metric.name).verdict for other in judged}
    clauses = [f"{score(method)} {metric.label}{', against ' * bool(others)}{against}"]
    for verdict, words in _VERDICTS.items():
        if alike := [_phrase(dataset, other) for other, own in verdicts.items() if own == verdict]:
            clauses.append(f"{words} {_listed(alike, 'or' if verdict == 'tie' else 'and')}")
    return f"{'; '.join(clauses)}."
