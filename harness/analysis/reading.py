"""What a dataset's results say, in words."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from harness.analysis import wording
from harness.analysis.lifts import Lift, lift
from harness.contract.metric import MetricInfo
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

MOST_SUBJECTS = 3
# Beside the leaks, checks that leave no ground for advice.
_DOUBTS = ("weak_clusters", "share_drifts")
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
    """Whom the headline is about: the user's methods that apply, or the best of many; or else the best baseline."""
    users = _applying(results, dataset)
    if 0 < len(users) <= MOST_SUBJECTS:
        return users
    rungs = [method.name for method in dataset.methods if method.baseline]
    return [_best(results, dataset, users or rungs or dataset.method_names)]


def _applying(results: Results, dataset: DatasetRecord) -> list[str]:
    return [m.name for m in dataset.methods if not m.baseline and results.status(dataset, m.name) != "skipped"]


def headline(results: Results, dataset: DatasetRecord, method: str) -> str:
    """A sentence fit for a pull request. Today's process gets a second, if it has no primary score."""
    primary = dataset.metric(dataset.primary)
    metric = shared_metric(results, dataset, method, method)
    if metric is None:
        return f"{method} has no {primary.label} ({results.status(dataset, method)})."
    opening = f"{method}:" if metric == primary else f"{method} has no {primary.label}, but"
    rivals = _rivals(results, dataset, method)
    others = {dataset.floor_for(metric.name), dataset.simple, dataset.process, *rivals} - {method}
    sentences = [f"{opening} {_comparison(results, dataset, method, others, metric)}"]
    process = dataset.process
    if process and process != method and process in dataset.method_names:
        other = shared_metric(results, dataset, method, process)
        if other and other != metric:
            against = {dataset.floor_for(other.name), process} - {method}
            sentences.append(_comparison(results, dataset, method, against, other, judged=[process]))
    return " ".join(sentences)


def advice(results: Results, dataset: DatasetRecord) -> list[str]:
    """Which rung is the bar, and the next step."""
    rungs = [m.name for m in dataset.methods if m.baseline and _has(results, dataset, m.name, dataset.primary)]
    if dataset.scheme == "in_sample" or len(rungs) < 2:
        return []
    reader = _Reader(results, dataset, rungs)
    steps, users = reader.next_steps(), _applying(results, dataset)
    if doubts := [check.code for check in dataset.checks if "leak" in check.code or check.code in _DOUBTS]:
        steps = [f"Settle the {doubts[0]} check first: until then these scores may mean nothing.", steps[0]]
    elif len(users) <= MOST_SUBJECTS and any(map(reader.clears_the_bar, users)):
        steps = steps[:1]
    standings = map(reader.standing, users) if len(users) <= MOST_SUBJECTS else [reader.tally(users)]
    return [*steps, *reader.losers(), *filter(None, standings)]


class _Reader:
    """A tie is a lack of evidence, so advice that rests on one quotes the interval."""

    def __init__(self, results: Results, dataset: DatasetRecord, rungs: Sequence[str]) -> None:
        self._results, self._dataset, self._rungs = results, dataset, rungs
        self._floor, self._best = dataset.floor_for(dataset.primary), _best(results, dataset, rungs)
        self._searched = next((rung for rung in rungs if "search" in results.details(dataset, rung)[0]), None)

    def _lift(self, method: str | None, over: str | None) -> Lift | None:
        """On the primary metric, or else on the first that both have. None if either has no score."""
        if not method or not over or not {method, over} <= set(self._dataset.method_names):
            return None
        metric = shared_metric(self._results, self._dataset, method, over)
        return None if metric is None else lift(self._results, self._dataset, method, over, metric.name)

    def _verdict(self, method: str | None, over: str | None) -> str | None:
        found = self._lift(method, over)
        return None if found is None else "tie" if method == over else found.verdict

    def _name(self, method: str | None) -> str:
        return _phrase(self._dataset, method)

    def _quoted(self, method: str | None, over: str | None) -> str:
        found = self._lift(method, over)
        if found is None or method == over:
            return ""
        metric = self._dataset.metric(found.metric)
        return f" (the lift of {self._name(method)} is {wording.interval(found, metric)} {wording.unit(metric)})"

    def next_steps(self) -> list[str]:
        """The bar, and then what to do if nothing clears it."""
        dataset, best, floor = self._dataset, self._best, self._floor
        over_floor = self._verdict(best, floor)
        if over_floor == "undetermined":
            return ["There is too little test data for an interval, so no rung can be called the bar. Get more."]
        if over_floor and not any(self._verdict(rung, floor) == "better" for rung in self._rungs):
            if self._verdict(dataset.process, dataset.floor) == "better":
                return [f"The bar is {self._name(dataset.process)}: no other rung clearly beats the floor.", "Keep it."]
            return [
                f"The bar is {self._name(floor)}: no rung clearly beats it{self._quoted(best, floor)}.",
                "Revisit the data (more of it, or more telling inputs) before trying other models.",
            ]
        metric = dataset.metric(dataset.primary)
        score = wording.number(self._results.score(dataset, best, metric.name), metric)
        return [f"The bar is {self._name(best)}, the best baseline, at {score} {metric.label}.", self._choice()]

    def _unbeaten(self, rung: str | None) -> str:
        doubt = self._quoted(self._best, rung)
        unless = ", unless such a gain matters" if doubt else ""
        return f"No baseline clearly beats {self._name(rung)}{doubt}, so ship {self._name(rung)}{unless}."

    def _is_beaten(self, rung: str | None) -> bool:
        """The best score may be too noisy to beat a rung that a steadier one does beat."""
        return any(self._verdict(other, rung) == "better" for other in self._rungs)

    def _holds_its_own(self, process: str) -> bool:
        """A rule that flags few rows may be too noisy to lose to anything, so it must also beat the floor."""
        found = self._lift(self._best, process)
        if not found or self._verdict(self._best, process) not in ("tie", "worse") or self._is_beaten(process):
            return False
        floor = self._dataset.floor_for(found.metric)
        if floor not in self._dataset.method_names:
            return True
        return lift(self._results, self._dataset, process, floor, found.metric).verdict == "better"

    def clears_the_bar(self, method: str) -> bool:
        return self._verdict(method, self._best) == "better"

    def _choice(self) -> str:
        dataset, best = self._dataset, self._best
        simple, strong, process = dataset.simple, dataset.strong, dataset.process
        if process and self._holds_its_own(process):
            return self._unbeaten(process)
        # A rung that is only too noisy to lose to the best is no choice, so it must beat the floor as well.
        useful = [rung for rung in self._rungs if self._verdict(rung, self._floor) == "better"]
        enough = [rung for rung in useful if self._verdict(best, rung) == "tie" and not self._is_beaten(rung)]
        curved = self._verdict(strong, simple) == "better"
        if simple in enough and not curved:
            simpler = f" Even {self._name(enough[0])} cannot be told apart from the bar."
            return self._unbeaten(simple) + simpler * (enough[0] not in (simple, best))
        if curved and self._verdict(best, strong) == "tie":
            gain = f"{strong} beats {self._name(simple)}"
            if "tune" not in dataset.options:
                return f"{gain}, so there is structure that a stronger method can use."
            if self._searched:
                return f"Non-linearity matters ({gain}), but tuning adds nothing clear: ship {strong}."
            return f"Non-linearity matters ({gain}), so tuning may pay: add --tune."
        if best == self._searched and self._verdict(best, strong) == "better":
            return f"Tuning pays: {best} is the baseline to ship."
        if enough and enough[0] != best:
            return f"Ship {self._name(enough[0])}, the simplest useful rung that no baseline clearly beats."
        return f"Ship {self._name(best)}."

    def losers(self) -> list[str]:
        """Models that do worse than ignoring the data."""
        dataset = self._dataset
        models = [dataset.simple, dataset.strong, *(method.name for method in dataset.methods if not method.baseline)]
        losers = [str(model) for model in dict.fromkeys(models) if self._verdict(model, self._floor) == "worse"]
        lose, they = ("loses", "it") if len(losers) == 1 else ("lose", "they")
        text = f"{_listed(losers)} {lose} to {self._name(self._floor)}: {they} may be misconfigured, or fitting noise."
        return [text] * bool(losers)

    def tally(self, methods: Sequence[str]) -> str:
        verdicts = Counter(self._verdict(method, self._best) for method in methods)
        return (
            f"Your {len(methods)} methods against {self._name(self._best)}: {verdicts['better']} better, "
            f"{verdicts['tie']} not told apart, {verdicts['worse']} worse. The headline is about the best of them, "
            "and the best of many looks better than it is: confirm it on new data."
        )

    def standing(self, method: str) -> str:
        if self._verdict(method, self._floor) == "worse":
            return ""
        name, quoted = self._name(self._best), self._quoted(method, self._best)
        return {
            "better": f"{method} clears the bar: it beats {name}{quoted}.",
            "tie": f"{method} has not shown a gain over {name}{quoted}.",
            "worse": f"{method} is under the bar: it loses to {name}{quoted}.",
        }.get(self._verdict(method, self._best) or "", "")


def _has(results: Results, dataset: DatasetRecord, method: str, metric: str) -> bool:
    return not np.isnan(results.score(dataset, method, metric))


def _best(results: Results, dataset: DatasetRecord, methods: Sequence[str]) -> str:
    sign = dataset.metric(dataset.primary).sign
    scores = [sign * results.score(dataset, name, dataset.primary) for name in methods]
    return methods[int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))]


def _rivals(results: Results, dataset: DatasetRecord, method: str) -> list[str | None]:
    """The best of the other baselines from the floor up, and for a user's method the strong rung too."""
    rungs, floor = [rung.name for rung in dataset.methods if rung.baseline], dataset.floor_for(dataset.primary)
    others = [name for name in rungs[rungs.index(floor) if floor in rungs else 0 :] if name != method]
    best = _best(results, dataset, others) if others else None
    return [best] if method in rungs else [best, dataset.strong]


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
    wanted: Collection[str | None],
    metric: MetricInfo,
    judged: Sequence[str] | None = None,
) -> str:
    def score(name: str) -> str:
        return wording.number(results.score(dataset, name, metric.name), metric)

    others = [name for name in dataset.method_names if name in wanted and _has(results, dataset, name, metric.name)]
    against = _listed([f"{score(other)} for {_phrase(dataset, other)}" for other in others])
    judged = [] if dataset.scheme == "in_sample" else others if judged is None else judged
    verdicts = {other: lift(results, dataset, method, other, metric.name).verdict for other in judged}
    clauses = [f"{score(method)} {metric.label}{', against ' * bool(others)}{against}"]
    for verdict, words in _VERDICTS.items():
        if alike := [_phrase(dataset, other) for other, own in verdicts.items() if own == verdict]:
            clauses.append(f"{words} {_listed(alike, 'or' if verdict == 'tie' else 'and')}")
    return f"{'; '.join(clauses)}."
