from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.phrasing import listed
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.classify import baselines, process, users
from harness.tasks.classify.charts import all_charts
from harness.tasks.classify.data import Fold, Labelled, prepare
from harness.tasks.classify.metrics import all_metrics, probability_metrics
from harness.tasks.classify.options import Options
from harness.tasks.classify.scorable import Scorable
from harness.tasks.supervised.data import described
from harness.tasks.supervised.review import flattering_accuracy, gap_checks, high_score
from harness.tasks.supervised.rungs import PRELOAD, ladder_of
from harness.tasks.tabular import given
from harness.tasks.tabular.checks import target_checks
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.splits import split_table

_RARE_BELOW = 10
_CLASSES_NAMED = 8


class Classify(Task[Options, Labelled, Fold]):
    name = "classify"
    options = Options
    preload = PRELOAD

    def prepare(self, source: Source, options: Options) -> Labelled:
        return prepare(source, options)

    def protocol(self, data: Labelled, options: Options) -> Protocol:
        return split_table(data.table, data.target, options, names=data.classes)

    def describe(self, data: Labelled, protocol: Protocol, options: Options) -> Description:
        target = f"{options.target} has {len(data.classes)} classes"
        if len(data.classes) == 2:
            target = f"the positive class of {options.target} is {data.classes[1]} ({data.target.mean():.1%})"
        checks = [*_rare_classes(data, options), *process.rule_checks(data, options)]
        checks += target_checks(data.table, protocol, data.target, data.classes)
        return described(data.table, protocol, options, target, checks)

    def ladder(self, data: Labelled, options: Options) -> Ladder[Fold]:
        read = partial(users.read_predictions, data=data)
        files = given.given_methods(options.predictions, data.table, partial(self.protocol, data, options), read)
        return ladder_of(baselines.rungs(data, options), "majority", files)

    def fold(self, data: Labelled, split: Split) -> Fold:
        target, table = data.target[split.train], data.table
        return Fold(Features(table, split, target), split, target, table.pinned, data.labels, table.outcomes.columns[0])

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return Prediction(users.predict(method, fold))

    def truth(self, data: Labelled, split: Split, options: Options) -> Truth:
        fold, target, units = self.fold(data, split), data.target[split.test], data.table.resampled(split.test)
        extras = {"classes": np.array(data.classes), "prior": fold.average}
        if len(data.classes) == 2 and (today := process.rungs(data, options)):
            flagged = today[0].predict(fold, Context(options.seed, 1)).columns
            if "score" not in flagged:
                extras["alerts"] = flagged["decision"].sum(keepdims=True)
        informative = len(np.unique(units[target != np.bincount(target).argmax()]))
        return Truth({"row": data.table.rows[split.test], "target": target}, units, extras, informative)

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return all_metrics(options.threshold, truth)

    def scorable(self, truth: Truth, prediction: Columns) -> Scorable:
        return Scorable(truth, prediction)

    def review(self, data: Labelled, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        return [
            *high_score(data.table, data.target, data.classes, outcome),
            *flattering_accuracy(data.target, data.classes, outcome),
            *gap_checks(protocol, outcome, probability_metrics(len(data.classes) == 2)),
            *_inverted_rule(data, outcome),
        ]

    def charts(self, data: Labelled, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return all_charts(data.classes, protocol, outcome)


def _rare_classes(data: Labelled, options: Options) -> list[Check]:
    sizes = zip(data.classes, np.bincount(data.target), strict=True)
    rare = [f"{name} ({size})" for name, size in sizes if size < _RARE_BELOW]
    if not rare:
        return []
    named = listed(rare, _CLASSES_NAMED)
    message = (
        f"Classes with under {_RARE_BELOW} rows: {named}. A model that has not seen a class gives it probability 0, "
        "which dominates log loss. Merge such classes, or judge by accuracy."
    )
    return [Check("rare_class", message, options.target)]


def _inverted_rule(data: Labelled, outcome: Outcome) -> list[Check]:
    if len(data.classes) > 2 or "rule" not in outcome.methods:
        return []
    means = outcome.scores[outcome.scores["method"] == "rule"].groupby("metric")["value"].mean()
    if not means[["roc_auc", "balanced_accuracy"]].bfill().iloc[0] < 0.45:
        return []
    message = (
        f"Today's process does worse than chance at finding {data.classes[1]}, which makes every lift over it look "
        f"large. If it is meant to find {data.classes[0]}, add --positive {data.classes[0]}."
    )
    return [Check("rule_inverted", message)]


TASK = Classify()
