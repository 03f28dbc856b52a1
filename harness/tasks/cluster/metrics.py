"""Agreement with known groups, separation, and stability, under bootstrap weights."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln, xlogy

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
        """It depends on the cluster sizes alone, so all draws share the plain one."""
        counts = self._cells.sum(axis=1)
        return _expected_information(*(margin @ counts for margin in self._margins))


def _expected_information(one: Floats, other: Floats) -> float:
    """Of random partitions with these cluster sizes (Vinh, Epps and Bailey 2010).

    Each overlap is hypergeometric. Summing only near its mean is exact to rounding, and takes milliseconds where
    scikit-learn's whole sum takes seconds.
    """

    def log_choose(n: Any, k: Any) -> Any:
        return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)

    rows, total = one.sum(), 0.0
    sizes, repeats = np.unique(other, return_counts=True)
    for size, times in zip(*np.unique(one, return_counts=True), strict=True):
        mean = size * sizes / rows
        reach = int(8 * np.sqrt(mean.max())) + 15
        overlap = np.rint(mean) + np.arange(-reach, reach + 1)[:, None]
        possible = (overlap >= np.maximum(1, size + sizes - rows)) & (overlap <= np.minimum(size, sizes))
        shared, column = overlap[possible], possible.nonzero()[1]
        chance = log_choose(size, shared) + log_choose(rows - size, sizes[column] - shared)
        chance = np.exp(chance - log_choose(rows, sizes)[column])
        total += times * (repeats[column] * chance * shared / rows * np.log(shared / mean[column])).sum()
    return float(total)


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
