from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.contract.data import Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.estimators import built
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Task
from harness.tasks.classify import baselines
from harness.tasks.classify.data import Fold, Labelled, prepare
from harness.tasks.classify.metrics import ACCURACY, ROC_AUC, Scorable
from harness.tasks.classify.options import Options
from harness.tasks.tabular.checks import table_checks
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.splits import split_table


class Classify(Task[Options, Labelled, Fold]):
    name = "classify"
    options = Options
    preload = ("sklearn.compose", "sklearn.impute", "harness.tasks.tabular.search")

    def prepare(self, source: Source, options: Options) -> Labelled:
        return prepare(source, options)

    def protocol(self, data: Labelled, options: Options) -> Protocol:
        return split_table(data.table, data.target, options)

    def describe(self, data: Labelled, protocol: Protocol, options: Options) -> Description:
        rows, columns = data.table.features.shape
        classes = f"{len(data.classes)} classes"
        if len(data.classes) == 2:
            classes = f"the positive class is {data.classes[1]} ({data.target.mean():.1%})"
        summary = f"{rows:,} rows and {columns} features; {classes}."
        return Description(summary, rows * columns, data.table.roles, table_checks(data.table, protocol))

    def ladder(self, data: Labelled, options: Options) -> Ladder[Fold]:
        return baselines.ladder(options)

    def fold(self, data: Labelled, split: Split) -> Fold:
        return Fold(Features(data.table, split), data.target[split.train], len(data.classes))

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        model = built(method)
        model.fit(fold.features.raw.train, fold.target)
        return fold.prediction(model.predict_proba(fold.features.raw.test), model.classes_)

    def truth(self, data: Labelled, split: Split, options: Options) -> Truth:
        target = data.target[split.test]
        rarer_side = len(target) - int(np.bincount(target).max())
        columns = {"row": data.table.rows[split.test], "target": target}
        return Truth(columns, data.table.units[split.test], {"classes": np.array(data.classes)}, rarer_side)

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return [ROC_AUC, ACCURACY] if len(truth.extras["classes"]) == 2 else [ACCURACY]

    def scorable(self, truth: Truth, prediction: Columns) -> Scorable:
        return Scorable(truth, prediction)


TASK = Classify()
