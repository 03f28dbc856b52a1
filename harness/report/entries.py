"""Scores and lifts as table cells."""

import math

import numpy as np

from harness.analysis import wording
from harness.analysis.lifts import lift
from harness.report.blocks import Entry
from harness.store.manifest import DatasetRecord
from harness.store.results import FAILED, Results

_MARKS = {"better": "▲", "worse": "▼", "tie": "~", "undetermined": "?"}
LEGEND = "▲ better, ▼ worse, ~ cannot tell apart, ? no interval. A positive lift is an improvement."


def scale_of(results: Results, dataset: DatasetRecord, metric: str) -> float:
    """The typical size of a metric's scores, so that a column has one number of decimals."""
    means = np.abs([values.mean() for values in results.values(dataset, metric).values()])
    if not dataset.metric(metric).lifts:
        return float(np.nanmax([*means, 0.1]))
    typical = float(np.median(means[means > 0])) if (means > 0).any() else 0.0
    return max(typical, 0.1) if dataset.metric(metric).higher_is_better else typical


def score_entry(results: Results, dataset: DatasetRecord, method: str, metric: str, split: int | None = None) -> Entry:
    """A method that failed stays in the table, under its status."""
    value = results.score(dataset, method, metric, split)
    if not math.isnan(value):
        return Entry(wording.number(value, dataset.metric(metric), scale_of(results, dataset, metric)), value)
    status = results.status(dataset, method)
    return Entry(wording.MISSING if status == "ok" else status, tone="bad" if status in FAILED else "quiet")


def lift_entry(results: Results, dataset: DatasetRecord, method: str, over: str | None, metric: str) -> Entry:
    if over is None or over == method or over not in dataset.method_names or dataset.scheme == "in_sample":
        return Entry("")
    found = lift(results, dataset, method, over, metric)
    if math.isnan(found.estimate):
        return Entry(wording.MISSING, tone="quiet")
    text = wording.interval(found, dataset.metric(metric), scale_of(results, dataset, metric))
    marked = f"{text} {_MARKS[found.verdict]}"
    return Entry(marked, found.estimate, "good" if found.low > 0 else "bad" if found.high < 0 else "")


def cost_entry(results: Results, dataset: DatasetRecord, method: str) -> Entry:
    seconds = results.cpu_seconds(dataset, method)
    return Entry(wording.seconds(seconds), None if math.isnan(seconds) else seconds, "quiet")
