from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.anomaly import baselines
from harness.tasks.anomaly.charts import alert_curves
from harness.tasks.anomaly.data import Fold, NumberedSplit, Screened, prepare
from harness.tasks.anomaly.methods import detect
from harness.tasks.anomaly.metrics import metrics
from harness.tasks.anomaly.options import Options
from harness.tasks.anomaly.splits import split_rows
from harness.tasks.classify.scorable import Scorable
from harness.tasks.tabular.checks import table_checks
from harness.tasks.unsupervised.space import as_given

_FEW_ANOMALIES = 10
_BACKWARDS_BELOW = 0.35


class Anomaly(Task[Options, Screened, Fold]):
    name = "anomaly"
    options = Options
    preload = ("sklearn.ensemble", "sklearn.neighbors")

    def prepare(self, source: Source, options: Options) -> Screened:
        return prepare(source, options)

    def protocol(self, data: Screened, options: Options) -> Protocol:
        return split_rows(data, options)

    def describe(self, data: Screened, protocol: Protocol, options: Options) -> Description:
        rows, columns = data.table.features.shape
        anomalies, labelled = int((data.anomalous == 1).sum()), int((data.anomalous >= 0).sum())
        summary = (
            f"{rows:,} rows and {columns} features; the anomalies are the {anomalies:,} "
            f"({100 * anomalies / labelled:.3g}%) where {data.meaning}."
        )
        checks = [*table_checks(data.table, protocol), *(data.process.checks if data.process else ())]
        tested = np.unique(np.concatenate([split.test for split in protocol.splits]))
        if (scored := int(data.anomalous[tested].sum())) < _FEW_ANOMALIES:
            message = f"The test rows hold only {scored} of the anomalies, so the intervals are wide and rough."
            checks.append(Check("few_anomalies", message, options.target))
        facts = {"rows": rows, "anomalies": anomalies}
        return Description(summary, rows * columns, data.table.roles, checks, facts)

    def ladder(self, data: Screened, options: Options) -> Ladder[Fold]:
        return baselines.ladder(data)

    def fold(self, data: Screened, split: Split) -> Fold:
        assert isinstance(split, NumberedSplit)
        return Fold(data.table, split, data.scaling, data.process, data.shared_generator)

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return detect(method, as_given(fold.table, fold.split.train, fold.split.test, fold.scaling))

    def truth(self, data: Screened, split: Split, options: Options) -> Truth:
        target = data.anomalous[split.test]
        extras = {"classes": np.array(["normal", "anomaly"])}
        if data.process and data.process.only_alerts:
            extras["alerts"] = np.array([np.count_nonzero(data.process.values[split.test])])
        units = data.table.resampled(split.test)
        rarer_side = min(len(np.unique(units[target == side])) for side in (0, 1))
        return Truth({"row": data.table.rows[split.test], "target": target}, units, extras, rarer_side)

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return metrics(options.alert_budget, truth)

    def scorable(self, truth: Truth, prediction: Columns) -> Scorable:
        return Scorable(truth, prediction)

    def review(self, data: Screened, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        areas = outcome.scores.query("metric == 'roc_auc'").groupby("method")["value"].mean()
        backwards = [name for name in outcome.methods if name != "random" and areas[name] < _BACKWARDS_BELOW]
        if not backwards:
            return []
        message = (
            f"The anomalies get the lowest scores from {', '.join(backwards)}. Either the scores run the wrong way, "
            f"or the anomalies are not the rows where {data.meaning} (see --positive), or they are not unusual rows."
        )
        return [Check("backwards_scores", message)]

    def charts(self, data: Screened, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return [alert_curves(outcome, len(protocol.splits))]


TASK = Anomaly()
