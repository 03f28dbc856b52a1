"""Survival by predicted risk group, and the Brier score over time."""

import numpy as np
from scipy.special import ndtri

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Floats, Ints, Protocol
from harness.contract.task import Outcome
from harness.tasks.survival.curves import GRID_POINTS, Lifetimes, Steps
from harness.tasks.survival.metrics import brier_losses, lifetimes_in
from harness.tasks.tabular.plotted import plotted_splits

_GROUPS = ("low risk", "middle", "high risk")
_MOST_PANELS = 4
_POINTS = 150


def survival_charts(protocol: Protocol, outcome: Outcome, duration: str) -> list[Chart]:
    splits, rows = plotted_splits(protocol)
    ranked = [name for name in outcome.methods if np.ptp(outcome.prediction(name, 0).columns["risk"])]
    groups = Chart(
        name="risk_groups",
        title="Survival by predicted risk",
        caption=f"Kaplan-Meier curves with 95% bands for {rows}, in thirds by risk. Equal risks stay together.",
        panels=[_groups_panel(outcome, name, splits, duration) for name in ranked[-_MOST_PANELS:]],
    )
    brier = Chart(
        name="brier",
        title="Brier score over time",
        caption="Lower is better. Times are percentiles of the training events; scores are means over the splits.",
        panels=[Panel(x_label=duration, y_label="Brier score", series=_brier_series(outcome, len(protocol.splits)))],
    )
    return [chart for chart in (groups, brier) if any(panel.series for panel in chart.panels)]


def _thirds(risk: Floats) -> Ints:
    """By mid-rank. A score of two values gives the two outer groups."""
    _, level, counts = np.unique(risk, return_inverse=True, return_counts=True)
    third = (3 * (np.cumsum(counts) - counts / 2) / len(risk)).astype(np.int64)
    if len(counts) > 1:
        third[[0, -1]] = 0, 2
    return third[level]


def _groups_panel(outcome: Outcome, method: str, splits: range, duration: str) -> Panel:
    parts = [lifetimes_in(outcome.truth(split)) for split in splits]
    test = Lifetimes(np.concatenate([part.time for part in parts]), np.concatenate([part.event for part in parts]))
    group = np.concatenate([_thirds(outcome.prediction(method, split).columns["risk"]) for split in splits])
    series = [_curve(_GROUPS[each], test[group == each]) for each in np.unique(group)[::-1]]
    return Panel(title=method, x_label=duration, y_label="share with no event yet", series=series)


def _curve(label: str, lifetimes: Lifetimes) -> Series:
    """With Greenwood's band."""
    times, events, _, at_risk = lifetimes.life_table()
    shown = np.r_[0, times] if len(times) < _POINTS else np.linspace(0, times[-1], _POINTS)
    survival = lifetimes.survival().at(shown)
    variance = Steps(times, np.cumsum(events / at_risk / np.maximum(at_risk - events, 1)), 0.0).at(shown)
    reach = ndtri(0.975) * survival * np.sqrt(variance)
    low, high = np.clip([survival - reach, survival + reach], 0, 1)
    return Series(label=label, x=shown, y=survival, low=low, high=high, style="step")


def _brier_series(outcome: Outcome, splits: int) -> list[Series]:
    truths = [outcome.truth(split) for split in range(splits)]
    times = np.mean([truth.extras["times"] for truth in truths], axis=0)[:GRID_POINTS]
    series = []
    for method in outcome.methods:
        predictions = [outcome.prediction(method, split).columns for split in range(splits)]
        if all("survival" in columns for columns in predictions):
            scores = [brier_losses(t, p["survival"]).mean(axis=0) for t, p in zip(truths, predictions, strict=True)]
            series.append(Series(label=method, x=times, y=np.mean(scores, axis=0)[:GRID_POINTS]))
    return series
