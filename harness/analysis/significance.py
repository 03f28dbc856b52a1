"""One-sided tests, and keeping their false alarms down when there are many."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from harness.analysis.intervals import LEVEL, Uncertainty
from harness.contract.data import Floats

ALPHA = (1 - LEVEL) / 2
"""One side of the intervals that reports show."""
POWER = 0.8


def p_below_zero(estimate: float, noise: Uncertainty) -> float:
    """The chance of an estimate this low if the truth were 0. NaN if the noise is unknown."""
    if noise.standard_error == 0:
        return float(estimate >= 0)
    return float(stdtr(noise.degrees_of_freedom, estimate / noise.standard_error))


def detectable(noise: Uncertainty, tests: int) -> float:
    """The loss that one of this many tests would flag with a chance of `POWER`."""
    quantiles = stdtrit(noise.degrees_of_freedom, [1 - ALPHA / max(tests, 1), POWER])
    return float(quantiles.sum() * noise.standard_error)


def summed(parts: Sequence[Uncertainty]) -> Uncertainty:
    """Of a sum of independent estimates, with Welch and Satterthwaite's degrees of freedom."""
    errors, freedoms = np.array(parts, dtype=float).T
    total = float(np.hypot.reduce(errors))
    if not total > 0:
        return Uncertainty(total, 1)
    return Uncertainty(total, float(1 / ((errors / total) ** 4 / freedoms).sum()))


def holm(p_values: Sequence[float]) -> Floats:
    """Adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
