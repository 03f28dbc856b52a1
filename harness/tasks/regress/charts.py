"""Figures for regression."""

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Protocol
from harness.contract.task import Outcome
from harness.tasks.tabular.plotted import binned_means, plotted

_POINTS = 400
_MOST_PANELS = 4


def all_charts(name: str, protocol: Protocol, outcome: Outcome) -> list[Chart]:
    shown = plotted(protocol, outcome, without=("median", "random"))
    target, estimates = shown.target, {method: own["prediction"] for method, own in shown.predictions.items()}
    if not estimates:
        return []
    sample = np.random.default_rng(0).permutation(len(target))[:_POINTS]
    ends = [target[sample].min(), target[sample].max()]
    scatters = [
        Panel(
            title=method,
            x_label=f"actual {name}",
            y_label="predicted",
            series=[
                Series(label=method, x=target[sample], y=estimates[method][sample], style="points"),
                Series(label="", x=ends, y=ends, reference=True),
            ],
        )
        for method in list(estimates)[-_MOST_PANELS:]
    ]
    errors = []
    for method, estimate in estimates.items():
        x, y = binned_means(target, np.abs(estimate - target))
        errors.append(Series(label=method, x=x, y=y))
    some = f"{_POINTS} of " * (len(target) > _POINTS)
    return [
        Chart(name="fit", title="Predicted against actual", caption=f"On {some}{shown.rows}.", panels=scatters),
        Chart(
            name="errors",
            title="Where the errors are",
            caption=f"On {shown.rows}, in bins of equal size.",
            panels=[Panel(x_label=f"actual {name}", y_label="mean absolute error", series=errors)],
        ),
    ]
