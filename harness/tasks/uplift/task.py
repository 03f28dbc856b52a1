from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.errors import UsageError, unknown
from harness.contract.estimators import built
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.scorers.methods import made_elsewhere
from harness.tasks.scorers.rungs import opening_checks
from harness.tasks.tabular.checks import target_checks
from harness.tasks.tabular.splits import fitted_part, split_table
from harness.tasks.uplift import baselines, methods
from harness.tasks.uplift.charts import uplift_charts
from harness.tasks.uplift.checks import empty_arms
from harness.tasks.uplift.data import Fold, Trial, prepare
from harness.tasks.uplift.metrics import Scorable, truth_of, uplift_metrics
from harness.tasks.uplift.options import Options


class Uplift(Task[Options, Trial, Fold]):
    name = "uplift"
    options = Options
    preload = ("sklift.models", "sklearn.linear_model", "harness.tasks.tabular.boosting")

    def prepare(self, source: Source, options: Options) -> Trial:
        return prepare(source, options)

    def protocol(self, data: Trial, options: Options) -> Protocol:
        protocol = split_table(data.table, 2 * data.treated + data.happened, options)
        for split in protocol.splits:
            for part, rows in (("training", fitted_part(data.table, split).train), ("test", split.test)):
                counts = np.bincount(data.treated[rows], minlength=2)
                if not counts.all():
                    arm = int(counts.argmin())
                    raise UsageError(
                        f"A split's {part} rows have none from the arm {data.arms[arm]!r}, which has "
                        f"{(data.treated == arm).sum():,} rows in all. Each part needs both arms: use fewer --splits, "
                        "or groups and periods that hold both."
                    )
        return protocol

    def describe(self, data: Trial, protocol: Protocol, options: Options) -> Description:
        rows, columns = data.table.features.shape
        facts = _facts(data, options.subgroup)
        outcome, shown = (f"Mean {options.target}", ".4g")
        if data.wanted is not None:
            outcome, shown = f"The rate of {options.target} = {data.wanted}", ".2%"
        summary = (
            f"{rows:,} rows and {columns} features; {facts['treated_rows']:,.0f} treated ({data.arms[1]}) and "
            f"{facts['control_rows']:,.0f} control ({data.arms[0]}). {outcome}, of which more is better, is "
            f"{facts['treated_mean']:{shown}} treated and {facts['control_mean']:{shown}} in control."
        )
        checks = opening_checks(data.table, protocol, options)
        checks += target_checks(
            data.table,
            protocol,
            *((data.outcome, None) if data.wanted is None else (1 * data.happened, ["other", data.wanted])),
        )
        return Description(summary, rows * columns, data.table.roles, checks, facts)

    def ladder(self, data: Trial, options: Options) -> Ladder[Fold]:
        given = made_elsewhere(data.table, options, partial(self.protocol, data, options), "uplift")
        return baselines.ladder(data, options, given)

    def fold(self, data: Trial, split: Split) -> Fold:
        return Fold(data, split)

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return methods.predict(built(method), fold)

    def truth(self, data: Trial, split: Split, options: Options) -> Truth:
        test, table, binary = split.test, data.table, data.wanted is not None
        return truth_of(
            data.treated[test], data.outcome[test], binary, options.budget, table.rows[test], table.resampled(test)
        )

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return uplift_metrics(truth, options.treatment_cost)

    def scorable(self, truth: Truth, prediction: Columns) -> Scorable:
        return Scorable(truth, prediction)

    def review(self, data: Trial, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        return empty_arms(data, protocol, outcome)

    def charts(self, data: Trial, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        name = data.table.with_role("outcome")[0]
        return uplift_charts(protocol, outcome, name if data.wanted is None else f"cases of {name}={data.wanted}")


def _facts(trial: Trial, subgroup: str | None) -> dict[str, float]:
    facts: dict[str, float] = {}
    for name, arm in (("control", ~trial.treated), ("treated", trial.treated)):
        facts |= {f"{name}_rows": float(arm.sum()), f"{name}_mean": float(trial.outcome[arm].mean())}
    if subgroup is not None:
        if subgroup not in trial.table.features:
            raise unknown("feature", subgroup, trial.table.features.columns)
        member = (trial.table.features[subgroup] == 1).to_numpy(float)
        design = np.column_stack([np.ones_like(member), trial.treated, member, trial.treated * member])
        names = "ols_intercept", "ols_treatment", "ols_subgroup", "ols_interaction"
        facts |= dict(zip(names, np.linalg.lstsq(design, trial.outcome)[0].tolist(), strict=True))
    return facts


TASK = Uplift()
