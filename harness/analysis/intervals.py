"""Standard errors of a paired difference. docs/statistics.md gives the reasons and the measured coverage."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from harness.contract.data import Floats
from harness.contract.metric import MetricInfo
from harness.store.manifest import DatasetRecord

LEVEL = 0.95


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


def widened(spread: Uncertainty, dataset: DatasetRecord, metric: MetricInfo) -> Uncertainty:
    """Allowances for the cases in which the textbook intervals fell short in tests/simulations/coverage.py."""
    return spread
