"""Paired bootstrap draws: every method, on every split of a dataset, sees the same weight on a unit."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from harness.contract.data import Floats, Truth
from harness.contract.metric import Metric

DRAWS = 1000
_WEIGHTS_IN_A_CHUNK = 2**20
_FEWEST_DRAWS_IN_A_CHUNK = 8


@dataclass(frozen=True)
class Scored:
    """A cell to resample, with the metrics that are defined on it."""

    split: int
    scorable: Any
    metrics: Sequence[Metric]


@cache
def _poisson_quantiles() -> NDArray[np.uint8]:
    """Looking 16 random bits up here is ten times as fast as NumPy's Poisson sampler."""
    cumulative = np.cumsum([math.exp(-1) / math.factorial(count) for count in range(12)])
    return np.searchsorted(cumulative, (np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)


def unit_weights(units: int, draws: int, chunk: int) -> NDArray[np.uint8]:
    """Poisson(1) counts as [units, draws]. They are the same in every run, so that runs can be paired."""
    size = units * draws
    bits = np.random.PCG64(chunk).random_raw(-(-size // 4)).view(np.uint16)[:size]
    return _poisson_quantiles().take(bits).reshape(units, draws)


def bootstrap(
    truths: Mapping[int, Truth], cells: Sequence[Scored], threads: int = 1, draws: int = DRAWS
) -> list[Floats]:
    """For each cell, [metric, draw]; NaN where a draw leaves a metric undefined."""
    tested = np.unique(np.concatenate([truth.units for truth in truths.values()]))
    positions = {split: np.searchsorted(tested, truth.units) for split, truth in truths.items()}
    widest = max(len(tested), *map(len, positions.values()))
    step = max(_FEWEST_DRAWS_IN_A_CHUNK, min(_WEIGHTS_IN_A_CHUNK // widest, draws // 4))
    found = [np.empty((len(cell.metrics), draws)) for cell in cells]

    # A split that is one unit (a window of one series) scores the same under any weight. Its draws are scaled by
    # its share of the weight instead, so that their mean over the splits resamples the splits.
    whole = len(truths) > 1 and all((own == own[0]).all() for own in positions.values())

    def fill(first: int) -> None:
        last = min(first + step, draws)
        counts = unit_weights(len(tested), last - first, first)
        with np.errstate(all="ignore"):
            for split, truth in truths.items():
                weights, share = counts.take(positions[split], axis=0).astype(np.float64).T, 1.0
                if whole:
                    share = weights[:, 0] / counts[[own[0] for own in positions.values()]].mean(axis=0)
                    weights = np.ones_like(weights)
                for cell, values in zip(cells, found, strict=True):
                    if cell.split == split:
                        for row, metric in zip(values, cell.metrics, strict=True):
                            row[first:last] = share * metric.compute(truth, cell.scorable, weights)

    with ThreadpoolController().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        list(pool.map(fill, range(0, draws, step)))
    return [np.where(np.isfinite(values), values, np.nan) for values in found]
