"""Which rungs suit a dataset. The choice rests on the history before the first origin."""

from dataclasses import replace
from functools import partial

import numpy as np

from harness.contract.task import Baseline, Ladder
from harness.tasks.forecast import existing, linear, local, m4
from harness.tasks.forecast.fold import Fold
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet
from harness.tasks.forecast.windows import first_history, is_intermittent

_SMOOTH = ("naive", "seasonal_naive", "mean", "moving_average", "drift", "naive2", "ses", "theta")
_INTERMITTENT = ("zero", "naive", "seasonal_naive", "moving_average", "size_times_rate", "ses", "croston", "sba")
_LINEAR: dict[linear.Kind, str] = {
    "linear": "one linear map from the look-back to the horizon",
    "nlinear": "the linear map on differences from the last value",
    "dlinear": "linear maps on a moving-average trend and on the remainder",
}
_LONGEST_FOR_THETA = 1000
_FEWEST_WINDOWS, _WINDOWS_AN_INPUT = 200, 5


def ladder(data: SeriesSet, options: Options) -> Ladder[Fold]:
    intermittent = is_intermittent(data, options)
    usual = {*(_INTERMITTENT if intermittent else _SMOOTH), *["auto_ets"] * options.ets}
    if not intermittent and _suits_linear_maps(data, options):
        usual |= set(_LINEAR)
    if options.m4_definitions:
        usual |= {"ses_statsforecast", "theta_statsforecast"}
    rungs = [replace(rung, default=rung.name in usual) for rung in built_in(options)]
    taken = {rung.name for rung in rungs}
    columns = [
        Baseline(
            f"{name}_column" if name in taken else name,
            partial(existing.from_column, forecasts=values),
            f"the forecasts in the column {name!r}, as they are",
            cost=0.01,
        )
        for name, values in data.forecasts.items()
    ]
    return Ladder(
        [*rungs, *columns],
        floor="zero" if intermittent else "naive",
        simple="croston" if intermittent else "seasonal_naive",
        process=columns[0].name if columns else None,
        strong="auto_ets" if options.ets else "sba" if intermittent else "theta",
        given={name: existing.from_file(name, file, data, options) for name, file in options.predictions.items()},
    )


def built_in(options: Options) -> list[Baseline[Fold]]:
    def plain(name: str, model: str, description: str, shortest: int = 1) -> Baseline[Fold]:
        return Baseline(name, partial(local.plain, model=model, shortest=shortest), description, cost=0.1)

    theta = partial(local.theta, longest=None if options.m4_definitions else _LONGEST_FOR_THETA)
    smoothing = [
        plain("ses", "SimpleExponentialSmoothingOptimized", "statsforecast's simple exponential smoothing", 2),
        Baseline("theta", theta, "statsforecast's standard Theta model, seasonally adjusted", cost=3),
    ]
    if options.m4_definitions:
        smoothing = [
            *(replace(rung, name=f"{rung.name}_statsforecast") for rung in smoothing),
            Baseline("ses", m4.ses, "M4's SES: seasonally adjusted, with its first level fitted", cost=4),
            Baseline("theta", m4.theta, "M4's Theta: half a straight line and half SES, seasonally adjusted", cost=4),
        ]
    average = partial(local.moving_average, window=options.window)
    window = f"{options.window} periods" if options.window else "season (4 periods where there is none)"
    return [
        plain("zero", "ZeroModel", "no demand"),
        plain("naive", "Naive", "the last value"),
        Baseline("seasonal_naive", local.seasonal_naive, "the value one season earlier", cost=0.2),
        plain("mean", "HistoricAverage", "the mean of the history"),
        Baseline("moving_average", average, f"the mean of the last {window}", cost=0.1),
        plain("drift", "RandomWalkWithDrift", "the line through the first and last values", 2),
        Baseline("naive2", local.naive2, "the last value, seasonally adjusted as in the M4 competition", cost=0.1),
        plain("size_times_rate", "HistoricAverage", "mean non-zero size times the rate of demand, which is the mean"),
        *smoothing,
        plain("croston", "CrostonClassic", "smoothed size of a demand over the smoothed interval between demands"),
        plain("sba", "CrostonSBA", "Croston's forecast times 0.95, the Syntetos-Boylan correction"),
        *(
            Baseline(
                kind,
                partial(linear.predict, kind=kind, lookback=options.lookback),
                f"{text} (Zeng et al.), solved by ridge regression instead of gradient descent",
            )
            for kind, text in _LINEAR.items()
        ),
        Baseline("auto_ets", local.auto_ets, "statsforecast's AutoETS", cost=100),
    ]


def _suits_linear_maps(data: SeriesSet, options: Options) -> bool:
    if options.lookback:
        return True
    lengths = first_history(data, options)
    lookback = linear.usual_lookback(lengths, data.seasons, data.horizon)
    windows = int(np.maximum(lengths - lookback - data.horizon + 1, 0).sum())
    enough = windows >= max(_FEWEST_WINDOWS, _WINDOWS_AN_INPUT * lookback)
    return data.end_together and enough and lookback >= min(int(data.seasons.max()), data.horizon)
