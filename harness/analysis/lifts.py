"""Paired lifts. A lift is positive when the method is better, whatever the metric's direction."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.analysis import intervals
from harness.contract.data import Floats
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

# Differences this small, relative to the scores, are rounding and must not earn a verdict.
_ROUNDING = 1e-12


class Lift(NamedTuple):
    dataset: str
    method: str
    over: str
    metric: str
    estimate: float
    low: float
    high: float
    verdict: str


def gains(results: Results, dataset: DatasetRecord, method: str, over: str, metric: str) -> Floats:
    """The lift on each split."""
    values = results.values(dataset, metric)
    ours, theirs = values[method], values[over]
    difference = (ours - theirs) * dataset.metric(metric).sign
    return np.where(np.abs(difference) <= _ROUNDING * np.abs(theirs), 0.0, difference)


def uncertainty(results: Results, dataset: DatasetRecord, method: str, over: str, metric: str) -> intervals.Uncertainty:
    spread = _textbook(results, dataset, method, over, metric)
    return spread if method == over else intervals.widened(spread, dataset, dataset.metric(metric))


def _textbook(results: Results, dataset: DatasetRecord, method: str, over: str, metric: str) -> intervals.Uncertainty:
    if not intervals.uses_corrected_t(dataset):
        return _resampled(results, dataset, method, over, metric)
    ratio = sum(split.test for split in dataset.splits) / sum(split.train for split in dataset.splits)
    found = [intervals.corrected_t(gains(results, dataset, method, over, metric), ratio, dataset.folds)]
    if dataset.metric(metric).stratified:
        found.append(_resampled(results, dataset, method, over, metric))
    # argmax takes NaN for the largest, so an unknown interval stays unknown.
    return found[int(np.argmax([each.half_width for each in found]))]


def _resampled(results: Results, dataset: DatasetRecord, method: str, over: str, metric: str) -> intervals.Uncertainty:
    ours, theirs = (results.mean_draws(dataset, name, metric) for name in (method, over))
    if ours is None or theirs is None:
        return intervals.UNKNOWN
    return intervals.from_draws(ours - theirs, dataset.effective_units)


def verdict_of(low: float, high: float) -> str:
    """`tie` means that the interval contains 0; `undetermined`, that there is no interval."""
    return "undetermined" if np.isnan(low) else "better" if low > 0 else "worse" if high < 0 else "tie"


def lift(results: Results, dataset: DatasetRecord, method: str, over: str, metric: str) -> Lift:
    estimate = float(gains(results, dataset, method, over, metric).mean())
    half_width = uncertainty(results, dataset, method, over, metric).half_width
    low, high = estimate - half_width, estimate + half_width
    return Lift(dataset.name, method, over, metric, estimate, low, high, verdict_of(low, high))


def rung_below(dataset: DatasetRecord, method: str) -> str | None:
    rungs = [rung.name for rung in dataset.methods if rung.baseline]
    return rungs[rungs.index(method) - 1] if method in rungs[1:] else None


def references(dataset: DatasetRecord, method: str, metric: str) -> list[str]:
    """What a headline compares with: the floor, the simple rung, today's process and, for a user's, the strong rung."""
    is_baseline = dataset.methods[dataset.method_names.index(method)].baseline
    wanted = [dataset.floor_for(metric), dataset.simple, dataset.process, None if is_baseline else dataset.strong]
    return [name for name in dict.fromkeys(wanted) if name and name != method and name in dataset.method_names]


def compared_with(dataset: DatasetRecord, method: str, metric: str) -> list[str]:
    """Every rung over which a method gets a lift: its references, the ladder's floor and the next rung down."""
    wanted = [*references(dataset, method, metric), dataset.floor, rung_below(dataset, method)]
    return [name for name in dict.fromkeys(wanted) if name and name != method and name in dataset.method_names]


def all_lifts(results: Results) -> pd.DataFrame:
    """The primary metric comes first in each dataset."""
    rows = [
        lift(results, dataset, method, over, metric.name)
        for dataset in results.manifest.datasets
        if dataset.scheme != "in_sample"
        for metric in sorted(dataset.metrics, key=lambda metric: metric.name != dataset.primary)
        if metric.lifts
        for method in dataset.method_names
        for over in compared_with(dataset, method, metric.name)
    ]
    return pd.DataFrame(rows, columns=Lift._fields)
