"""Agreement with known groups, separation, and stability, under bootstrap weights."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from harness.contract.data import Columns, Floats, Ints, Truth
from harness.contract.metric import Metric, MetricInfo, weighted_mean


class Contingency:
    """Two partitions crossed. Only occupied cells are kept, and a row that is -1 in either is left out."""

    def __init__(self, one: Ints, other: Ints) -> None:
        rows = np.flatnonzero((one >= 0) & (other >= 0))
        pairs, cell = np.unique(one[rows].astype(np.int64) << 32 | other[rows], return_inverse=True)
        self._cells = sparse.csc_array((np.ones(len(rows)), (cell, rows)), (len(pairs), len(one)))
        self._sides = [np.unique(side, return_inverse=True)[1] for side in (pairs >> 32, pairs & 0xFFFFFFFF)]
        self._margins = [sparse.csr_array((np.ones(len(pairs)), (s, np.arange(len(pairs))))) for s in self._sides]

    def _counts(self, weights: Floats) -> list[Any]:
        """Of the cells, of each partition's clusters, and of all rows; each with one column a draw."""
        cells = self._cells @ weights.T
        return [cells, *(margin @ cells for margin in self._margins), cells.sum(axis=0, keepdims=True)]

    def adjusted_rand(self, weights: Floats) -> Floats:
        """NaN where both partitions are one cluster, since they then agree by construction."""
        both, one, other, everyone = ((counts * (counts - 1)).sum(axis=0) for counts in self._counts(weights))
        expected = one * other / everyone
        index: Floats = (both - expected) / ((one + other) / 2 - expected)
        return index

    def adjusted_information(self, weights: Floats) -> Floats:
        """Normalised by the mean of the two entropies, as in scikit-learn."""
        *parts, everyone = self._counts(weights)
        joint, one, other = (-xlogy(counts / everyone, counts / everyone).sum(axis=0) for counts in parts)
        adjusted: Floats = (one + other - joint - self._by_chance) / ((one + other) / 2 - self._by_chance)
        return adjusted

    @cached_property
    def _by_chance(self) -> float:
        """It depends on the cluster sizes alone and is slow to find, so all draws share the plain one."""
        from sklearn.metrics.cluster import expected_mutual_information

        counts = self._cells.sum(axis=1).astype(np.int64)
        return float(expected_mutual_information(sparse.csr_matrix((counts, self._sides)), int(counts.sum())))


class Partition:
    def __init__(self, truth: Truth, prediction: Columns) -> None:
        clusters = prediction["cluster"]
        self.silhouettes = prediction["silhouette"]
        self.refits = [Contingency(clusters, refit) for refit in prediction["refits"].T]
        self.known = Contingency(truth.columns["target"], clusters) if "target" in truth.columns else None


def ari(truth: Truth, partition: Partition, weights: Floats) -> Floats:
    assert partition.known is not None
    return partition.known.adjusted_rand(weights)


def ami(truth: Truth, partition: Partition, weights: Floats) -> Floats:
    assert partition.known is not None
    return partition.known.adjusted_information(weights)


def silhouette(truth: Truth, partition: Partition, weights: Floats) -> Floats:
    return weighted_mean(partition.silhouettes, weights)


def stability(truth: Truth, partition: Partition, weights: Floats) -> Floats:
    """The mean ARI between the clusters and those of each refit, on the refit's rows."""
    return np.asarray(np.mean([refit.adjusted_rand(weights) for refit in partition.refits], axis=0))


WITH_LABELS = [Metric(MetricInfo(name="ari", label="ARI"), ari), Metric(MetricInfo(name="ami", label="AMI"), ami)]
_TRIVIAL = "there is one cluster, or one for each row"
WITHOUT_LABELS = [
    Metric(MetricInfo(name="silhouette", label="silhouette"), silhouette, undefined=_TRIVIAL),
    Metric(MetricInfo(name="stability", label="stability"), stability, undefined=_TRIVIAL),
]
