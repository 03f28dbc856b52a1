"""Errors of each row, which are all that the metrics need, and the scales that make them comparable."""

import numpy as np

from harness.contract.data import Columns, Floats, Ints
from harness.tasks.forecast.fold import histories_of, row_blocks
from harness.tasks.forecast.series import SeriesSet

# A scale this small, relative to the values, is rounding in a series that repeats exactly.
_ROUNDING = 1e-12
_NAMES = ("error", "absolute_error", "squared_error", "smape", "mape")


def row_losses(actual: Floats, forecast: Floats) -> Columns:
    """The errors are sums over a row's known periods, and the percentages means.

    sMAPE counts a period as 0 where the actual and the forecast are both 0. MAPE leaves out actuals of 0.
    """
    found = np.empty((len(_NAMES), len(actual)))
    for rows in row_blocks(*actual.shape):
        truth, guess = actual[rows], forecast[rows]
        periods = np.full(len(truth), truth.shape[1])
        if (unknown := np.isnan(truth)).any():
            truth, guess, periods = np.where(unknown, 0, truth), np.where(unknown, 0, guess), (~unknown).sum(axis=1)
        error, size = guess - truth, np.abs(truth)
        absolute, both, positive = np.abs(error), size + np.abs(guess), size > 0
        both[both == 0], size[~positive] = np.inf, np.inf
        with np.errstate(all="ignore"):
            found[:, rows] = (
                row_sums(error),
                row_sums(absolute),
                np.einsum("ij,ij->i", error, error),
                200 * row_sums(absolute / both) / periods,
                100 * row_sums(absolute / size) / row_sums(positive.astype(float)),
            )
    return dict(zip(_NAMES, found, strict=True))


def row_sums(matrix: Floats) -> Floats:
    """Several times as fast as `sum(axis=1)` on short rows."""
    return np.asarray(np.einsum("ij->i", matrix))


def scales(data: SeriesSet, ends: Ints) -> tuple[Floats, Floats]:
    """The mean absolute and mean squared change over one season, in the history before each of `ends`.

    A history of one season or less takes changes over one period. Changes that touch a gap are left out.
    The scale is NaN where nothing changes.
    """
    distinct, which = np.unique(ends, return_inverse=True)
    absolute, squared = np.empty(len(distinct)), np.empty(len(distinct))
    for rows, season, values in histories_of(data, data.values, distinct).blocks():
        lag = season if values.shape[1] > season else 1
        changes = np.abs(values[:, lag:] - values[:, :-lag])
        counts = np.full(len(rows), changes.shape[1])
        if (unknown := np.isnan(changes)).any():
            changes[unknown], counts = 0, (~unknown).sum(axis=1)
        with np.errstate(all="ignore"):
            mean = row_sums(changes) / counts
            varies = mean > _ROUNDING * np.fmax.reduce(np.abs(values), axis=1)
            absolute[rows] = np.where(varies, mean, np.nan)
            squared[rows] = np.where(varies, np.einsum("ij,ij->i", changes, changes) / counts, np.nan)
    return absolute[which], squared[which]
