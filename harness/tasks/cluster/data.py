"""The rows to cluster, and what every method is asked to do with them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from harness.contract.data import Columns, Floats, Ints, Prediction, Source
from harness.contract.errors import UsageError
from harness.tasks.cluster.options import Options
from harness.tasks.tabular.table import Table
from harness.tasks.unsupervised.labels import Labels, without_labels
from harness.tasks.unsupervised.options import Scaling
from harness.tasks.unsupervised.space import points, sample

REFITS = 3
REFIT_SHARE = 0.8
MOST_SCORED = 100_000
MOST_SILHOUETTES = 5_000
_FEWEST_ROWS = 10

Clusterer = Callable[[Ints, int], Any]
"""(positions of rows, the number of the fit) -> a label for each of those rows. Fit 0 is on all rows."""


@dataclass(frozen=True)
class Rows:
    table: Table
    scaling: Scaling
    clusters: int | None
    seed: int

    def points(self) -> Floats:
        return points(self.table, np.arange(len(self.table.rows)), np.arange(0), self.scaling).train


@dataclass(frozen=True)
class Grouped:
    rows: Rows
    labels: Labels | None


@dataclass(frozen=True)
class Fold:
    rows: Rows
    scored: Ints
    kmeans: dict[int, tuple[Ints, dict[str, Any]]] = field(default_factory=dict)
    """By seed. The random rung takes its cluster sizes from it."""

    @cached_property
    def points(self) -> Floats:
        return self.rows.points()

    def prediction(self, clusterer: Clusterer, **details: Any) -> Prediction:
        """Cluster all the rows, and then parts of them to see whether the same clusters come back."""
        units = self.rows.table.units
        labels = _numbered(clusterer(np.arange(len(units)), 0), len(units))
        refits = np.full((len(units), REFITS), -1, dtype=np.int32)
        count = int(units.max()) + 1
        for refit in range(REFITS):
            part = np.flatnonzero(np.isin(units, sample(count, round(REFIT_SHARE * count), self.rows.seed + refit + 1)))
            refits[part, refit] = _numbered(clusterer(part, refit + 1), len(part))
        columns: Columns = {
            "cluster": labels[self.scored],
            "refits": refits[self.scored],
            "silhouette": self._silhouettes(labels),
        }
        return Prediction(columns, {"clusters": int(labels.max()) + 1, **details})

    def _silhouettes(self, labels: Ints) -> Floats:
        """NaN outside the sample, which is the same for every method."""
        from sklearn.metrics import silhouette_samples

        chosen = sample(len(self.scored), MOST_SILHOUETTES, self.rows.seed)
        rows, values = self.scored[chosen], np.full(len(self.scored), np.nan)
        if 1 < len(np.unique(labels[rows])) < len(rows):
            values[chosen] = silhouette_samples(self.points[rows], labels[rows])
        return values


def prepare(source: Source, options: Options) -> Grouped:
    table, labels = without_labels(source, options, options.target)
    if not table.inputs:
        raise UsageError("No column holds numbers or categories to cluster by. Name one with --categorical.")
    rows, units = len(table.rows), int(table.units.max()) + 1
    if rows < (needed := max(_FEWEST_ROWS, 2 * (options.clusters or 0))) or units < 3:
        raise UsageError(
            f"{rows:,} rows in {units:,} distinct groups are too few: clustering needs {needed:,} rows, two or more "
            "for each cluster, and 3 groups. Add rows, or lower --clusters."
        )
    return Grouped(Rows(table, options.scaling, options.clusters, options.seed), labels)


def _numbered(output: Any, rows: int) -> Ints:
    """Any labels as 0, 1, 2... in their sorted order. Rows marked as noise make one more cluster."""
    labels = np.asarray(output)
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"It must give one label for each of {rows:,} rows, not an array of shape {labels.shape}.")
    if labels.dtype.kind == "f" and (labels != np.rint(labels)).any():
        raise ValueError("Its labels must be whole numbers or text, but some are fractions or NaN.")
    return np.unique(labels.ravel(), return_inverse=True)[1]
