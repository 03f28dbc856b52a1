"""Standard errors of a paired difference. docs/statistics.md gives the reasons and the measured coverage."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from harness.contract.data import Floats
from harness.contract.metric import MetricInfo
from harness.store.manifest import DatasetRecord

LEVEL = 0.95
_MARGIN = 1.05
_REPEATED_MARGIN = 1.15
# Two methods that happen to agree on every test row may still differ, so a metric that moves in steps gets the
# variance of some that were not seen. For rows, that is one disagreement each way.
_UNSEEN_STEPS = {"rows": 2.0, "events": 1.0, "ranks": 0.25}


class Uncertainty(NamedTuple):
    standard_error: float
    degrees_of_freedom: float

    @property
    def half_width(self) -> float:
        return _t_quantile(self.degrees_of_freedom) * self.standard_error


UNKNOWN = Uncertainty(np.nan, 1)


@cache
def _t_quantile(degrees_of_freedom: float) -> float:
    return float(stdtrit(degrees_of_freedom, (1 + LEVEL) / 2))


def uses_corrected_t(dataset: DatasetRecord) -> bool:
    return dataset.scheme in ("repeated", "kfold") and len(dataset.splits) > 1


def uses_bootstrap(dataset: DatasetRecord) -> bool:
    return dataset.scheme != "in_sample" and not uses_corrected_t(dataset)


def corrected_t(differences: Floats, test_to_train: float, folds: int | None) -> Uncertainty:
    """Nadeau and Bengio's correction for splits that share training rows.

    Repeating k-fold adds no independent information, so it keeps k - 1 degrees of freedom.
    """
    splits = len(differences)
    if splits < 2:
        return UNKNOWN
    variance = differences.var(ddof=1) * (1 / splits + test_to_train)
    return Uncertainty(float(np.sqrt(variance)), min(splits, folds or splits) - 1)


def from_draws(differences: Floats, effective_units: int) -> Uncertainty:
    """The bootstrap's spread, with Student's allowance for a test set that has few informative units."""
    defined = differences[~np.isnan(differences)]
    if effective_units < 2 or len(defined) < len(differences) / 2:
        return UNKNOWN
    variance = defined.var(ddof=1) * effective_units / (effective_units - 1)
    return Uncertainty(float(np.sqrt(variance)), effective_units - 1)


class Tested(NamedTuple):
    """What a dataset's splits test between them. A row or an event that several test counts once."""

    scheme: str
    splits: int
    rows: float
    events: float

    @classmethod
    def of(cls, dataset: DatasetRecord) -> "Tested":
        first, count = dataset.splits[0], len(dataset.splits)
        size, total = first.train + first.test, sum(split.test for split in dataset.splits)
        distinct = {"kfold": min(size, total), "repeated": size * (1 - (first.train / size) ** count)}
        rows = distinct.get(dataset.scheme, total)
        return cls(dataset.scheme, count, rows, dataset.effective_units * rows / total)


def widened(spread: Uncertainty, dataset: DatasetRecord, metric: MetricInfo) -> Uncertainty:
    return with_allowances(spread, Tested.of(dataset), metric.steps)


def with_allowances(spread: Uncertainty, tested: Tested, steps: str | None) -> Uncertainty:
    """Wider where the textbook intervals fell short in tests/simulations/coverage.py."""
    variance, freedom = spread.standard_error**2, spread.degrees_of_freedom
    if steps:
        if steps != "rows" and tested.scheme == "rolling":
            # Each period is scored on its own events, which costs a degree of freedom for each, not one in all.
            left = max(freedom + 1 - tested.splits, 1)
            variance, freedom = variance * freedom / left, left
        variance += _UNSEEN_STEPS[steps] / max(tested.rows if steps == "rows" else tested.events, 1) ** 2
    margin = _MARGIN
    if tested.scheme == "repeated" and tested.splits > 1:
        margin = _REPEATED_MARGIN
    elif tested.scheme == "kfold" and not steps:
        margin = 1.0
    return Uncertainty(margin * float(np.sqrt(variance)), freedom)
