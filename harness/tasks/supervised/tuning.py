"""The random search behind `boosted_tuned`. One loop serves both modes: exhaustive is a race that drops nobody."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import loguniform, randint
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, ParameterSampler, StratifiedKFold

from harness.contract.data import Floats, Ints
from harness.contract.errors import Skip
from harness.tasks.tabular.boosting import Problem

SPACE = {
    "learning_rate": loguniform(0.01, 0.3),
    "max_leaf_nodes": randint(8, 128),
    "min_samples_leaf": randint(5, 100),
    "l2_regularization": loguniform(0.001, 10),
    "max_iter": randint(100, 500),
}
CANDIDATES = 40
FOLDS = 5
# Below this, candidates' scores are mostly noise, and LightGBM's noise is not scikit-learn's.
_FEWEST_INFORMATIVE_ROWS_FOR_STAND_IN = 1000

Predictor = Callable[[Mapping[str, Any]], Floats]


class _Race(NamedTuple):
    field: tuple[int, ...]
    """How many candidates are fitted on each fold in turn."""
    library: str
    predictor: Callable[[Problem, Floats, int], Predictor]


def tune(
    problem: Problem, search: str, threads: int, folds: Sequence[tuple[Ints, Ints]] | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The winning settings, and details for the report. Ties go to the candidate that was drawn first.

    `folds` are positions within the problem's rows; by default, five stratified folds in row order.
    """
    candidates = list(ParameterSampler(SPACE, CANDIDATES, random_state=problem.seed))
    folds = _default_folds(problem) if folds is None else folds
    scores = np.full((CANDIDATES, len(folds)), np.nan)
    race, field = _race(problem, search), np.arange(CANDIDATES)
    for fold, (size, (train, held_out)) in enumerate(zip(race.field, folds, strict=False)):
        field, training = field[:size], problem.subset(train)
        predict = race.predictor(training, problem.features[held_out], threads)
        for candidate in field:
            scores[candidate, fold] = _merit(training, problem.target[held_out], predict(candidates[candidate]))
        field = field[np.lexsort((field, -scores[field, : fold + 1].mean(axis=1)))]
    winner, fits = int(field[0]), int((~np.isnan(scores)).sum())
    settings = candidates[winner]
    chosen = ", ".join(f"{name} {value:.3g}" for name, value in settings.items())
    return settings, {
        "summary": f"{search} search, {fits} {race.library} fits; chose {chosen}",
        "search": search,
        "fits": fits,
        "winner": winner,
        "settings": settings,
        "validation": [None if np.isnan(mean) else mean for mean in scores.mean(axis=1)],
    }


def _default_folds(problem: Problem) -> list[tuple[Ints, Ints]]:
    counts = np.sort(np.unique(problem.target, return_counts=True)[1])
    enough = len(counts) > 1 and counts[-2] >= FOLDS if problem.classify else len(problem.target) >= 2 * FOLDS
    if not enough:
        raise Skip(f"too few training rows for a {FOLDS}-fold search")
    splitter = StratifiedKFold(FOLDS) if problem.classify else KFold(FOLDS, shuffle=True, random_state=problem.seed)
    return list(splitter.split(problem.features, problem.target))


def _race(problem: Problem, search: str) -> _Race:
    if search == "exhaustive":
        return _Race((CANDIDATES,) * FOLDS, "scikit-learn", _scikit_learn)
    rows = len(problem.target)
    informative = rows - np.unique(problem.target, return_counts=True)[1].max() if problem.classify else rows // 2
    # LightGBM's wheel needs the system's OpenMP library. Without it the race is slower, and no worse.
    with suppress(OSError):
        if informative >= _FEWEST_INFORMATIVE_ROWS_FOR_STAND_IN:
            from harness.tasks.supervised.stand_in import StandIn

            return _Race((CANDIDATES, 10, 5, 3), "LightGBM", lambda *arguments: StandIn(*arguments).predict)
    return _Race((CANDIDATES, 16, 8, 5, 3), "scikit-learn", _scikit_learn)


def _scikit_learn(training: Problem, held_out: Floats, threads: int) -> Predictor:
    def predict(settings: Mapping[str, Any]) -> Floats:
        model = training.fit(settings)
        output: Floats = model.predict_proba(held_out) if training.classify else model.predict(held_out)
        return output

    return predict


def _merit(training: Problem, target: Any, output: Floats) -> float:
    """The task's primary metric, signed so that more is better. Classes unseen in training favour nobody."""
    if not training.classify:
        return -float(np.mean((target - output) ** 2))
    classes = np.unique(training.target)
    if len(classes) == 2 and len(np.unique(target == classes[1])) == 2:
        return float(roc_auc_score(target == classes[1], output[:, 1]))
    seen = np.flatnonzero(np.isin(target, classes))
    return float(np.log(np.maximum(output[seen, np.searchsorted(classes, target[seen])], 1e-15)).sum() / len(target))
