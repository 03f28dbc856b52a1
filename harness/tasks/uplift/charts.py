"""Qini curves with bands, and uplift by decile."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Floats, Protocol
from harness.contract.task import Outcome
from harness.tasks.tabular.plotted import plotted_splits
from harness.tasks.uplift.targeting import Targeting, Totals

_SHARES = np.linspace(0, 1, 51)
_DECILES = slice(None, None, 5)
_MOST_PANELS = 6


def uplift_charts(protocol: Protocol, outcome: Outcome, target: str) -> list[Chart]:
    splits, rows = plotted_splits(protocol)
    ranked = [name for name in outcome.methods if np.ptp(outcome.prediction(name, 0).columns["uplift"])]
    curves, deciles = [], []
    with np.errstate(all="ignore"):
        for method in ranked[-_MOST_PANELS:]:
            sums, squares = (sum(_running(outcome, method, split, power) for split in splits) for power in (1, 2))
            curves.append(_qini_panel(method, sums, squares, target))
            deciles.append(_decile_panel(method, sums, squares, target))
    charts = [
        Chart(
            name="qini",
            title="Qini curves",
            caption=f"What treatment added among the treated, going down each ranking of {rows}, with 95% bands.",
            panels=curves,
            same_scale=True,
        ),
        Chart(
            name="deciles",
            title="Uplift by decile",
            caption=f"Treated minus control in each tenth of {rows}, with 95% intervals. Tied rows are shared out.",
            panels=deciles,
            same_scale=True,
        ),
    ]
    return charts if ranked else []


def _running(outcome: Outcome, method: str, split: int, power: int) -> Floats:
    """`Totals` of a power of the outcome as an array, at each of the shares."""
    truth, score = outcome.truth(split), outcome.prediction(method, split).columns["uplift"]
    # Centred, since squares of numbers that are far from zero lose their digits.
    values = (truth.columns["outcome"] - truth.columns["outcome"].mean()) ** power
    totals = Targeting(score, truth.columns["treated"], values).totals(np.ones((1, len(score))))
    rows = totals.rows[:, 0]
    return np.array([np.interp(_SHARES * rows[-1], rows, each[:, 0]) for each in totals])


def _effects(sums: Any, squares: Any) -> tuple[Floats, Floats]:
    """Treated minus control, and half of its 95% interval."""
    first, second = Totals(*sums), Totals(*squares)
    arms = zip(first.means, second.means, (first.control, first.treated), strict=True)
    variance = sum((square - mean**2) / (rows - 1) for mean, square, rows in arms)
    return first.uplift, ndtri(0.975) * np.sqrt(variance)


def _qini_panel(method: str, sums: Any, squares: Any, target: str) -> Panel:
    gained, reach = (np.r_[0, (each * Totals(*sums).treated)[1:]] for each in _effects(sums, squares))
    series = [
        Series(label=method, x=100 * _SHARES, y=gained, low=gained - reach, high=gained + reach),
        Series(label="random targeting", x=[0, 100], y=[0, gained[-1]], reference=True),
    ]
    return Panel(title=method, x_label="rows targeted, %", y_label=f"extra {target}", series=series)


def _decile_panel(method: str, sums: Any, squares: Any, target: str) -> Panel:
    effect, reach = _effects(np.diff(sums[:, _DECILES]), np.diff(squares[:, _DECILES]))
    overall = Totals(*sums).uplift[-1]
    series = [
        Series(label=method, x=np.arange(10), y=effect, low=effect - reach, high=effect + reach, style="bars"),
        Series(label="average effect", x=[-0.5, 9.5], y=[overall, overall], reference=True),
    ]
    ticks = [str(decile) for decile in range(1, 11)]
    return Panel(
        title=method, x_label="decile, highest first", y_label=f"uplift in {target}", series=series, x_ticks=ticks
    )
