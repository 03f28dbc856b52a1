"""Forecasts against actuals, and error by horizon."""

from collections.abc import Sequence

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.data import Floats, Ints, Prediction, Protocol, Truth
from harness.contract.task import Outcome
from harness.tasks.forecast import stored
from harness.tasks.forecast.ladder import built_in
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet

_ENOUGH_ROWS = 20_000
_MOST_METHODS = 6
_MOST_HISTORY_DRAWN = 400
_SQUARED = ("pooled_rmsse", "rmsse", "mse", "rmse")


def charts(data: SeriesSet, protocol: Protocol, outcome: Outcome) -> list[Chart]:
    splits, rows = [], 0
    for split in reversed(range(len(protocol.splits))):
        if rows < _ENOUGH_ROWS:
            splits.append(split)
            rows += len(protocol.splits[split].test)
    truths = {split: outcome.truth(split) for split in splits}
    methods = _shown(data, outcome)
    predictions = {method: {split: outcome.prediction(method, split) for split in splits} for method in methods}
    where = "" if len(splits) == len(protocol.splits) else f" From the last {len(splits)} of the windows."
    examples = Chart(
        name="forecasts",
        title="Forecasts against actuals",
        caption=f"The forecasts with the median and the largest scaled error for {methods[0]}.{where}",
        panels=_examples(data, protocol, truths, {method: predictions[method] for method in methods[:3]}),
    )
    if all(np.isnan(truth.columns["scale"]).all() for truth in truths.values()):
        return [examples]
    squared, steps = outcome.primary in _SQUARED, stored.drawn_steps(data.horizon)
    lines = [
        Series(
            label=method,
            x=steps + 1,
            y=_by_step(truths, predictions[method], steps, squared),
            style="line" if len(steps) > 1 else "points",
        )
        for method in methods
    ]
    axis = "root mean squared scaled error" if squared else "mean absolute scaled error"
    panel = Panel(x_label="periods ahead", y_label=axis, series=lines)
    caption = f"Each error is scaled by its series' usual change over one season.{where}"
    return [examples, Chart(name="error_by_horizon", title="Error by horizon", caption=caption, panels=[panel])]


def _shown(data: SeriesSet, outcome: Outcome) -> list[str]:
    """The user's methods or else the best rung, then the rungs that they are measured against."""
    scores = outcome.scores[outcome.scores["metric"] == outcome.primary].groupby("method")["value"].mean()
    ranked = list(scores[list(outcome.methods)].sort_values(kind="stable").index)
    rungs = {rung.name for rung in built_in(Options(horizon=1, m4_definitions=True))} | set(data.forecasts)
    users = [method for method in ranked if method not in rungs]
    usual = ("croston", "zero") if outcome.truth(0).extras["intermittent"][0] else ("seasonal_naive", "naive")
    wanted = dict.fromkeys([*(users[:3] or ranked[:1]), *usual, *list(data.forecasts)[:1], *ranked[:3]])
    return [method for method in wanted if method in outcome.methods][:_MOST_METHODS]


def _examples(
    data: SeriesSet, protocol: Protocol, truths: dict[int, Truth], predictions: dict[str, dict[int, Prediction]]
) -> Sequence[Panel]:
    subject, steps = next(iter(predictions.values())), stored.drawn_steps(data.horizon)
    # Condensed forecasts keep only the examples of their own split.
    splits = [split for split in truths if "forecast" in subject[split].columns] or [max(truths)]
    absolute = np.concatenate([stored.losses_of(truths[s], subject[s].columns)["absolute_error"] for s in splits])
    scale = np.concatenate([truths[split].columns["scale"] for split in splits])
    firsts = np.cumsum([0, *(len(truths[split].units) for split in splits)])
    chosen = dict(zip(stored.typical_and_worst(absolute, scale), ("Typical", "Worst"), strict=True))
    panels = []
    for position, kind in chosen.items():
        which = int(np.searchsorted(firsts, position, side="right")) - 1
        split, row = splits[which], int(position - firsts[which])
        lines = [_actuals(data, int(protocol.splits[split].test[row]))]
        for method, own in predictions.items():
            if (forecast := _forecast(own[split], row, steps)) is not None:
                lines.append(
                    Series(label=method, x=steps + 1, y=forecast, style="line" if len(steps) > 1 else "points")
                )
        known = truths[split].columns
        cutoff = str(data.time_before(protocol.splits[split].test[[row]])[0]).removesuffix(" 00:00:00")
        title = f"{kind}: {known['series'][row]}" if len(chosen) > 1 else str(known["series"][row])
        panels.append(Panel(title=title, x_label=f"periods after {cutoff}", y_label="value", series=lines))
    return panels


def _actuals(data: SeriesSet, origin: int) -> Series:
    series = int(data.series_at(np.array([origin]))[0])
    horizon = int(data.horizons[series])
    back = min(origin - data.bounds[series], 3 * max(horizon, data.seasons[series], 4), _MOST_HISTORY_DRAWN)
    offsets = np.arange(-back, horizon)
    return Series(label="actual", x=offsets + 1, y=data.values[origin + offsets], reference=True)


def _forecast(prediction: Prediction, row: int, steps: Ints) -> Floats | None:
    if "forecast" in prediction.columns:
        return np.asarray(prediction.columns["forecast"][row, steps])
    kept: Floats | None = prediction.details["sketch"]["forecasts"].get(str(row))
    return kept


def _by_step(truths: dict[int, Truth], predictions: dict[int, Prediction], steps: Ints, squared: bool) -> Floats:
    totals = np.zeros((3, len(steps)))
    for split, prediction in predictions.items():
        known = truths[split].columns
        if "forecast" in prediction.columns:
            actual, forecast = known["actual"][:, steps], prediction.columns["forecast"][:, steps]
            totals += stored.step_totals(actual, forecast, known["scale"], known["squared_scale"])
        else:
            totals += prediction.details["sketch"]["by_step"]
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(totals[1] / totals[2]) if squared else totals[0] / totals[2])
