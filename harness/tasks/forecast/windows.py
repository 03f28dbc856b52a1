"""Forecast origins.

A split has one row for each series and origin. `Split.test` holds each row's origin, which is the place of its
first forecast. `Split.train` holds the place up to which models may be fitted: the same, unless origins slide.
"""

import numpy as np

from harness.contract.data import Ints, Protocol, Split
from harness.contract.errors import UsageError
from harness.contract.phrasing import counted
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet

_MANY_SERIES = 10
_WINDOWS_FOR_MANY, _WINDOWS_FOR_A_WEEK, _WINDOWS_FOR_FEW = 3, 7, 20
_MOST_HELD_OUT = 0.4
# A mean interval of 1.32 periods between demands, the cut-off of Syntetos, Boylan and Croston.
_INTERMITTENT_ZEROS = 1 - 1 / 1.32


def protocol(data: SeriesSet, options: Options) -> Protocol:
    if options.borders:
        return _sliding(data, options.borders)
    splits = []
    for back in reversed(range(window_count(data, options))):
        origins = _origins(data, options, back)
        origins = origins[origins - data.bounds[:-1] >= options.min_history]
        origins = origins[~np.isnan(data.ahead(data.values, origins)).all(axis=1)]
        if len(origins):
            splits.append(Split(origins, origins))
    end = "the end of the data" if data.end_together else "the end of each series"
    text = f"One origin, a horizon before {end}."
    if len(splits) > 1:
        apart = f"{options.step} periods" if options.step else "a horizon"
        text = f"{len(splits)} rolling origins, {apart} apart; the last window reaches {end}."
    unit = "windows" if resamples_windows(data, options) else "series"
    text += f" Every fit sees only the values before its origin. Intervals resample {unit}."
    return Protocol(splits, "rolling" if len(splits) > 1 else "holdout", text)


def window_count(data: SeriesSet, options: Options) -> int:
    steps = options.step or data.horizons
    spare = data.lengths - data.horizons - options.min_history
    most = int((spare // steps).max()) + 1
    wanted = options.splits or 1
    if most < wanted:
        needed = options.min_history + data.horizon + (wanted - 1) * int(np.max(steps))
        raise UsageError(
            f"{counted(wanted, 'window')} of {data.horizon} periods and {options.min_history} of history "
            f"need {needed:,} periods, and the longest series has {data.lengths.max():,}. "
            f"Lower --horizon{' or --splits' * (wanted > 1)}."
        )
    if options.splits:
        return options.splits
    fitting = int(np.median((_MOST_HELD_OUT * data.lengths - data.horizons) // steps)) + 1
    # Resampling series cannot show what they all share, such as the weekday on which the data happens to end.
    for_a_week = min(-(-data.frequency.in_a_week // int(np.min(steps))), _WINDOWS_FOR_A_WEEK)
    usual = max(_WINDOWS_FOR_MANY, for_a_week) if len(data.names) >= _MANY_SERIES else _WINDOWS_FOR_FEW
    return max(1, min(fitting, most, usual))


def first_history(data: SeriesSet, options: Options) -> Ints:
    """How many periods of each series lie before every origin. The ladder is chosen from these alone."""
    if options.borders:
        return np.minimum(options.borders[0], data.lengths)
    origins = _origins(data, options, window_count(data, options) - 1)
    return np.asarray(np.maximum(origins - data.bounds[:-1], 0))


def intermittent_share(data: SeriesSet, options: Options) -> float:
    """The share of series whose history is often 0."""
    starts, lengths = data.bounds[:-1], first_history(data, options)
    zeros = np.flatnonzero(data.filled == 0)
    counts = np.searchsorted(zeros, starts + lengths) - np.searchsorted(zeros, starts)
    return float(np.mean((counts >= _INTERMITTENT_ZEROS * lengths)[lengths > 0]))


def is_intermittent(data: SeriesSet, options: Options) -> bool:
    return intermittent_share(data, options) >= 0.5 if options.demand == "auto" else options.demand == "intermittent"


def slides(split: Split) -> bool:
    return split.validation is not None


def resamples_windows(data: SeriesSet, options: Options) -> bool:
    """A handful of series cannot carry an interval, so blocks of time do where there are more of them."""
    blocks = -(-window_count(data, options) // _windows_in_a_block(data, options))
    return len(data.names) < min(_MANY_SERIES, blocks)


def units(data: SeriesSet, split: Split, options: Options) -> Ints:
    series = data.series_at(split.test)
    if split.validation is not None:
        window = split.test - split.validation
        count = int(window.max()) + 1
        return window * max(1, count // data.horizon) // count
    if not resamples_windows(data, options):
        return series
    back = (data.bounds[1:] - data.horizons - split.test[0])[series[0]] // (options.step or data.horizons[series[0]])
    return np.full(len(series), back // _windows_in_a_block(data, options))


def _windows_in_a_block(data: SeriesSet, options: Options) -> int:
    """Windows that overlap share their errors, so they are resampled together."""
    return -(-data.horizon // (options.step or data.horizon))


def _origins(data: SeriesSet, options: Options, back: int) -> Ints:
    return data.bounds[1:] - data.horizons - back * (options.step or data.horizons)


def _sliding(data: SeriesSet, borders: tuple[int, int, int]) -> Protocol:
    training, validation, test = borders
    if not 0 < training <= validation <= test - data.horizon or test > data.lengths.min():
        raise UsageError(
            f"`borders` {list(borders)} must rise, leave a horizon ({data.horizon}) for the test part, "
            f"and lie within the shortest series ({data.lengths.min():,})."
        )
    # Rows are in order of time, so that no method is shown a value before it has forecast it.
    offsets = np.arange(validation, test - data.horizon + 1)
    starts = np.tile(data.bounds[:-1], len(offsets))
    origins = starts + offsets.repeat(len(data.names))
    scored = np.searchsorted(known := np.flatnonzero(~np.isnan(data.values)), origins + data.horizon)
    kept = scored > np.searchsorted(known, origins)
    text = (
        f"The first {training:,} periods train and the next {validation - training:,} validate. Each of "
        f"{len(offsets):,} windows in the {test - validation:,} that follow is forecast from the values before it. "
        "Intervals resample blocks of time at least a horizon long."
    )
    return Protocol([Split(starts[kept] + training, origins[kept], starts[kept] + validation)], "rolling", text)
