"""The rungs that differ between classification and regression only in their loss."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Floats, Ints, Prediction
from harness.contract.errors import Skip
from harness.contract.phrasing import counted
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.supervised.fold import SupervisedFold
from harness.tasks.supervised.options import LadderOptions
from harness.tasks.tabular import one_feature as single
from harness.tasks.tabular.table import Table

PRELOAD = ("sklearn.linear_model", "harness.tasks.tabular.boosting")
# Twice the smallest leaf of scikit-learn's boosted trees.
_FEWEST_ROWS_TO_SPLIT = 40
_FEW_INFORMATIVE_ROWS, _LIKE_A_TABLE_OF = 1000, 500_000


def probabilities(fit: Callable[[], Any], target: Ints, test: Any, classes: int) -> Floats:
    """A classifier's output, padded to the whole class list. Rows of one class need no fit, and would break it."""
    padded, seen = np.zeros((test.shape[0], classes)), np.unique(target)
    padded[:, seen] = fit().predict_proba(test) if len(seen) > 1 else 1.0
    return padded


def average(fold: SupervisedFold, context: Context) -> Prediction:
    return fold.prediction(np.tile(fold.average, (fold.test_rows, 1)), summary=fold.value_words(fold.average))


def _bin_means(train: Floats, target: NDArray[Any], test: Floats, categorical: bool, classes: int | None) -> Floats:
    bins = single.Bins.learn(train, categorical)
    return single.Target(target, classes).means(bins.of(train), bins.count)[bins.of(test)]


def one_feature(fold: SupervisedFold, context: Context) -> Prediction:
    coded, whole = fold.coded, fold.features.trees.train

    def held_out(column: int) -> dict[str, Any]:
        learner = partial(_bin_means, categorical=bool(coded.categorical[column]), classes=fold.class_count)
        return fold.held_out(learner, whole[:, column], context.seed)

    if fold.split.validation is None:
        best = single.best_binned(coded, fold.known)
    else:
        best = single.binned(coded, min(range(len(coded.names)), key=lambda c: held_out(c)["held_out"]["value"]))
    name, means = coded.names[best.column], fold.known.means(best.train, best.bins.count)
    sizes = np.bincount(best.train, minlength=best.bins.count)
    common = np.flatnonzero(sizes >= sizes.max() / 20)
    order = common[np.argsort(means[common, -1] if means.shape[1] <= 2 else means[common].argmax(axis=1))]
    ends = [
        f"{fold.value_words(means[index])} where it is {best.bins.words(index, coded.levels.get(name))}"
        for index in dict.fromkeys(order[[0, -1]])
    ]
    summary = f"{name} in {np.count_nonzero(sizes)} bins; {', and '.join(ends)}"
    return fold.prediction(means[best.test], summary=summary, column=name, **held_out(best.column))


def boosted(fold: SupervisedFold, context: Context, search: str | None = None) -> Prediction:
    from harness.tasks.tabular.boosting import Problem

    coded, classes = fold.features.trees, fold.class_count
    problem = Problem(coded.train, fold.target, coded.categorical, classify=bool(classes), seed=context.seed)
    settings, details = _tuned(problem, fold, search, context) if search else ({}, {})
    if len(fold.known.values) < _FEWEST_ROWS_TO_SPLIT:
        details["summary"] = f"a constant: its trees need {_FEWEST_ROWS_TO_SPLIT} training rows to split"

    def learner(train: Floats, target: NDArray[Any], test: Floats) -> Floats:
        fit = partial(replace(problem, features=train, target=target).fit, settings)
        output: Floats = probabilities(fit, target, test, classes) if classes else fit().predict(test)[:, None]
        return output

    return fold.learnt(learner, coded.train, coded.test, context.seed, **details)


def _tuned(problem: Any, fold: SupervisedFold, search: str, context: Context) -> tuple[dict[str, Any], dict[str, Any]]:
    from harness.tasks.supervised.tuning import tune

    if fold.pinned:
        return tune(problem, search, context.threads)
    folds = [pair for pair in fold.inner_folds(context.seed) if np.ptp(fold.target[pair[0]])]
    if not folds:
        raise Skip("too few training rows for a search")
    settings, details = tune(problem, search, context.threads, folds)
    merit = details["validation"][details["winner"]]
    # A fold with one class is scored by likelihood, not by AUC, and a mean of the two is neither.
    if merit is not None and (fold.class_count != 2 or all(np.ptp(fold.target[held]) for _, held in folds)):
        metric = "roc_auc" if fold.class_count == 2 else "log_loss" if fold.class_count else "rmse"
        value = np.sqrt(abs(merit)) if metric == "rmse" else abs(merit)
        details["held_out"] = {"metric": metric, "value": float(value), "rows": sum(len(held) for _, held in folds)}
    return settings, details


def upper_rungs(linear: Baseline[Any], table: Table, informative: int, options: LadderOptions) -> list[Baseline[Any]]:
    """`informative` rows are those outside the commonest class, or half of all."""
    tuned, cost = partial(boosted, search=options.search), 100.0
    if informative < _FEW_INFORMATIVE_ROWS:
        # Noisy scores need scikit-learn's own fits, whose time goes by their trees and not by the table.
        cost *= max(1, _LIKE_A_TABLE_OF / max(table.features.size, 1))
    return [
        Baseline("one_feature", one_feature, "the best single column, in up to 10 bins or by its levels", cost=0.1),
        linear,
        Baseline("boosted", boosted, "boosted trees with default settings"),
        Baseline("boosted_tuned", tuned, "boosted trees, best of 40 settings", cost=cost, default=options.tune),
    ]


def ladder_of(rungs: Sequence[Baseline[Any]], floor: str, given: Mapping[str, Any]) -> Ladder[Any]:
    process = "rule" if any(rung.name == "rule" for rung in rungs) else None
    return Ladder(rungs, floor=floor, simple="linear", process=process, strong="boosted", given=given)


def linear_summary(fold: SupervisedFold, model: str) -> str:
    leveled = f"; each level of {', '.join(fold.features.leveled)} has a term" if fold.features.leveled else ""
    terms = fold.features.linear.train.shape[1]
    return f"{model} with {counted(terms, 'term')}{leveled}"
