"""A metric is written once, over weights; the plain score is the draw in which every weight is 1."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from harness.contract.data import Floats, Truth
from harness.contract.options import Strict


class MetricInfo(Strict):
    """What a stored run remembers of a metric."""

    name: str
    label: str
    higher_is_better: bool = True
    group: str = ""
    """Metrics of one group share a table, headed by this text."""
    floor: str | None = None
    """The floor rung for this metric, where it is not the ladder's."""
    lifts: bool = True
    """False for counts and descriptions, which have no better side and need no bootstrap."""
    percent: bool = False
    """A fraction that people read as a percentage."""
    steps: Literal["rows", "events", "ranks"] | None = None
    """For a metric that moves in steps: by one test row, by one effective unit, or by such a unit's rank. Its
    intervals allow for steps that the test data happen not to show."""
    stratified: bool = False
    """Stratified splits all share part of its noise, such as a trial's average effect, so their spread misses it.
    Over such splits its lifts also get the bootstrap, and the wider of the two intervals."""

    @property
    def sign(self) -> int:
        """Times a score, it makes more better."""
        return 1 if self.higher_is_better else -1


@dataclass(frozen=True)
class Metric:
    info: MetricInfo
    compute: Callable[[Truth, Any, Floats], Floats] = field(repr=False)
    """(truth, what `Task.scorable` made of the prediction, weights[draws, rows]) -> one value a draw.

    Weights are whole numbers, and are stored with draws adjacent in memory: `weights @ values` and
    `matrix @ weights.T` are the fast forms. Return NaN where the metric is undefined.
    """
    needs: str | None = None
    """The prediction column that this metric reads. Without it the score is null, with that reason."""
    undefined: str = "undefined on this split"
    """The reason recorded when `compute` gives NaN."""


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """The mean of per-row values under each draw. NaN marks a row as left out of the metric."""
    counted = ~np.isnan(values)
    totals = weights @ np.column_stack([np.where(counted, values, 0.0), counted])
    mean: Floats = totals[:, 0] / totals[:, 1]
    return mean
