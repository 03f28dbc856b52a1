"""What classification and regression share: a fold, and the rungs that differ only in their loss."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Check, Floats, Ints, Prediction, Protocol, Source, Split
from harness.contract.digest import digest
from harness.contract.errors import Skip, UsageError
from harness.contract.metric import Metric
from harness.contract.phrasing import counted
from harness.contract.task import AnyTask, Baseline, Context, Description, Ladder, Outcome
from harness.tasks.tabular import one_feature as single
from harness.tasks.tabular.checks import table_checks
from harness.tasks.tabular.features import Coded, Features
from harness.tasks.tabular.given import export_splits
from harness.tasks.tabular.ladder_options import LadderOptions
from harness.tasks.tabular.review import holdout_gap
from harness.tasks.tabular.table import Table, prepare_table

PRELOAD = ("sklearn.linear_model", "harness.tasks.tabular.boosting")
# Twice the smallest leaf of scikit-learn's boosted trees.
_FEWEST_ROWS_TO_SPLIT = 40

Learner = Callable[[Any, NDArray[Any], Any], Floats]
"""(training features, their target, features to predict) -> [rows, classes or 1]"""


def supervised_table(source: Source, options: LadderOptions) -> Table:
    if options.score_col == options.target:
        raise UsageError(f"--score-col names the target, {options.target!r}. Name the column of existing scores.")
    return prepare_table(source, options, {options.target: "target"}, options.aside)


@dataclass(frozen=True)
class Fold(ABC):
    features: Features
    split: Split
    target: NDArray[Any]
    """Of the training rows, a declared validation period included."""
    pinned: bool

    @property
    @abstractmethod
    def class_count(self) -> int | None: ...

    @abstractmethod
    def prediction(self, output: Floats, **details: Any) -> Prediction:
        """From a learner's output."""

    @abstractmethod
    def value_words(self, output: Floats) -> str:
        """One row of a learner's output, for a summary."""

    @property
    def key(self) -> str:
        return digest(self.split)

    @property
    def test_rows(self) -> int:
        return len(self.split.test)

    def fitting(self, train: Any) -> Any:
        """The rows of a training array or frame that a final fit may use."""
        rows = self.features.refit_rows
        return train if len(rows) == len(self.target) else train.iloc[rows] if hasattr(train, "iloc") else train[rows]

    @cached_property
    def known(self) -> single.Target:
        return single.Target(self.fitting(self.target), self.class_count)

    @cached_property
    def average(self) -> Floats:
        """The training mean, or the class rates."""
        rows, sums = self.known.totals(np.zeros(len(self.known.values), dtype=np.int64), 1)
        average: Floats = sums[0] / rows[0]
        return average

    @cached_property
    def coded(self) -> Coded:
        return replace(self.features.trees, train=self.fitting(self.features.trees.train))

    def inner_folds(self, seed: int) -> Sequence[tuple[Ints, Ints]]:
        return self.features.inner_folds(self.target if self.class_count else None, seed)

    def held_out(self, learner: Learner, train: Any, seed: int) -> dict[str, Any]:
        """A learner's Brier score or RMSE on the inner folds, as details for the `holdout_gap` check."""
        errors, rows = [], 0
        for fitted, held in self.inner_folds(seed):
            output = np.array(learner(train[fitted], self.target[fitted], train[held]), dtype=float)
            if self.class_count:
                output[np.arange(len(held)), self.target[held]] -= 1
                errors.append((output**2).sum(axis=1).mean() / (2 if self.class_count == 2 else 1))
            else:
                errors.append(np.sqrt(np.mean((output[:, 0] - self.target[held]) ** 2)))
            rows += len(held)
        metric = "brier" if self.class_count else "rmse"
        return {"held_out": {"metric": metric, "value": float(np.mean(errors)), "rows": rows}} if errors else {}

    def validated(self, learner: Learner, train: Any, seed: int) -> dict[str, Any]:
        """The same where it costs one fit, which is on a declared validation period."""
        return {} if self.split.validation is None else self.held_out(learner, train, seed)

    def learnt(self, learner: Learner, train: Any, test: Any, seed: int, **details: Any) -> Prediction:
        output = learner(self.fitting(train), self.known.values, test)
        return self.prediction(output, **(self.validated(learner, train, seed) | details))


def probabilities(fit: Callable[[], Any], target: Ints, test: Any, classes: int) -> Floats:
    """A classifier's output, padded to the whole class list. Rows of one class need no fit, and would break it."""
    padded, seen = np.zeros((test.shape[0], classes)), np.unique(target)
    padded[:, seen] = fit().predict_proba(test) if len(seen) > 1 else 1.0
    return padded


def average(fold: Fold, context: Context) -> Prediction:
    return fold.prediction(np.tile(fold.average, (fold.test_rows, 1)), summary=fold.value_words(fold.average))


def _bin_means(train: Floats, target: NDArray[Any], test: Floats, categorical: bool, classes: int | None) -> Floats:
    bins = single.Bins.learn(train, categorical)
    return single.Target(target, classes).means(bins.of(train), bins.count)[bins.of(test)]


def one_feature(fold: Fold, context: Context) -> Prediction:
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


def boosted(fold: Fold, context: Context, search: str | None = None) -> Prediction:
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


def _tuned(problem: Any, fold: Fold, search: str, context: Context) -> tuple[dict[str, Any], dict[str, Any]]:
    from harness.tasks.tabular.search import tune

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


def upper_rungs(linear: Baseline[Any], options: LadderOptions) -> list[Baseline[Any]]:
    tuned = partial(boosted, search=options.search)
    return [
        Baseline("one_feature", one_feature, "the best single column, in up to 10 bins or by its levels", cost=0.1),
        linear,
        Baseline("boosted", boosted, "boosted trees with default settings"),
        Baseline("boosted_tuned", tuned, "boosted trees, best of 40 settings", cost=100, default=options.tune),
    ]


def ladder_of(rungs: Sequence[Baseline[Any]], floor: str, given: Mapping[str, Any]) -> Ladder[Any]:
    process = "rule" if any(rung.name == "rule" for rung in rungs) else None
    return Ladder(rungs, floor=floor, simple="linear", process=process, strong="boosted", given=given)


def described(
    table: Table, protocol: Protocol, options: LadderOptions, target: str, checks: list[Check]
) -> Description:
    """This is where the splits are first known and settled, so it is also where they are exported."""
    if options.export_splits:
        export_splits(options.export_splits, table, protocol)
    rows, columns = table.features.shape
    summary = f"{rows:,} rows and {counted(columns, 'feature')}; {target}."
    return Description(summary, rows * columns, table.roles, [*table_checks(table, protocol), *checks])


def linear_summary(fold: Fold, model: str) -> str:
    leveled = f"; each level of {', '.join(fold.features.leveled)} has a term" if fold.features.leveled else ""
    terms = fold.features.linear.train.shape[1]
    return f"{model} with {counted(terms, 'term')}{leveled}"


def gap_checks(task: AnyTask, protocol: Protocol, outcome: Outcome, metrics: Sequence[Metric]) -> list[Check]:
    """The first rung, from the top, whose holdout score is far from its score inside the training part."""
    if protocol.scheme not in ("holdout", "rolling"):
        return []
    truth, by_name = outcome.truth(0), {metric.info.name: metric for metric in metrics}
    for method in reversed(outcome.methods):
        prediction = outcome.prediction(method, 0)
        if inner := prediction.details.get("held_out"):
            scorable = task.scorable(truth, prediction.columns)
            if found := holdout_gap(method, inner["value"], inner["rows"], by_name[inner["metric"]], truth, scorable):
                return list(found)
    return []
