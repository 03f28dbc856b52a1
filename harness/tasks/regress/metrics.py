"""Regression metrics. Each is a function of a few weighted sums."""

from functools import partial
from typing import Any

import numpy as np

from harness.contract.data import Columns, Floats, Truth
from harness.contract.metric import Metric, MetricInfo
from harness.contract.per_chunk import per_chunk


def terms(truth: Truth, prediction: Columns) -> Floats:
    """[6, rows]. The target is centred, or its variance would be lost to rounding when it is far from zero."""
    target = truth.columns["target"]
    error, centred = prediction["prediction"] - target, target - np.median(target)
    return np.stack([error**2, np.ones(len(target)), np.abs(error), np.abs(target), centred, centred**2])


@per_chunk
def _sums(terms: Floats, weights: Floats) -> Floats:
    return np.asarray(terms @ weights.T)


def rmse(truth: Truth, terms: Floats, weights: Floats) -> Any:
    squares, rows = _sums(terms, weights)[:2]
    return np.sqrt(squares / rows)


def mae(truth: Truth, terms: Floats, weights: Floats) -> Any:
    rows, errors = _sums(terms, weights)[1:3]
    return errors / rows


def r2(truth: Truth, terms: Floats, weights: Floats) -> Any:
    """Against the mean of the test rows, so the training mean scores a little under 0."""
    squares, rows, _, _, total, total_squares = _sums(terms, weights)
    spread = total_squares - total**2 / rows
    return np.where(spread > 1e-12 * total_squares, 1 - squares / spread, np.nan)


def wape(truth: Truth, terms: Floats, weights: Floats) -> Any:
    """Total absolute error over total absolute target."""
    errors, sizes = _sums(terms, weights)[2:4]
    return errors / sizes


_squared = partial(MetricInfo, group="Squared error")
_absolute = partial(MetricInfo, group="Absolute error", floor="median", higher_is_better=False)
METRICS = [
    Metric(_squared(name="rmse", label="RMSE", higher_is_better=False), rmse),
    Metric(_squared(name="r2", label="R2"), r2, undefined="the test targets are all the same"),
    Metric(_absolute(name="mae", label="MAE"), mae),
    Metric(_absolute(name="wape", label="WAPE", percent=True), wape, undefined="the test targets are all 0"),
]
