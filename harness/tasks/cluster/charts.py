"""The clusters, seen in two dimensions."""

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Floats, Ints
from harness.contract.task import Outcome
from harness.tasks.cluster.data import Grouped
from harness.tasks.unsupervised.space import points, sample

_MOST_POINTS = 800
_MOST_COLOURS = 7


def cluster_map(data: Grouped, scored: Ints, outcome: Outcome) -> list[Chart]:
    shown = sample(len(scored), _MOST_POINTS, data.rows.seed)
    partitions = {
        method: outcome.prediction(method, 0).columns["cluster"][shown]
        for method in outcome.methods
        if method not in ("one_cluster", "random")
    }
    if data.labels is not None:
        partitions = {"known groups": data.labels.codes[scored[shown]], **partitions}
    if not partitions:
        return []
    table = data.rows.table
    plane = points(table, scored, scored[shown], data.rows.scaling).test
    axes = [each.name for each in table.inputs]
    if plane.shape[1] != 2 or [each.levels for each in table.inputs] != [None, None]:
        plane, axes = _principal_plane(plane), ["First principal component", "Second principal component"]
    panels = [
        Panel(title=title, x_label=axes[0], y_label=axes[1], series=_series(plane, labels))
        for title, labels in partitions.items()
    ]
    caption = f"{len(shown):,} rows, scaled as k-means sees them. Each panel numbers its own clusters by size."
    return [Chart(name="clusters", title="The clusters", caption=caption, panels=panels)]


def _principal_plane(space: Floats) -> Floats:
    left, lengths, _ = np.linalg.svd(space - space.mean(axis=0), full_matrices=False)
    return np.column_stack([left[:, :2] * lengths[:2], np.zeros(len(space))])[:, :2]


def _series(plane: Floats, labels: Ints) -> list[Series]:
    """The largest clusters get a colour each, and the rest share the neutral one."""
    names, sizes = np.unique(labels[labels >= 0], return_counts=True)
    largest = names[np.argsort(-sizes, kind="stable")][:_MOST_COLOURS]
    members = {f"cluster {rank}": labels == name for rank, name in enumerate(largest, 1)}
    members["others"] = ~np.isin(labels, largest)
    plane = np.round(plane, 3)
    return [
        Series(label=label, x=plane[own, 0], y=plane[own, 1], style="points", reference=label == "others")
        for label, own in members.items()
        if own.any()
    ]
