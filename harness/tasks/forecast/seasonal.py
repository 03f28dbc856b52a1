"""Classical seasonal adjustment of the series that pass an autocorrelation test, many at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import fft

from harness.contract.data import Flags, Floats
from harness.tasks.forecast.fold import Histories

_SMALLEST_FACTOR = 0.01


@dataclass(frozen=True)
class Rule:
    """Which series count as seasonal."""

    shortest_season: int
    seasons_needed: int
    critical_value: float


M4 = Rule(2, 3, 1.645)
STATSFORECAST = Rule(4, 2, 1.6448536269514722)


def adjusted_forecast(histories: Histories, horizon: int, rule: Rule, model: Callable[[Floats], Floats]) -> Floats:
    """Take the season out, forecast [rows, length] with `model`, and put the season back."""
    forecast = np.empty((len(histories.ends), horizon))
    for rows, season, values in histories.blocks():
        length = values.shape[1]
        if season < rule.shortest_season or length < rule.seasons_needed * season:
            forecast[rows] = model(values)
            continue
        seasonal = _is_seasonal(values, season, rule.critical_value)
        factors, shifts = np.ones((len(rows), season)), np.zeros((len(rows), season))
        factors[seasonal], shifts[seasonal] = _decompose(values[seasonal], season)
        past, future = np.arange(length) % season, np.arange(length, length + horizon) % season
        plain = model((values - shifts.take(past, axis=1)) / factors.take(past, axis=1))
        forecast[rows] = plain * factors[:, future] + shifts[:, future]
    return forecast


def naive2(histories: Histories, horizon: int) -> Floats:
    return adjusted_forecast(histories, horizon, M4, lambda values: values[:, -1:])


def _is_seasonal(values: Floats, season: int, critical_value: float) -> Flags:
    length = values.shape[1]
    centred = values - values.mean(axis=1, keepdims=True)
    size = fft.next_fast_len(length + season, real=True)
    spectrum = fft.rfft(centred, size)
    lagged = fft.irfft(spectrum * spectrum.conj(), size)[:, : season + 1].T
    with np.errstate(all="ignore"):
        correlations = lagged[1:] / lagged[0]
    limit = critical_value * np.sqrt((1 + 2 * (correlations[:-1] ** 2).sum(axis=0)) / length)
    return np.asarray(np.abs(correlations[-1]) > limit)


def _decompose(values: Floats, season: int) -> tuple[Floats, Floats]:
    """A factor and a shift for each phase: multiplicative where the values allow it, and otherwise additive."""
    sums = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
    trend = (sums[:, season:] - sums[:, :-season]) / season
    if season % 2 == 0:
        trend = (trend[:, 1:] + trend[:, :-1]) / 2
    inner = values[:, season // 2 :][:, : trend.shape[1]]
    with np.errstate(all="ignore"):
        factors = _phase_means(inner / trend, season)
        factors /= factors.mean(axis=1, keepdims=True)
    additive = ~((values.min(axis=1) > 0) & (factors.min(axis=1) >= _SMALLEST_FACTOR))
    shifts = np.zeros_like(factors)
    factors[additive], shifts[additive] = 1, _phase_means(inner[additive] - trend[additive], season)
    return factors, shifts - shifts.mean(axis=1, keepdims=True)


def _phase_means(detrended: Floats, season: int) -> Floats:
    """The first column is half a season into the series, where the centred average begins."""
    rows, length = detrended.shape
    padded = np.pad(detrended, ((0, 0), (0, -length % season)))
    totals = padded.reshape(rows, padded.shape[1] // season, season).sum(axis=1)
    means: Floats = totals / np.bincount(np.arange(length) % season)
    return np.roll(means, season // 2, axis=1)
