"""Paired bootstrap draws: every method, on every split of a dataset, sees the same weight on a unit."""

import math
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from harness.contract.data import Floats, Ints, Truth
from harness.contract.metric import Metric

DRAWS = 1000
_WEIGHTS_IN_A_CHUNK = 2**20
_FEWEST_DRAWS_IN_A_CHUNK = 8
_WEIGHTS_IN_THE_CACHE = 2**16


@dataclass(frozen=True)
class Scored:
    """A cell to resample, with the metrics that are defined on it."""

    split: int
    scorable: Any
    metrics: Sequence[Metric]


@cache
def _poisson_quantiles() -> Floats:
    """Looking 16 random bits up here is ten times as fast as NumPy's Poisson sampler."""
    cumulative = np.cumsum([math.exp(-1) / math.factorial(count) for count in range(12)])
    return np.searchsorted(cumulative, (np.arange(2**16) + 0.5) / 2**16).astype(np.float64)


def unit_weights(units: int, draws: int, chunk: int, room: Floats | None = None) -> Floats:
    """Poisson(1) counts as [units, draws], in `room` if given. They are the same in every run, which pairs runs."""
    weights, generator = np.empty(units * draws) if room is None else room[: units * draws], np.random.PCG64(chunk)
    for first in range(0, len(weights), _WEIGHTS_IN_THE_CACHE):
        block = weights[first : first + _WEIGHTS_IN_THE_CACHE]
        bits = generator.random_raw(-(-len(block) // 4)).view(np.uint16)[: len(block)]
        _poisson_quantiles().take(bits, out=block, mode="wrap")
    return weights.reshape(units, draws)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def tested_units(truths: Iterable[Truth]) -> Ints:
    """In order. Sorting is many times as fast as `np.unique`, which hashes."""
    units = np.sort(np.concatenate([truth.units for truth in truths]))
    return units.compress(np.diff(units, prepend=-1))


def bootstrap(
    truths: Mapping[int, Truth], cells: Sequence[Scored], threads: int = 1, draws: int = DRAWS
) -> list[Floats]:
    """For each cell, [metric, draw]; NaN where a draw leaves a metric undefined."""
    tested = tested_units(truths.values())
    positions = {split: np.searchsorted(tested, truth.units) for split, truth in truths.items()}
    widest = max(len(tested), *map(len, positions.values()))
    step = max(_FEWEST_DRAWS_IN_A_CHUNK, min(_WEIGHTS_IN_A_CHUNK // widest, draws // 4))
    found = [np.empty((len(cell.metrics), draws)) for cell in cells]

    # A split that is one unit (a window of one series) scores the same under any weight. Its draws are scaled by
    # its share of the weight instead, so that their mean over the splits resamples the splits.
    whole = len(truths) > 1 and all((own == own[0]).all() for own in positions.values())

    in_order = {split for split, own in positions.items() if np.array_equal(own, np.arange(len(tested)))}

    def fill(first: int, rooms: Floats) -> None:
        last = min(first + step, draws)
        counts = unit_weights(len(tested), last - first, first, rooms[0])
        with np.errstate(all="ignore"):
            for split, truth in truths.items():
                weights, share = counts.T, np.ones(1)
                if split not in in_order:
                    room = rooms[1, : len(truth.units) * (last - first)].reshape(-1, last - first)
                    weights = counts.take(positions[split], axis=0, out=room, mode="clip").T
                if whole:
                    share = weights[:, 0] / counts[[own[0] for own in positions.values()]].mean(axis=0)
                    weights = np.ones_like(weights)
                for cell, values in zip(cells, found, strict=True):
                    if cell.split == split:
                        for row, metric in zip(values, cell.metrics, strict=True):
                            row[first:last] = share * metric.compute(truth, cell.scorable, weights)

    def fill_all() -> None:
        """Fresh memory for each chunk would cost as much as its weights."""
        rooms = np.empty((2, widest * step))
        for first in chunks:
            fill(first, rooms)

    chunks = iter(range(0, draws, step))
    with _thread_pools().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        for future in [pool.submit(fill_all) for _ in range(threads)]:
            future.result()
    return [np.where(np.isfinite(values), values, np.nan) for values in found]
