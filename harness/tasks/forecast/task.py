from collections.abc import Sequence
from typing import Any

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.forecast import checks, methods, series, stored, windows
from harness.tasks.forecast.charts import charts as draw_charts
from harness.tasks.forecast.fold import Fold, make_fold
from harness.tasks.forecast.ladder import ladder as build_ladder
from harness.tasks.forecast.metrics import Scorable
from harness.tasks.forecast.metrics import metrics as list_metrics
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet


class Forecast(Task[Options, SeriesSet, Fold]):
    name = "forecast"
    options = Options
    preload = ("statsforecast.models",)

    def prepare(self, source: Source, options: Options) -> SeriesSet:
        return series.prepare(source, options)

    def protocol(self, data: SeriesSet, options: Options) -> Protocol:
        return windows.protocol(data, options)

    def describe(self, data: SeriesSet, protocol: Protocol, options: Options) -> Description:
        return checks.describe(data, protocol, options)

    def ladder(self, data: SeriesSet, options: Options) -> Ladder[Fold]:
        return build_ladder(data, options)

    def fold(self, data: SeriesSet, split: Split) -> Fold:
        return make_fold(data, split)

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return methods.predict(method, fold)

    def condense(self, prediction: Prediction, data: SeriesSet, split: Split) -> Prediction:
        return stored.condense(prediction, data, split)

    def truth(self, data: SeriesSet, split: Split, options: Options) -> Truth:
        return stored.truth(data, split, options)

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return list_metrics(options, truth)

    def scorable(self, truth: Truth, prediction: Columns) -> Scorable:
        return Scorable(truth, prediction)

    def review(self, data: SeriesSet, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        return list(checks.review(outcome, len(protocol.splits)))

    def charts(self, data: SeriesSet, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return draw_charts(data, protocol, outcome)


TASK = Forecast()
