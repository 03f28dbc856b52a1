from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.errors import UsageError
from harness.contract.estimators import built
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.scorers.methods import made_elsewhere
from harness.tasks.scorers.rungs import opening_checks
from harness.tasks.survival import baselines, methods
from harness.tasks.survival.charts import survival_charts
from harness.tasks.survival.curves import QUARTILES
from harness.tasks.survival.data import Cohort, Fold, prepare
from harness.tasks.survival.metrics import Scorable, survival_metrics, truth_of
from harness.tasks.survival.options import Options
from harness.tasks.tabular.checks import target_checks
from harness.tasks.tabular.splits import split_table, uses_official

_SUSPICIOUS = 0.9
# A score counts as backwards when it is this many of chance's standard errors below 0.5.
_BACKWARDS_AT_Z = 3


class Survival(Task[Options, Cohort, Fold]):
    name = "survival"
    options = Options
    preload = ("lifelines", "sklearn.ensemble")

    def prepare(self, source: Source, options: Options) -> Cohort:
        return prepare(source, options)

    def protocol(self, data: Cohort, options: Options) -> Protocol:
        event = data.lifetimes.event
        strata = None if event.all() else event.astype(np.int64)
        protocol = split_table(data.table, strata, options, names=None if strata is None else ["censored", "event"])
        for train in map(data.training, protocol.splits):
            if not train.event.any():
                raise UsageError(f"A split has no event to train on: the data has only {event.sum()}. Add more rows.")
            if data.horizons and data.horizons[-1] >= train.time.max():
                raise UsageError(
                    f"--brier-at {data.horizons[-1]:g} is not within follow-up, which ends at {train.time.max():g} "
                    "in a split's training rows. Choose an earlier time."
                )
        return protocol

    def describe(self, data: Cohort, protocol: Protocol, options: Options) -> Description:
        rows, columns = data.table.features.shape
        events, times = int(data.lifetimes.event.sum()), data.times(protocol.splits[0])
        first, second, third = (f"{times[position]:.4g}" for position in QUARTILES.values())
        summary = (
            f"{rows:,} rows and {columns} features; {events:,} events ({options.event_col} = {data.event_label}), "
            f"and {1 - events / rows:.1%} censored. Q1 to Q3, the quartiles of the training event times, are "
            f"{first}, {second} and {third}{' in the first split' * (len(protocol.splits) > 1)}."
        )
        checks = [*opening_checks(data.table, protocol, options), *_leaks(data, protocol)]
        return Description(summary, rows * columns, data.table.roles, checks, {"rows": rows, "events": events})

    def ladder(self, data: Cohort, options: Options) -> Ladder[Fold]:
        given = made_elsewhere(data.table, options, partial(self.protocol, data, options), "risk")
        return baselines.ladder(data, options, given)

    def fold(self, data: Cohort, split: Split) -> Fold:
        return Fold(data, split)

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return methods.predict(built(method), fold)

    def truth(self, data: Cohort, split: Split, options: Options) -> Truth:
        test, table = split.test, data.table
        # Rows that began later have been followed for less time.
        alike = table.time is None and not uses_official(table, options)
        return truth_of(
            data.training(split),
            data.lifetimes[test],
            data.times(split),
            table.rows[test],
            table.resampled(test),
            alike,
        )

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return survival_metrics(truth)

    def scorable(self, truth: Truth, prediction: Columns) -> Scorable:
        return Scorable(truth, prediction)

    def review(self, data: Cohort, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        scores = outcome.scores.query("metric == 'concordance'").groupby("method", sort=False)["value"].mean()
        tested = np.unique(np.concatenate([split.test for split in protocol.splits]))
        noise = 1 / np.sqrt(6 * max(1, int(data.lifetimes.event[tested].sum())))
        advice = "A risk must be higher for rows whose event comes sooner; if this one is a lifetime, negate it."
        checks = [
            Check("backwards_risk", f"{method} has a concordance of {value:.3f}, well below chance. {advice}")
            for method, value in scores[scores < 0.5 - _BACKWARDS_AT_Z * noise].items()
        ]
        if scores.max() > _SUSPICIOUS:
            message = f"{scores.idxmax()} has a concordance of {scores.max():.3f}. Is each column known at the start?"
            checks.append(Check("high_concordance", message))
        return checks

    def charts(self, data: Cohort, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return survival_charts(protocol, outcome, data.table.with_role("duration")[0])


def _leaks(data: Cohort, protocol: Protocol) -> list[Check]:
    """Columns that alone give away the event or the duration. Later rows are censored more, which is no shift."""
    event = target_checks(data.table, protocol, 1 * data.lifetimes.event, ["censored", "event"])
    duration = target_checks(data.table, protocol, data.lifetimes.time, None)
    return list({check.column: check for check in (*event, *duration) if check.code == "leaking_column"}.values())


TASK = Survival()
