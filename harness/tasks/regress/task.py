from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Floats, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.regress import baselines
from harness.tasks.regress.charts import all_charts
from harness.tasks.regress.data import Fold, Measured, prepare
from harness.tasks.regress.metrics import METRICS, terms
from harness.tasks.regress.options import Options
from harness.tasks.supervised.data import described
from harness.tasks.supervised.estimators import fitted
from harness.tasks.supervised.review import gap_checks, high_score
from harness.tasks.supervised.rungs import PRELOAD, ladder_of
from harness.tasks.tabular import given
from harness.tasks.tabular.checks import target_checks
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.one_feature import quantity
from harness.tasks.tabular.splits import split_table


class Regress(Task[Options, Measured, Fold]):
    name = "regress"
    options = Options
    preload = PRELOAD

    def prepare(self, source: Source, options: Options) -> Measured:
        return prepare(source, options)

    def protocol(self, data: Measured, options: Options) -> Protocol:
        return split_table(data.table, None, options)

    def describe(self, data: Measured, protocol: Protocol, options: Options) -> Description:
        least, middle, most = map(quantity, np.quantile(data.target, [0, 0.5, 1]))
        target = f"{options.target} runs from {least} to {most}, with median {middle}"
        rule = baselines.rule_of(data, options)
        checks = [*(rule.checks if rule else ()), *target_checks(data.table, protocol, data.target, None)]
        return described(data.table, protocol, options, target, checks)

    def ladder(self, data: Measured, options: Options) -> Ladder[Fold]:
        files = given.given_methods(options.predictions, data.table, partial(self.protocol, data, options), _read)
        return ladder_of(baselines.rungs(data, options), "mean", files)

    def fold(self, data: Measured, split: Split) -> Fold:
        target, table = data.target[split.train], data.table
        features = Features(table, split, target)
        return Fold(features, split, target, table.pinned, table.units[split.test], table.outcomes.columns[0])

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        model = fitted(method, fold, fold.known.values, fold.target_name, "regressor")
        return fold.prediction(given.finite(model.predict(fold.features.raw.test.copy()), (fold.test_rows,), "predict"))

    def truth(self, data: Measured, split: Split, options: Options) -> Truth:
        columns = {"row": data.table.rows[split.test], "target": data.target[split.test]}
        return Truth(columns, data.table.resampled(split.test))

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return METRICS

    def scorable(self, truth: Truth, prediction: Columns) -> Floats:
        return terms(truth, prediction)

    def review(self, data: Measured, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        gaps = gap_checks(protocol, outcome, METRICS)
        return [*high_score(data.table, data.target, None, outcome), *gaps]

    def charts(self, data: Measured, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return all_charts(data.table.outcomes.columns[0], protocol, outcome)


def _read(frame: pd.DataFrame, split: Split) -> Columns:
    column = given.output_column(frame, ("prediction",))
    return {"prediction": given.finite(numbers(column), (len(frame),), f"`{column.name}`")}


TASK = Regress()
