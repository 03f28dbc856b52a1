"""What a run keeps: the truth, and forecasts either whole or as each row's losses with a sketch for the figures."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from harness.contract.data import Columns, Floats, Ints, Prediction, Split, Truth
from harness.tasks.forecast import seasonal, windows
from harness.tasks.forecast.fold import histories_of, row_blocks
from harness.tasks.forecast.losses import row_losses, row_sums, scales
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet

_MOST_VALUES_KEPT = 5_000_000
_MOST_STEPS_DRAWN = 120


def keeps_forecasts(data: SeriesSet, split: Split) -> bool:
    return not windows.slides(split) and len(split.test) * data.horizon <= _MOST_VALUES_KEPT


def truth(data: SeriesSet, split: Split, options: Options) -> Truth:
    """Beside the actuals lie the errors of the forecasts that OWA and the shares won are measured against."""
    histories, intermittent = histories_of(data, data.filled, split.test), windows.is_intermittent(data, options)
    parts = defaultdict(list)
    for rows, actual in _actuals(data, split):
        own, known = histories.select(rows), ~np.isnan(actual)
        parts["periods"].append(known.sum(axis=1))
        parts["volume"].append(row_sums(np.where(known, np.abs(actual), 0)))
        rivals = {"zero": np.zeros(1)} if intermittent else {}
        rivals |= {"naive": own.values[own.ends - 1, None], "seasonal_naive": own.repeated(data.horizon, True)}
        for name, forecast in rivals.items():
            error = np.where(known, np.abs(forecast - actual), 0)
            parts[f"{name}_loss"].append(row_sums(error**2 if intermittent else error))
        if not windows.slides(split):
            losses = row_losses(actual, seasonal.naive2(own, data.horizon))
            parts["naive2_absolute_error"].append(losses["absolute_error"])
            parts["naive2_smape"].append(losses["smape"])
    cutoffs = data.time_before(split.test)
    columns = {
        "series": data.names[data.series_at(split.test)],
        "cutoff": (cutoffs.tz_localize(None) if hasattr(cutoffs, "tz") else cutoffs).to_numpy(),
    }
    if keeps_forecasts(data, split):
        columns["actual"] = data.ahead(data.values, split.test)
    columns["scale"], columns["squared_scale"] = scales(data, split.train)
    columns |= {name: np.concatenate(pieces) for name, pieces in parts.items()}
    if split.validation is not None and options.batch:
        window = split.test - split.validation
        columns["in_full_batch"] = window < (window.max() + 1) // options.batch * options.batch
    return Truth(columns, windows.units(data, split, options), {"intermittent": np.array([intermittent])})


def condense(prediction: Prediction, data: SeriesSet, split: Split) -> Prediction:
    if keeps_forecasts(data, split):
        return prediction
    forecast, scale = prediction.columns["forecast"], scales(data, split.train)
    parts = [row_losses(actual, forecast[rows]) for rows, actual in _actuals(data, split)]
    losses = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    steps = drawn_steps(data.horizon)
    actual = np.concatenate([block[:, steps] for _, block in _actuals(data, split)])
    rows = typical_and_worst(losses["absolute_error"], scale[0])
    sketch = {
        "by_step": step_totals(actual, forecast[:, steps], *scale).tolist(),
        "forecasts": {str(row): forecast[row, steps].tolist() for row in rows},
    }
    return Prediction(losses, {**prediction.details, "sketch": sketch})


def losses_of(truth: Truth, prediction: Columns) -> Columns:
    return row_losses(truth.columns["actual"], prediction["forecast"]) if "forecast" in prediction else prediction


def drawn_steps(horizon: int) -> Ints:
    return np.linspace(0, horizon - 1, min(horizon, _MOST_STEPS_DRAWN)).round().astype(np.int64)


def typical_and_worst(absolute: Floats, scale: Floats) -> list[int]:
    """The rows with the median and the largest scaled error; unscaled, if no row has a scale."""
    errors = absolute if np.isnan(scale).all() else absolute / scale
    ranked = np.argsort(errors, kind="stable")[: np.count_nonzero(~np.isnan(errors))]
    return [int(ranked[(len(ranked) - 1) // 2]), int(ranked[-1])]


def step_totals(actual: Floats, forecast: Floats, scale: Floats, squared_scale: Floats) -> Any:
    """[scaled absolute error, scaled squared error, count] by step, over the rows that have a scale."""
    error = np.abs(forecast - actual)
    known = ~np.isnan(error)
    error[~known] = 0
    weights = np.nan_to_num([1 / scale, 1 / squared_scale, scale / scale])
    return np.array([weights[0] @ error, weights[1] @ error**2, weights[2] @ known])


def _actuals(data: SeriesSet, split: Split) -> Iterator[tuple[slice, Floats]]:
    for rows in row_blocks(len(split.test), data.horizon, 2**18):
        yield rows, data.ahead(data.values, split.test[rows])
