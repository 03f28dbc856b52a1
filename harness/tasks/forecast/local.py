"""Baselines that forecast each series from its own history.

statsforecast's models are called on arrays, which spares the data frames that its own driver builds.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.contract.data import Flags, Floats, Prediction
from harness.contract.task import Context
from harness.tasks.forecast import seasonal
from harness.tasks.forecast.fold import Fold

_WINDOW_WITHOUT_A_SEASON = 4
_SHORTEST_FOR_THETA, _SHORTEST_FOR_ETS = 4, 7


def _library(name: str, **settings: Any) -> Any:
    from statsforecast import models

    return getattr(models, name)(**settings)


def with_fallback(fold: Fold, forecast: Floats, summary: str = "") -> Prediction:
    """Rows that a model could not forecast take the naive forecast, and are counted."""
    failed = ~np.isfinite(forecast).all(axis=1)
    if count := int(failed.sum()):
        forecast[failed] = fold.histories.select(failed).repeated(fold.horizon, seasonal=False)
        summary = f"{summary} {count:,} of {len(forecast):,} histories do not suit it, and took the naive forecast."
    return Prediction({"forecast": forecast}, {"fallbacks": count} | ({"summary": summary.strip()} if summary else {}))


def _each(fold: Fold, model_for: Callable[[int], Any], long_enough: Flags | bool = True) -> Prediction:
    """`model_for` builds the model for a season."""
    horizon, histories, seasons = fold.horizon, fold.arrays, fold.histories.seasons
    forecast = np.full((len(histories), horizon), np.nan)
    for season in np.unique(seasons).tolist():
        run = model_for(season).forecast
        for row in np.flatnonzero((seasons == season) & long_enough).tolist():
            forecast[row] = run(histories[row], horizon)["mean"]
    return with_fallback(fold, forecast)


def plain(fold: Fold, context: Context, model: str, shortest: int = 1) -> Prediction:
    return _each(fold, lambda _: _library(model), fold.histories.lengths >= shortest)


def seasonal_naive(fold: Fold, context: Context) -> Prediction:
    whole_season = fold.histories.lengths >= fold.histories.seasons
    return _each(fold, lambda season: _library("SeasonalNaive", season_length=season), whole_season)


def moving_average(fold: Fold, context: Context, window: int | None) -> Prediction:
    def model_for(season: int) -> Any:
        return _library("WindowAverage", window_size=window or (season if season > 1 else _WINDOW_WITHOUT_A_SEASON))

    return _each(fold, model_for)


def naive2(fold: Fold, context: Context) -> Prediction:
    return with_fallback(fold, seasonal.naive2(fold.histories, fold.horizon))


def theta(fold: Fold, context: Context, longest: int | None) -> Prediction:
    """Equal to `Theta(season_length)`, whose test and adjustment are done here for all series at once.

    Its fit takes time in the square of the length, so it reads only the `longest` latest adjusted values.
    """
    from statsforecast.theta import auto_theta, forecast_theta

    def forecast(values: Floats) -> Floats:
        if values.shape[1] < _SHORTEST_FOR_THETA:
            return np.full((len(values), 1), np.nan)
        # `nmse` only sets how many steps of a diagnostic are worked out at each trial.
        fits = (auto_theta(row[-(longest or 0) :], m=1, model="STM", nmse=1) for row in values)
        return np.array([forecast_theta(fit, fold.horizon)["mean"] for fit in fits])

    adjusted = seasonal.adjusted_forecast(fold.histories, fold.horizon, seasonal.STATSFORECAST, forecast)
    cut = np.count_nonzero(fold.histories.lengths > longest) if longest else 0
    return with_fallback(
        fold, adjusted, f"Fitted on the last {longest} periods of {cut:,} longer histories." * bool(cut)
    )


def auto_ets(fold: Fold, context: Context) -> Prediction:
    long_enough = fold.histories.lengths >= _SHORTEST_FOR_ETS
    return _each(fold, lambda season: _library("AutoETS", season_length=season), long_enough)
