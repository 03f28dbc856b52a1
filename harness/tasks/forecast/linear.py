"""The one-layer maps of Zeng et al. (2023), solved by ridge regression rather than by gradient descent.

One map from the last `lookback` values to the horizon serves every series, each on its own standardised scale.
The three differ by a linear change of inputs, so they share one pass over the training windows.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from harness.contract.data import Floats, Ints, Prediction
from harness.contract.errors import Skip
from harness.contract.task import Context
from harness.tasks.forecast.fold import Fold, Histories, row_blocks
from harness.tasks.forecast.local import with_fallback

Kind = Literal["linear", "nlinear", "dlinear"]

_PENALTIES = np.logspace(-6, 1, 15)
_TREND_WINDOW = 25
_VALIDATION_SHARE = 0.2
_LONGEST_LOOKBACK = 720
_MOST_WINDOWS = 200_000
_VALUES_IN_A_PRODUCT = 2**20


@dataclass(frozen=True)
class _Moments:
    """Sums over windows, whose inputs end with a constant 1."""

    inputs: Floats
    cross: Floats
    count: int

    def __add__(self, other: "_Moments") -> "_Moments":
        return _Moments(self.inputs + other.inputs, self.cross + other.cross, self.count + other.count)


@dataclass(frozen=True)
class _Problem:
    training: _Moments
    validation: _Moments
    means: Floats
    spreads: Floats
    """For each row of the fold."""


def usual_lookback(lengths: Ints, seasons: Ints, horizon: int) -> int:
    """Two seasons or two horizons, as far as that leaves windows to learn from."""
    wanted = 2 * max(int(seasons.max()), horizon, 4)
    return max(1, min(wanted, (int(np.median(lengths)) - horizon) // 2, _LONGEST_LOOKBACK))


def predict(fold: Fold, context: Context, kind: Kind, lookback: int | None) -> Prediction:
    histories = fold.histories
    lookback = lookback or usual_lookback(fold.split.train - histories.starts, histories.seasons, fold.horizon)
    if ("linear", lookback) not in fold.shared:
        fold.shared["linear", lookback] = _problem(fold, lookback, context.seed)
    problem: _Problem = fold.shared["linear", lookback]
    features, anchor = _design(kind, lookback)
    penalty = _best_penalty(problem, features, anchor)
    # A validation part that the protocol sets aside stays out of the fit.
    fitted = problem.training if fold.split.validation is not None else problem.training + problem.validation
    basis, strengths, projected = _diagonalised(fitted, features, anchor)
    weights = basis @ (projected / (strengths + penalty)[:, None]) + anchor[:, None]

    forecast = np.full((len(histories.ends), fold.horizon), np.nan)
    recent, usable = sliding_window_view(histories.values, lookback), np.flatnonzero(histories.lengths >= lookback)
    for block in row_blocks(len(usable), lookback + fold.horizon, _VALUES_IN_A_PRODUCT):
        rows = usable[block]
        means, spreads = problem.means[rows, None], problem.spreads[rows, None]
        forecast[rows] = (
            (recent[histories.ends[rows] - lookback] - means) @ weights[:-1] + spreads * weights[-1] + means
        )
    summary = f"Least squares on {fitted.count:,} windows; look-back {lookback}, ridge penalty {penalty:.2g}."
    return with_fallback(fold, forecast, summary)


def _design(kind: Kind, lookback: int) -> tuple[Floats, Floats]:
    """The map's features, and what is added to its output, as linear functions of the inputs."""
    features, anchor = np.eye(lookback + 1), np.zeros(lookback + 1)
    if kind == "nlinear":
        anchor[-2] = 1
        features[-2, :-1] -= 1
    if kind == "dlinear":
        trend, steps = np.zeros((lookback + 1, lookback)), np.arange(lookback)
        for offset in range(-(_TREND_WINDOW // 2), _TREND_WINDOW // 2 + 1):
            trend[np.clip(steps + offset, 0, lookback - 1), steps] += 1 / _TREND_WINDOW
        features[:, :-1] -= trend
        features = np.hstack([trend, features])
    return features, anchor


def _diagonalised(moments: _Moments, features: Floats, anchor: Floats) -> tuple[Floats, Floats, Floats]:
    """The weights under a penalty are `basis @ (projected / (strengths + penalty))`."""
    strengths, vectors = np.linalg.eigh(features.T @ moments.inputs @ features / moments.count)
    basis = features @ vectors
    return basis, np.maximum(strengths, 0), basis.T @ _beyond(moments, anchor) / moments.count


def _beyond(moments: _Moments, anchor: Floats) -> Floats:
    return np.asarray(moments.cross - (moments.inputs @ anchor)[:, None])


def _best_penalty(problem: _Problem, features: Floats, anchor: Floats) -> float:
    """The least squared error on the validation windows, which needs only their moments."""
    basis, strengths, projected = _diagonalised(problem.training, features, anchor)
    quadratic = (basis.T @ problem.validation.inputs @ basis) * (projected @ projected.T)
    agreement = (basis.T @ _beyond(problem.validation, anchor) * projected).sum(axis=1)
    shrunk = 1 / (strengths + _PENALTIES[:, None])
    return float(_PENALTIES[((shrunk @ quadratic - 2 * agreement) * shrunk).sum(axis=1).argmin()])


def _problem(fold: Fold, lookback: int, seed: int) -> _Problem:
    histories, split, width = fold.histories, fold.split, lookback + fold.horizon
    starts, rows, series = np.unique(histories.starts, return_index=True, return_inverse=True)
    own = Histories(histories.values, starts, split.train[rows], histories.seasons[rows])
    # The map is shared, so it may learn from no series beyond the earliest origin of any.
    ends = (split.test - (fold.periods - fold.periods.min()))[rows]
    means, spreads = _standards(replace(own, ends=np.clip(ends, starts + 1, own.ends)))
    counts = np.maximum(ends - starts - width + 1, 0)
    if split.validation is None:
        early = counts - np.ceil(_VALIDATION_SHARE * counts).astype(np.int64)
        late = early
    else:
        early = np.clip(split.train[rows] - starts - width + 1, 0, counts)
        late = np.clip(split.train[rows] - starts - lookback, 0, counts)
    if not early.any():
        raise Skip(f"too little history before the first origin for windows of {lookback} + {fold.horizon} periods")

    def moments(firsts: Ints, sizes: Ints) -> _Moments:
        total, bounds = int(sizes.sum()), np.cumsum(sizes)
        chosen = np.arange(min(total, _MOST_WINDOWS))
        if total > _MOST_WINDOWS:
            chosen = np.sort(np.random.default_rng(seed).choice(total, _MOST_WINDOWS, replace=False))
        owners = np.searchsorted(bounds, chosen, side="right")
        places = (firsts + sizes - bounds)[owners] + chosen
        return _sum_windows(
            sliding_window_view(histories.values, width), places, means[owners], spreads[owners], lookback
        )

    return _Problem(moments(starts, early), moments(starts + late, counts - late), *_standards(own)[:, series])


def _standards(histories: Histories) -> Floats:
    """Each history's mean, and its standard deviation (1 for a constant)."""
    found = np.empty((2, len(histories.ends)))
    for rows, _, values in histories.blocks():
        found[:, rows] = values.mean(axis=1), np.where(np.ptp(values, axis=1) > 0, values.std(axis=1), 1)
    return found


def _sum_windows(windows: Floats, places: Ints, means: Floats, spreads: Floats, lookback: int) -> _Moments:
    width = windows.shape[1]
    inputs, cross = np.zeros((lookback + 1, lookback + 1)), np.zeros((lookback + 1, width - lookback))
    for block in row_blocks(len(places), width, _VALUES_IN_A_PRODUCT):
        scaled = windows[places[block]]
        scaled -= means[block, None]
        scaled /= spreads[block, None]
        given = np.column_stack([scaled[:, :lookback], np.ones(len(scaled))])
        inputs += given.T @ given
        cross += given.T @ scaled[:, lookback:]
    return _Moments(inputs, cross, len(places))
