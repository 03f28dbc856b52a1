"""A stored run in memory: the input of every analysis and report."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.chart import Chart
from harness.contract.data import Floats
from harness.store.folder import RunFolder
from harness.store.manifest import DatasetRecord, Manifest

FAILED = ("error", "timeout", "crashed")


@dataclass(frozen=True)
class Results:
    manifest: Manifest
    cells: pd.DataFrame
    """dataset, method, split, status, message, cached, seconds, cpu_seconds, key, details (JSON text)"""
    scores: pd.DataFrame
    """dataset, method, split, metric, value, status, reason"""
    draws: pd.DataFrame
    """dataset, method, split, metric, draws; only for datasets whose intervals are bootstrapped"""
    charts: dict[str, list[Chart]]

    @classmethod
    def read(cls, folder: RunFolder) -> "Results":
        manifest = folder.manifest()
        cells, scores, draws = map(folder.table, ("cells", "scores", "draws"))
        return cls(manifest, cells, scores, draws, folder.charts())

    def values(self, dataset: DatasetRecord, metric: str) -> dict[str, Floats]:
        """Each method's score on every split that counts; NaN where it failed or is undefined."""
        if (dataset.name, metric) not in self._values:
            table = self._table(dataset, metric)[:, self.counted_splits(dataset, metric)]
            table.flags.writeable = False
            self._values[dataset.name, metric] = dict(zip(dataset.method_names, table, strict=True))
        return self._values[dataset.name, metric]

    def counted_splits(self, dataset: DatasetRecord, metric: str) -> list[int]:
        """A split where no method has a score (one class only, say) is left out for all of them alike."""
        table = self._table(dataset, metric)
        return np.flatnonzero(~np.isnan(table).all(axis=0)).tolist() or list(range(table.shape[1]))

    def score(self, dataset: DatasetRecord, method: str, metric: str, split: int | None = None) -> float:
        """On one split, or the mean. A method is never averaged over just its successes: that gives NaN."""
        if split is None:
            return float(self.values(dataset, metric)[method].mean())
        table = self._table(dataset, metric)
        return float(table[dataset.method_names.index(method), split])

    def mean_draws(self, dataset: DatasetRecord, method: str, metric: str) -> Floats | None:
        """Bootstrap draws of the mean over splits, if they were stored."""
        found = [self._draws.get((dataset.name, method, s, metric)) for s in self.counted_splits(dataset, metric)]
        return None if any(draws is None for draws in found) else np.array(found).mean(axis=0)

    def status(self, dataset: DatasetRecord, method: str) -> str:
        """The worst status over the splits."""
        statuses = set(self.cells["status"].to_numpy()[self._cell_rows[dataset.name, method]])
        return next(status for status in (*FAILED, "skipped", "ok") if status in statuses)

    def details(self, dataset: DatasetRecord, method: str) -> list[dict[str, Any]]:
        """What the method said of its fit, split by split."""
        return list(map(json.loads, self.cells["details"].to_numpy()[self._cell_rows[dataset.name, method]]))

    def cpu_seconds(self, dataset: DatasetRecord, method: str) -> float:
        """The mean for one split."""
        return float(self.cells["cpu_seconds"].to_numpy()[self._cell_rows[dataset.name, method]].mean())

    def _table(self, dataset: DatasetRecord, metric: str) -> Floats:
        position = [info.name for info in dataset.metrics].index(dataset.metric(metric).name)
        table: Floats = self._cubes[dataset.name][position]
        return table

    @cached_property
    def _values(self) -> dict[tuple[str, str], dict[str, Floats]]:
        return {}

    @cached_property
    def _cubes(self) -> dict[str, Floats]:
        """Scores as [metric, method, split]."""
        cubes = {}
        for name, rows in self.scores.groupby("dataset", sort=False):
            dataset = self.manifest.dataset(name)
            cube = np.full((len(dataset.metrics), len(dataset.methods), len(dataset.splits)), np.nan)
            metrics = pd.Index([metric.name for metric in dataset.metrics]).get_indexer(rows["metric"])
            methods = pd.Index(dataset.method_names).get_indexer(rows["method"])
            cube[metrics, methods, rows["split"]] = rows["value"]
            cubes[name] = cube
        return cubes

    @cached_property
    def _draws(self) -> dict[tuple[str, str, int, str], Floats]:
        return {(r.dataset, r.method, r.split, r.metric): r.draws for r in self.draws.itertuples()}

    @cached_property
    def _cell_rows(self) -> Any:
        return self.cells.groupby(["dataset", "method"]).indices
