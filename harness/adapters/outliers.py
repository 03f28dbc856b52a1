"""Anomaly benchmarks: the ODDS and ADBench collections, and a synthetic one. Their files hold arrays alone."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Protocol, Source, Split
from harness.contract.errors import UsageError

_ADBENCH_SEEDS = (1, 2, 3)
_ADBENCH_ROWS = (1_000, 10_000)


def odds(file: Path) -> Source:
    from scipy.io import loadmat

    return _source(loadmat(file, variable_names=("X", "y")))


def adbench(file: Path, published_splits: bool = True) -> Source:
    """The published splits draw a small table's rows with replacement, so copies fall on both sides."""
    try:
        with np.load(file, allow_pickle=False) as arrays:
            source = _source(arrays)
    except ValueError as error:
        raise UsageError(f"{Path(file).name} must hold the plain arrays X and y: {error}") from None
    if not published_splits:
        return source
    from sklearn.model_selection import train_test_split

    labels = source.table["anomaly"].to_numpy()
    rows = len(labels)
    size = int(np.clip(rows, *_ADBENCH_ROWS))
    splits = []
    for seed in _ADBENCH_SEEDS:
        generator = np.random.RandomState(seed)
        drawn = np.arange(rows) if size == rows else generator.choice(rows, size, replace=size > rows)
        splits.append(Split(*train_test_split(drawn, test_size=0.3, stratify=labels[drawn], random_state=generator)))
    how = "" if size == rows else f" of {size:,} rows drawn {'with' if size > rows else 'without'} replacement"
    protocol = Protocol(splits, "repeated", f"ADBench's 3 stratified 70/30 splits{how}.")
    return Source(source.table, {"protocol": protocol}, source.task, source.options)


def sensors(rows: int = 1500, seed: int = 0) -> Source:
    """A pump's readings. Half of its faults are spikes; the rest are usual values that do not fit together."""
    generator = np.random.default_rng(seed)
    load = generator.uniform(-1.7, 1.7, rows)
    readings = load[:, None] * [1, 1, 1, 0] + generator.normal(size=(rows, 4)) * [0.3, 0.3, 0.3, 1]
    kind = generator.choice(3, rows, p=[0.96, 0.02, 0.02])
    readings[kind == 1, 3] += generator.uniform(2.5, 6, (kind == 1).sum())
    readings[kind == 2, 1] *= -1
    scaled = np.round(readings * [8, 0.6, 5, 0.4] + [60, 4, 40, 2], 2)
    table = pd.DataFrame(scaled, columns=["temperature", "pressure", "flow", "vibration"])
    return Source(table.assign(fault=(kind > 0).astype(int)), task="anomaly", options={"target": "fault"})


def _source(arrays: Any) -> Source:
    table = pd.DataFrame(np.asarray(arrays["X"], dtype=float)).rename(columns=lambda position: f"x{position + 1}")
    table["anomaly"] = np.ravel(arrays["y"]).astype(np.int64)
    return Source(table, task="anomaly", options={"target": "anomaly", "positive": 1})
