"""Figures for classification."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Columns, Floats, Protocol
from harness.contract.task import Outcome
from harness.tasks.tabular.plotted import Plotted, binned_means, plotted

_POINTS = 200
_MOST_CLASSES = 20
_DIAGONAL = Series(label="", x=[0, 1], y=[0, 1], reference=True)


def all_charts(classes: Sequence[str], protocol: Protocol, outcome: Outcome) -> list[Chart]:
    shown = plotted(protocol, outcome, without=("majority", "prior", "random", "stump"))
    if not shown.predictions or not np.ptp(shown.target):
        return []
    return [_curves(shown) if len(classes) == 2 else _recalls(shown, classes), *_calibration(shown, len(classes))]


def _operating_points(target: Floats, prediction: Columns) -> tuple[Floats, Floats, Any]:
    """True and false positives at each distinct score. A method that only decides has one point."""
    if "score" not in prediction:
        flagged = target[prediction["decision"] == 1]
        return np.array([flagged.sum()]), np.array([len(flagged) - flagged.sum()]), "points"
    order = np.argsort(-prediction["score"])
    ends = np.flatnonzero(np.diff(prediction["score"][order], append=-np.inf))
    ends = ends[np.unique(np.searchsorted(ends, (len(order) - 1) * np.linspace(0, 1, _POINTS) ** 2))]
    hits = np.cumsum(target[order])[ends]
    return np.append(0, hits), np.append(0, ends + 1 - hits), "line"


def _curves(shown: Plotted) -> Chart:
    positives, rate = shown.target.sum(), shown.target.mean()
    roc, precise = [_DIAGONAL], [Series(label="", x=[0, 1], y=[rate, rate], reference=True)]
    for method, prediction in shown.predictions.items():
        hits, alarms, style = _operating_points(shown.target, prediction)
        precision = hits / np.where(hits + alarms > 0, hits + alarms, np.nan)
        roc.append(Series(label=method, x=alarms / (len(shown.target) - positives), y=hits / positives, style=style))
        precise.append(Series(label=method, x=hits / positives, y=precision, style=style))
    panels = [
        Panel(title="ROC", x_label="false positive rate", y_label="recall", series=roc),
        Panel(title="Precision against recall", x_label="recall", y_label="precision", series=precise),
    ]
    caption = f"On {shown.rows}. The dashed line is chance; a method that gives no score is one point."
    return Chart(name="curves", title="Every threshold", caption=caption, panels=panels)


def _recalls(shown: Plotted, classes: Sequence[str]) -> Chart:
    sizes = np.bincount(shown.target.astype(int))
    commonest = np.argsort(-sizes, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(sizes))]
    series = []
    for position, (method, prediction) in enumerate(shown.predictions.items()):
        decision = prediction["decision"] if "decision" in prediction else prediction["probability"].argmax(axis=1)
        right = np.bincount(shown.target.astype(int), decision == shown.target)
        place = np.arange(len(commonest)) + 0.6 * ((position + 0.5) / len(shown.predictions) - 0.5)
        series.append(Series(label=method, x=place, y=right[commonest] / sizes[commonest], style="points"))
    ticks = [f"{classes[code]} ({sizes[code]:,})" for code in commonest.tolist()]
    panel = Panel(x_label="class (test rows)", y_label="recall", series=series, x_ticks=ticks)
    caption = f"On {shown.rows}, commonest class first{f' (of {len(classes)})' * (len(classes) > len(ticks))}."
    return Chart(name="classes", title="Which classes each method finds", caption=caption, panels=[panel])


def _calibration(shown: Plotted, classes: int) -> list[Chart]:
    series = []
    for method, prediction in shown.predictions.items():
        if "probability" in prediction:
            probability = prediction["probability"]
            claimed = probability[:, 1] if classes == 2 else probability.max(axis=1)
            right = shown.target == (1 if classes == 2 else probability.argmax(axis=1))
            x, y = binned_means(claimed, right.astype(np.float64))
            series += [Series(label=method, x=x, y=y), Series(label=method, x=x, y=y, style="points")]
    if not series:
        return []
    reach = max(max(*own.x, *own.y) for own in series)
    series.append(Series(label="", x=[0, reach], y=[0, reach], reference=True))
    subject = "positive" if classes == 2 else "predicted"
    panel = Panel(x_label=f"probability given to the {subject} class", y_label="how often it was so", series=series)
    caption = f"On {shown.rows}, in bins of equal size. Points on the dashed line are well calibrated."
    return [Chart(name="calibration", title="Calibration", caption=caption, panels=[panel])]
