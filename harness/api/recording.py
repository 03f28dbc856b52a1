"""Scoring cells as they end, and writing them into the run."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from harness.analysis.intervals import uses_bootstrap
from harness.api.preparing import Prepared
from harness.contract.chart import Chart
from harness.contract.data import Prediction
from harness.contract.task import Outcome
from harness.engine.execute import Finished
from harness.scoring.bootstrap import Scored, bootstrap
from harness.scoring.scores import Score, score
from harness.store.folder import RunFolder
from harness.store.manifest import DatasetRecord

_CELL = ["dataset", "method", "split"]


class Recorder:
    """One dataset's part of a run. Predictions go straight to disk; only their scores stay in memory."""

    def __init__(self, prepared: Prepared, position: int, folder: RunFolder) -> None:
        self._prepared, self._position, self._folder = prepared, position, folder
        self._record = prepared.record
        self._cells: dict[tuple[int, int], tuple[object, ...]] = {}
        self._scores: dict[tuple[int, int], tuple[str, list[Score]]] = {}
        for split, truth in enumerate(prepared.truths):
            folder.write_truth(position, split, truth)

    def add(self, done: Finished) -> None:
        prepared, cell = self._prepared, done.cell
        if done.status == "ok":
            try:
                scores = score(prepared.task, prepared.metrics, prepared.truths[cell.split], done.columns)
            except Exception as error:
                done = replace(done, status="error", message=f"Its prediction cannot be scored: {error}")
            else:
                self._folder.write_prediction(self._position, cell.split, cell.method, done.content)
        if done.status != "ok":
            scores = [Score(np.nan, done.message.partition("\n")[0])] * len(prepared.metrics)
        self._scores[cell.method, cell.split] = done.status, scores
        self._cells[cell.method, cell.split] = (
            *(done.status, done.message, done.cached, done.seconds, done.cpu_seconds),
            *(cell.key, json.dumps(done.details)),
        )

    def cells(self) -> pd.DataFrame:
        rows = [(*self._names(*cell), *row) for cell, row in sorted(self._cells.items())]
        columns = ["status", "message", "cached", "seconds", "cpu_seconds", "key", "details"]
        return pd.DataFrame(rows, columns=[*_CELL, *columns])

    def scores(self) -> pd.DataFrame:
        rows = [
            (*self._names(*cell), metric.name, value, status, reason)
            for cell, (status, scores) in sorted(self._scores.items())
            for metric, (value, reason) in zip(self._record.metrics, scores, strict=True)
        ]
        return pd.DataFrame(rows, columns=[*_CELL, "metric", "value", "status", "reason"])

    def draws(self, threads: int) -> list[tuple[object, ...]]:
        """Rows of dataset, method, split, metric and draws, where the intervals need them."""
        if not uses_bootstrap(self._record):
            return []
        task, truths = self._prepared.task, self._prepared.truths
        cells = {}
        for (method, split), (status, scores) in sorted(self._scores.items()):
            if status == "ok":
                pairs = zip(self._prepared.metrics, scores, strict=True)
                defined = [metric for metric, own in pairs if metric.info.lifts and not np.isnan(own.value)]
                columns = self._folder.prediction(self._position, split, method).columns
                cells[method, split] = Scored(split, task.scorable(truths[split], columns), defined)
        found = bootstrap(dict(enumerate(truths)), list(cells.values()), threads)
        return [
            (*self._names(*cell), metric.info.name, draws)
            for (cell, scored), by_metric in zip(cells.items(), found, strict=True)
            for metric, draws in zip(scored.metrics, by_metric, strict=True)
        ]

    def conclude(self, scores: pd.DataFrame) -> tuple[DatasetRecord, Sequence[Chart]]:
        """The record with the task's closing checks, and the task's charts."""
        prepared, record = self._prepared, self._record
        unfinished = {method for (method, _), (status, _) in self._scores.items() if status != "ok"}
        methods = [name for position, name in enumerate(record.method_names) if position not in unfinished]
        if not methods:
            return record, ()
        outcome = Outcome(scores, record.primary, methods, prepared.truths.__getitem__, self._prediction)
        arguments = prepared.workload.data, prepared.protocol, outcome
        checks = [*record.checks, *prepared.task.review(*arguments)]
        return record.model_copy(update={"checks": checks}), prepared.task.charts(*arguments)

    def _prediction(self, method: str, split: int) -> Prediction:
        return self._folder.prediction(self._position, split, self._record.method_names.index(method))

    def _names(self, method: int, split: int) -> tuple[str, str, int]:
        return self._record.name, self._record.methods[method].name, split
