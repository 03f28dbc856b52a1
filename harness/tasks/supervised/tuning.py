"""The random search behind `boosted_tuned`. One loop serves both modes: exhaustive is a race that drops nobody."""

import importlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import entropy, loguniform, randint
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


class _Race(NamedTuple):
    field: tuple[int, ...]
    """How many candidates are fitted on each fold in turn."""
    stand_in: bool = False


_EXHAUSTIVE = _Race((CANDIDATES,) * FOLDS)
_FULL = _Race((CANDIDATES, 16, 8, 5, 3))
# What follows the screen, by the most `_noise` that each can bear. The noisier the scores, the more the winner
# depends on the exact fit, and a stand-in's noise is not scikit-learn's.
_AFTER_THE_SCREEN = {0.018: _Race((8, 4, 2), stand_in=True), 0.04: _Race((12, 6, 4, 2, 2))}


def tune(
    problem: Problem, search: str, threads: int, folds: Sequence[tuple[Ints, Ints]] | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The winning settings, and details for the report. Ties go to the candidate that was drawn first.

    `folds` are positions within the problem's rows; by default, five stratified folds in row order.
    """
    candidates = list(ParameterSampler(SPACE, CANDIDATES, random_state=problem.seed))
    folds = _default_folds(problem) if folds is None else folds
    scores = np.full((CANDIDATES, len(folds)), np.nan)
    race, fits = _EXHAUSTIVE, Counter[str]()

    def run(fold: int, field: Ints, stand_in: str | None) -> Ints:
        """Score the field on one more fold, and rank it by all that it has been scored on."""
        train, held_out = folds[fold]
        training = problem.subset(train)
        outputs = _outputs(training, problem.features[held_out], [candidates[own] for own in field], threads, stand_in)
        scores[field, fold] = [_merit(training, problem.target[held_out], output) for output in outputs]
        fits["LightGBM" if stand_in else "scikit-learn"] += len(field)
        return field[np.lexsort((field, -np.nanmean(scores[field], axis=1)))]

    field = np.arange(CANDIDATES)
    if search == "raced":
        race = _FULL
        if _has_stand_in():
            # The screen is on the last fold, so that the first rounds meet new rows.
            field = run(-1, field, "rough")
            noise = _noise(problem, problem.target[folds[-1][1]], scores[field[0], -1])
            race = next((own for most, own in _AFTER_THE_SCREEN.items() if noise <= most), _FULL)
        if not race.stand_in:
            scores[:] = np.nan
    for fold, size in enumerate(race.field[: len(folds)]):
        field = run(fold, field[:size], "close" if race.stand_in else None)
    winner, made = int(field[0]), " and ".join(f"{count} {library}" for library, count in fits.items())
    settings = candidates[winner]
    chosen = ", ".join(f"{name} {value:.3g}" for name, value in settings.items())
    return settings, {
        "summary": f"{search} search, {made} fits; chose {chosen}",
        "search": search,
        "fits": fits.total(),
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


def _has_stand_in() -> bool:
    """LightGBM's wheel needs the system's OpenMP library. Without it the race is slower, and no worse."""
    with suppress(OSError):
        return bool(importlib.import_module("lightgbm"))
    return False


def _noise(problem: Problem, target: Any, merit: float) -> float:
    """In proportion to the standard error of one fold's score, on the scale of ROC AUC."""
    if problem.classify:
        counts = np.unique(target, return_counts=True)[1]
        informative, by_chance = len(target) - int(counts.max()), entropy(counts)
    else:
        informative, by_chance = len(target) // 2, target.var()
    if not informative or not by_chance:
        return np.inf
    # An AUC is positive, and a loss negative.
    unexplained = 1 - merit if merit > 0 else -merit / by_chance / 2
    # A few rows may all be right by luck.
    return float(np.sqrt((unexplained + 0.25 / informative) / informative))


def _outputs(
    training: Problem, held_out: Floats, field: Sequence[Mapping[str, Any]], threads: int, stand_in: str | None
) -> Iterator[Floats]:
    if stand_in:
        from harness.tasks.supervised.stand_in import StandIn

        return StandIn(training, held_out, rough=stand_in == "rough").predict_each(field, threads)
    models = map(training.fit, field)
    return (model.predict_proba(held_out) if training.classify else model.predict(held_out) for model in models)


def _merit(training: Problem, target: Any, output: Floats) -> float:
    """The task's primary metric, signed so that more is better. Classes unseen in training favour nobody."""
    if not training.classify:
        return -float(np.mean((target - output) ** 2))
    classes = np.unique(training.target)
    if len(classes) == 2 and len(np.unique(target == classes[1])) == 2:
        return float(roc_auc_score(target == classes[1], output[:, 1]))
    seen = np.flatnonzero(np.isin(target, classes))
    return float(np.log(np.maximum(output[seen, np.searchsorted(classes, target[seen])], 1e-15)).sum() / len(target))
