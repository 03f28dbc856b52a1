"""Metrics of ranked lists, as trec_eval defines them: one value a user or query, and then their mean.

A missing or short list scores as misses. Every row has at least one relevant item, so no value is undefined.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from harness.contract.data import Columns, Floats, Ints, Truth
from harness.contract.metric import Metric, MetricInfo
from harness.contract.per_chunk import per_chunk
from harness.tasks.ranked.ids import blank
from harness.tasks.ranked.lists import entries

WHOLE = 2**31
"""The cut-off of a metric that has none."""


def relevance(rows: Ints, items: NDArray[Any], gains: NDArray[Any], catalogue: int) -> dict[str, NDArray[Any]]:
    """The `extras` of a truth, from distinct (row, item id) pairs with positive gains."""
    order = np.lexsort((-gains, rows))
    return {
        "relevant_row": rows[order],
        "relevant_item": items[order],
        "relevant_gain": gains[order].astype(np.float64),
        "catalogue": np.array([catalogue]),
    }


class Hits:
    """Where one method's lists hold relevant items."""

    def __init__(self, truth: Truth, prediction: Columns) -> None:
        lists, extras = prediction["item"], truth.extras
        self._count, depth = lists.shape
        self._ideal_row, self._ideal_gain = extras["relevant_row"], extras["relevant_gain"]
        self._relevant = np.bincount(self._ideal_row, minlength=self._count)
        listed, distinct = pd.factorize(lists.ravel())
        columns = pd.Index(distinct).get_indexer(extras["relevant_item"])
        named = columns >= 0
        gains = sparse.csr_array(
            (self._ideal_gain[named], (self._ideal_row[named], columns[named])), shape=(self._count, len(distinct))
        )
        found = entries(gains, np.repeat(np.arange(self._count), depth), listed)
        at = np.flatnonzero(found)
        self._row, self._place, self._gain = at // depth, at % depth, found[at]
        best_place = np.full(len(distinct), depth)
        np.minimum.at(best_place, listed, np.tile(np.arange(depth), self._count))
        self._best_place, self._catalogue = best_place[distinct != blank(lists)], int(extras["catalogue"][0])
        self._values: dict[tuple[str, int], Floats] = {}

    def values(self, name: str, k: int) -> Floats:
        """One of `PER_ROW`, for each row."""
        if (name, k) not in self._values:
            self._values[name, k] = PER_ROW[name][1](self, k)
        return self._values[name, k]

    def ndcg(self, k: int) -> Floats:
        """Gains are the grades themselves. The ideal list is cut at k too, so a perfect list scores 1."""
        places = _places(self._ideal_row)
        ideal = np.bincount(self._ideal_row, (places < k) * self._ideal_gain / np.log2(places + 2), self._count)
        return self._total(self._gain / np.log2(self._place + 2), k) / ideal

    def recall(self, k: int) -> Floats:
        """Of all relevant items, even where there are more than k."""
        return self._total(1.0, k) / self._relevant

    def precision(self, k: int) -> Floats:
        return self._total(1.0, k) / k

    def hit_rate(self, k: int) -> Floats:
        return np.minimum(self._total(1.0, k), 1.0)

    def reciprocal_rank(self, k: int) -> Floats:
        return self._total((_places(self._row) == 0) / (self._place + 1), k)

    def average_precision(self, k: int) -> Floats:
        return self._total((_places(self._row) + 1) / (self._place + 1), k) / self._relevant

    def coverage(self, k: int) -> float:
        """The share of the catalogue that is in anyone's first k."""
        return int(np.count_nonzero(self._best_place < k)) / self._catalogue

    def _total(self, values: Floats | float, k: int) -> Floats:
        return np.bincount(self._row, (self._place < k) * values, self._count).astype(np.float64)


def _places(rows: Ints) -> Ints:
    """0, 1, 2... within each run of sorted rows."""
    counts = np.bincount(rows)
    return np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


PER_ROW: dict[str, tuple[str, Callable[[Hits, int], Floats]]] = {
    "ndcg": ("nDCG", Hits.ndcg),
    "recall": ("recall", Hits.recall),
    "precision": ("precision", Hits.precision),
    "hit_rate": ("hit rate", Hits.hit_rate),
    "mrr": ("MRR", Hits.reciprocal_rank),
    "map": ("MAP", Hits.average_precision),
}


def mean_metric(name: str, k: int = WHOLE, group: str = "") -> Metric:
    suffix = "" if k == WHOLE else f"@{k}"
    return Metric(MetricInfo(name=name + suffix, label=PER_ROW[name][0] + suffix, group=group), partial(_mean, name, k))


def coverage_metric(k: int, group: str = "") -> Metric:
    """It gets no lift: more is not better in itself, and resampling users can only lower it."""
    info = MetricInfo(name=f"coverage@{k}", label=f"coverage@{k}", group=group, lifts=False, percent=True)
    return Metric(info, lambda truth, hits, weights: np.full(len(weights), hits.coverage(k)))


def parsed(metric: str) -> tuple[str, int]:
    """`ndcg@10` as its name and its cut-off."""
    name, _, k = metric.partition("@")
    return name, int(k or WHOLE)


def _mean(name: str, k: int, truth: Truth, hits: Hits, weights: Floats) -> Floats:
    values = hits.values(name, k)
    scoring = np.flatnonzero(values)
    # In a large catalogue nearly every row scores 0.
    sums = values[scoring] @ weights.T[scoring] if 5 * len(scoring) < len(values) else weights @ values
    means: Floats = sums / _totals(weights)
    return means


@per_chunk
def _totals(weights: Floats) -> Floats:
    totals: Floats = weights @ np.ones(weights.shape[1])
    return totals
