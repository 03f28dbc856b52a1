"""Forecasts that already exist: a column of the table, or a file with one forecast for each series and period."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from harness.adapters import files
from harness.contract.data import Floats, Ints, Prediction
from harness.contract.errors import UsageError
from harness.contract.task import Context
from harness.tasks.forecast.fold import Fold
from harness.tasks.forecast.layout import series_of, times_of
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet
from harness.tasks.forecast.windows import protocol
from harness.tasks.tabular.columns import numbers


def from_column(fold: Fold, context: Context, forecasts: Floats) -> Prediction:
    """A period with no forecast takes the naive one. The check `missing_forecasts` counts those that are scored."""
    forecast = forecasts.take(fold.histories.ends[:, None] + np.arange(fold.horizon), mode="clip")
    naive = fold.histories.repeated(fold.horizon, seasonal=False)
    return Prediction({"forecast": np.where(np.isnan(forecast), naive, forecast)})


def coverage(data: SeriesSet, forecasts: Floats, origins: Ints) -> tuple[int, int]:
    """How many scored periods lack a forecast, and how many are scored."""
    scored = ~np.isnan(data.ahead(data.values, origins))
    return int((scored & np.isnan(data.ahead(forecasts, origins))).sum()), int(scored.sum())


def from_file(name: str, file: Any, data: SeriesSet, options: Options) -> Callable[[Fold, Context], Prediction]:
    table = files.load(file).table
    time_col = next((column for column, role in data.roles.items() if role == "time"), "time")
    series_cols = options.series_col or (() if len(data.names) == 1 else ("series",))
    keys = [*series_cols, time_col]
    others = [column for column in table if column not in (*keys, options.target, "cutoff")]
    candidates = [column for column in (name, "forecast") if column in others][:1] or others
    if not set(keys) <= set(table) or len(candidates) != 1:
        raise UsageError(
            f"The predictions {name!r} need the columns {', '.join(keys)} and one of forecasts, called {name!r} or "
            f"'forecast' if there are more. They have: {', '.join(table.columns)}."
        )
    series, names = series_of(table, series_cols, data.names[0])
    time, times = times_of(table[time_col])
    if isinstance(times, pd.DatetimeIndex) != isinstance(data.times, pd.DatetimeIndex):
        raise UsageError(f"The predictions {name!r} must write {time_col!r} as the data does: as dates or as numbers.")
    series = np.append(pd.Index(data.names).get_indexer(names), -1)[series]
    offsets = data.frequency.positions(times)[time] - data.first[series]
    known = (series >= 0) & (time >= 0) & (offsets >= 0) & (offsets < data.lengths[series])
    places = (data.bounds[series] + offsets)[known]
    if repeated := len(places) - len(np.unique(places)):
        raise UsageError(f"The predictions {name!r} repeat {repeated:,} periods. Give one forecast for each.")
    forecasts = np.full(len(data.values), np.nan)
    forecasts[places] = numbers(table[candidates[0]])[known]
    origins = np.concatenate([split.test for split in protocol(data, options).splits])
    missing, scored = coverage(data, forecasts, origins)
    if missing:
        raise UsageError(
            f"The predictions {name!r} lack {missing:,} of the {scored:,} periods that are scored, which begin "
            f"after {data.time_before(origins).min()}. Add them, or match --horizon and --splits to the file."
        )
    if "cutoff" in table:
        cutoff, cutoffs = times_of(table["cutoff"])
        leads = np.full(len(data.values), np.nan)
        leads[places] = (data.frequency.positions(times)[time] - data.frequency.positions(cutoffs)[cutoff])[known]
        if late := int((data.ahead(leads, origins) < np.arange(1, options.horizon + 1)).sum()):
            raise UsageError(
                f"By their cutoff, {late:,} of the predictions {name!r} were made inside the window that they are "
                f"scored in. Make each window's forecasts {options.horizon} periods ahead from one cutoff."
            )
    return partial(from_column, forecasts=forecasts)
