"""The plain scores of one cell."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from harness.contract.data import Columns, Truth
from harness.contract.metric import Metric
from harness.contract.task import AnyTask


class Score(NamedTuple):
    value: float
    reason: str = ""
    """Why the value is NaN."""


def scorable_of(task: AnyTask, truth: Truth, prediction: Columns) -> Any:
    """Raises ValueError if the prediction does not fit the truth, which fails the cell."""
    rows = len(truth.units)
    for name, values in prediction.items():
        if len(values) != rows:
            raise ValueError(f"the prediction has {len(values)} rows of {name!r}, for {rows} test rows")
    return task.scorable(truth, prediction)


def score(
    task: AnyTask, metrics: Sequence[Metric], truth: Truth, prediction: Columns, scorable: Any = None
) -> list[Score]:
    scorable = scorable_of(task, truth, prediction) if scorable is None else scorable
    ones = np.ones((1, len(truth.units)))
    scores = []
    with np.errstate(all="ignore"):
        for metric in metrics:
            if metric.needs and metric.needs not in prediction:
                scores.append(Score(np.nan, f"the method gives no {metric.needs}"))
                continue
            try:
                value = float(metric.compute(truth, scorable, ones)[0])
            except Exception as error:
                scores.append(Score(np.nan, f"{type(error).__name__}: {error}"))
            else:
                scores.append(Score(value) if np.isfinite(value) else Score(np.nan, metric.undefined))
    return scores
