"""The clusters, seen in two dimensions."""

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Floats, Ints, Prediction
from harness.contract.task import Outcome
from harness.tasks.cluster.data import Grouped
from harness.tasks.unsupervised.space import points, sample

_MOST_POINTS = 800
_MOST_LOOKS = 15


def cluster_map(data: Grouped, scored: Ints, outcome: Outcome) -> list[Chart]:
    shown = sample(len(scored), _MOST_POINTS, data.rows.seed)
    partitions = {
        method: _clusters(outcome.prediction(method, 0))[shown]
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
    first = next(iter(partitions.values()))
    panels = [
        Panel(title=title, x_label=axes[0], y_label=axes[1], series=_series(plane, labels, first))
        for title, labels in partitions.items()
    ]
    caption = f"{len(shown):,} rows, scaled as k-means sees them. Clusters are numbered to match the first panel."
    return [Chart(name="clusters", title="The clusters", caption=caption, panels=panels)]


def _clusters(prediction: Prediction) -> Ints:
    """Noise is scored as cluster 0, but drawn as none."""
    return np.asarray(prediction.columns["cluster"] - prediction.details.get("has_noise", False))


def _principal_plane(space: Floats) -> Floats:
    left, lengths, _ = np.linalg.svd(space - space.mean(axis=0), full_matrices=False)
    return np.column_stack([left[:, :2] * lengths[:2], np.zeros(len(space))])[:, :2]


def _largest(labels: Ints) -> list[int]:
    names, sizes = np.unique(labels[labels >= 0], return_counts=True)
    return list(names[np.argsort(-sizes, kind="stable")][:_MOST_LOOKS])


def _series(plane: Floats, labels: Ints, first: Ints) -> list[Series]:
    """The largest clusters each take the look of the one in `first` that they overlap most. The rest are neutral."""
    from scipy.optimize import linear_sum_assignment

    own, theirs = _largest(labels), _largest(first)
    overlap = np.zeros((max(len(own), len(theirs)), len(own)))
    for number, name in enumerate(theirs):
        overlap[number] = [np.sum((first == name) & (labels == cluster)) for cluster in own]
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    members = {f"cluster {number + 1}": labels == own[position] for number, position in pairs}
    members["others"] = ~np.isin(labels, own)
    plane = np.round(plane, 3)
    return [
        Series(label=label, x=plane[rows, 0], y=plane[rows, 1], style="points", reference=label == "others")
        for label, rows in members.items()
        if rows.any()
    ]
