"""SES and Theta as the M4 competition defined them. docs/tasks/forecast.md says how statsforecast's differ."""

from functools import partial

import numpy as np

from harness.contract.data import Floats, Prediction
from harness.contract.task import Context
from harness.tasks.forecast import seasonal
from harness.tasks.forecast.fold import Fold
from harness.tasks.forecast.local import with_fallback

_WEIGHTS = (0.0001, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 0.9999)
_NEGLIGIBLE_EXPONENT = -100


def ses(fold: Fold, context: Context) -> Prediction:
    return with_fallback(fold, seasonal.adjusted_forecast(fold.histories, fold.horizon, seasonal.M4, _smoothed))


def theta(fold: Fold, context: Context) -> Prediction:
    model = partial(_classic_theta, horizon=fold.horizon)
    return with_fallback(fold, seasonal.adjusted_forecast(fold.histories, fold.horizon, seasonal.M4, model))


def _smoothed(values: Floats) -> Floats:
    return np.array([[_last_level(row)] for row in values])


def _last_level(values: Floats) -> float:
    """SES with its weight and first level at their least squares. The error can have several minima in the weight."""
    from scipy.optimize import minimize_scalar
    from scipy.signal import lfilter

    def fitted(weight: float) -> tuple[float, float]:
        levels = np.append(0, lfilter([weight], [1, weight - 1], values))
        # The first level enters linearly, so it has a closed form.
        decay = np.exp(np.maximum(np.arange(len(levels)) * np.log1p(-weight), _NEGLIGIBLE_EXPONENT))
        levels += decay * (decay[:-1] @ (values - levels[:-1])) / (decay[:-1] @ decay[:-1])
        errors = values - levels[:-1]
        return errors @ errors, levels[-1]

    best = int(np.argmin([fitted(weight)[0] for weight in _WEIGHTS]))
    bounds = _WEIGHTS[max(best - 1, 0)], _WEIGHTS[min(best + 1, len(_WEIGHTS) - 1)]
    return fitted(minimize_scalar(lambda weight: fitted(weight)[0], bounds=bounds, method="bounded").x)[1]


def _classic_theta(values: Floats, horizon: int) -> Floats:
    length = values.shape[1]
    time = np.arange(length + horizon) - (length - 1) / 2
    slopes = values @ time[:length] / (time[:length] @ time[:length] or 1)
    line = values.mean(axis=1, keepdims=True) + np.outer(slopes, time)
    forecast: Floats = (line[:, length:] + _smoothed(2 * values - line[:, :length])) / 2
    return np.maximum(forecast, 0)
