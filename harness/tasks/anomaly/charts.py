"""What each detector catches as the alert budget grows."""

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Floats, Ints
from harness.contract.task import Outcome

_POINTS = 40
_FEWEST_ALERTS = 5


def alert_curves(outcome: Outcome, splits: int) -> Chart:
    truths = [outcome.truth(split) for split in range(splits)]
    sizes = np.array([len(truth.units) for truth in truths])
    anomalies = sum(truth.columns["target"].sum() for truth in truths)
    shares = np.geomspace(min(0.1, max(1e-4, _FEWEST_ALERTS / sizes.min())), 1, _POINTS)
    precision: list[Series] = []
    recall: list[Series] = []
    for method in outcome.methods:
        predictions = [outcome.prediction(method, split).columns for split in range(splits)]
        if all("score" in prediction for prediction in predictions):
            alerts = np.outer(sizes, shares)
        else:
            alerts = np.array([[prediction.get("decision", np.zeros(1)).sum()] for prediction in predictions])
        if not (raised := alerts.sum(axis=0)).all():
            continue
        caught = sum(
            _caught(truth.columns["target"], prediction["score" if "score" in prediction else "decision"], own)
            for truth, prediction, own in zip(truths, predictions, alerts, strict=True)
        )
        for series, values in ((precision, caught / raised), (recall, caught / anomalies)):
            x, y = 100 * raised / sizes.sum(), 100 * values
            series.append(Series(label=method, x=x, y=y, style="line" if len(x) > 1 else "points"))
    for series in (precision, recall):
        series.sort(key=lambda each: each.style == "points")  # Drawn last, so that no line hides one.
    axis = "Rows with an alert (%)"
    return Chart(
        name="alerts",
        title="What an alert budget catches",
        caption="Each method's highest scores, over all test rows. A method that gives only alerts is one point.",
        panels=[
            Panel(x_label=axis, y_label="Anomalies caught (%)", series=recall, log_x=True),
            Panel(x_label=axis, y_label="Alerts that are anomalies (%)", series=precision, log_x=True),
        ],
    )


def _caught(target: Ints, scores: Floats, alerts: Floats) -> Floats:
    """The anomalies among the highest scores. Within a tie they grow in proportion."""
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    return np.asarray(
        np.interp(alerts, np.append(0, sizes.cumsum()), np.append(0, np.bincount(level, target).cumsum()))
    )
