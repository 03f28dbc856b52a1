from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.contract.chart import Chart
from harness.contract.data import Check, Columns, Prediction, Protocol, Source, Split, Truth
from harness.contract.errors import UsageError
from harness.contract.metric import Metric
from harness.contract.task import Context, Description, Ladder, Outcome, Task
from harness.tasks.cluster.baselines import LADDER
from harness.tasks.cluster.charts import cluster_map
from harness.tasks.cluster.data import MOST_SCORED, MOST_SILHOUETTES, REFIT_SHARE, REFITS, Fold, Grouped, prepare
from harness.tasks.cluster.methods import cluster
from harness.tasks.cluster.metrics import WITH_LABELS, WITHOUT_LABELS, Partition
from harness.tasks.cluster.options import Options
from harness.tasks.unsupervised.space import sample

# Kaufman and Rousseeuw's bound for "no substantial structure".
_WEAK_SILHOUETTE = 0.25
# Two samples of a thousand points from one cloud can differ by nearly this much.
_ABOVE_A_CLOUD = 0.04


class Cluster(Task[Options, Grouped, Fold]):
    name = "cluster"
    options = Options
    preload = ("sklearn.cluster", "sklearn.metrics")

    def prepare(self, source: Source, options: Options) -> Grouped:
        return prepare(source, options)

    def protocol(self, data: Grouped, options: Options) -> Protocol:
        """What is held out is the labels, not rows: most clusterers cannot place a new row."""
        rows = len(data.rows.table.rows)
        scored = sample(rows, MOST_SCORED, options.seed)
        if data.labels is not None and data.labels.codes[scored].max() < 0:
            raise UsageError(f"None of the {len(scored):,} scored rows has a label. Leave out --target.")
        description = (
            f"All {rows:,} rows are clustered together, and no method sees a label. Stability is the agreement with "
            f"{REFITS} refits, each on a random {REFIT_SHARE:.0%} of the rows."
        )
        if rows > MOST_SCORED:
            description += f" A random {MOST_SCORED:,} rows are scored."
        if rows > MOST_SILHOUETTES:
            description += f" The silhouette is measured within a random {MOST_SILHOUETTES:,} rows."
        return Protocol([Split(np.arange(rows), scored)], "holdout", description)

    def describe(self, data: Grouped, protocol: Protocol, options: Options) -> Description:
        table = data.rows.table
        rows, columns = table.features.shape
        known = "no labels" if data.labels is None else f"{len(data.labels.names):,} known groups in {options.target}"
        checks = list(table.checks)
        if data.labels is not None and options.clusters is None:
            message = (
                "The labels only score, so k-means chooses its number of clusters by silhouette. "
                f"To give it the known number, pass --clusters {len(data.labels.names)}."
            )
            checks.append(Check("clusters_chosen", message))
        return Description(f"{rows:,} rows and {columns} features; {known}.", rows * columns, table.roles, checks)

    def ladder(self, data: Grouped, options: Options) -> Ladder[Fold]:
        return LADDER

    def fold(self, data: Grouped, split: Split) -> Fold:
        return Fold(data.rows, split.test)

    def predict(self, method: Any, fold: Fold, context: Context) -> Prediction:
        return cluster(method, fold)

    def truth(self, data: Grouped, split: Split, options: Options) -> Truth:
        table = data.rows.table
        columns = {"row": table.rows[split.test]}
        if data.labels is None:
            return Truth(columns, table.units[split.test])
        target = data.labels.codes[split.test]
        extras = {"classes": np.array(data.labels.names)}
        return Truth(columns | {"target": target}, table.units[split.test], extras, int((target >= 0).sum()))

    def metrics(self, options: Options, truth: Truth) -> Sequence[Metric]:
        return [*WITH_LABELS, *WITHOUT_LABELS] if "target" in truth.columns else WITHOUT_LABELS

    def scorable(self, truth: Truth, prediction: Columns) -> Partition:
        return Partition(truth, prediction)

    def review(self, data: Grouped, protocol: Protocol, outcome: Outcome) -> Sequence[Check]:
        best = outcome.scores.query("metric == 'silhouette' and method != 'random'")["value"].max()
        cloud = outcome.prediction("kmeans", 0).details["cloud_silhouette"] if "kmeans" in outcome.methods else None
        if data.labels is not None or not best < max(_WEAK_SILHOUETTE, (cloud or 0) + _ABOVE_A_CLOUD):
            return []
        beside = "" if cloud is None else f" (k-means gets {cloud:.2f} on one even cloud of this shape)"
        message = (
            f"The best silhouette is {best:.2f}{beside}, so the rows may have no distinct groups. "
            "Cutting up one cloud also beats random clusters."
        )
        return [Check("weak_clusters", message)]

    def charts(self, data: Grouped, protocol: Protocol, outcome: Outcome) -> Sequence[Chart]:
        return cluster_map(data, protocol.splits[0].test, outcome)


TASK = Cluster()
