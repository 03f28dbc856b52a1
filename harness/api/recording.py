"""Scoring cells as they end, and writing them into the run."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from harness.analysis.intervals import uses_bootstrap, uses_corrected_t
from harness.api.draws import Predicted, draws_of
from harness.api.preparing import Prepared
from harness.contract.chart import Chart
from harness.contract.data import Columns, Prediction, Truth
from harness.contract.digest import digest
from harness.contract.phrasing import first_line
from harness.contract.task import Outcome
from harness.engine.execute import Finished
from harness.engine.shipment import Shipment
from harness.scoring.scores import scorable_of, score
from harness.store import memo
from harness.store.folder import RunFolder
from harness.store.manifest import DatasetRecord

_CELL = ["dataset", "method", "split"]


class Recorder:
    """One dataset's part of a run. Its data, truth and predictions are on disk; only scores stay in memory."""

    def __init__(
        self, prepared: Prepared, shipment: Shipment, position: int, folder: RunFolder, truth: Callable[[int], Truth]
    ) -> None:
        """`truth` reads one of this dataset's splits back from disk."""
        self.record, self.shipment = prepared.record, shipment
        self._task, self._metrics = prepared.task, prepared.metrics
        self._protocol = replace(prepared.protocol, splits=())
        self._position, self._folder, self._truth = position, folder, truth
        code = prepared.workload.task.fingerprint
        self._scoring_key = code and digest(prepared.workload.environment, code, self.record.options)
        self._cells: dict[tuple[int, int], tuple[object, ...]] = {}
        self._values = np.full((len(self.record.methods), len(self.record.splits), len(self._metrics)), np.nan)
        self._reasons = np.full(self._values.shape, "", dtype=object)
        self._statuses = np.full(self._values.shape[:2], "", dtype=object)
        self._kept: dict[tuple[int, int], tuple[Prediction, Any]] = {}
        self.keeps = False
        """Whether to hold on to predictions and their scorables, which spares reading and sorting them again."""
        for split, own in enumerate(prepared.truths):
            folder.write_truth(position, split, own)

    def add(self, done: Finished) -> None:
        cell = done.cell
        place = cell.method, cell.split
        if done.status == "ok":
            truth = self._truth(cell.split)
            try:
                scorable = scorable_of(self._task, truth, done.columns)
                scores = score(self._task, self._metrics, truth, done.columns, scorable)
            except Exception as error:
                done = replace(done, status="error", message=f"Its prediction cannot be scored: {error}")
            else:
                self._values[place], self._reasons[place] = zip(*scores, strict=True)
                self._folder.write_prediction(self._position, cell.split, cell.method, done.content)
                if self.keeps:
                    self._kept[place] = Prediction(done.columns, done.details), scorable
        if done.status != "ok":
            self._reasons[place] = first_line(done.message)
        self._statuses[place] = done.status
        self._cells[place] = (
            *(done.status, done.message, done.cached, done.seconds, done.cpu_seconds),
            *(cell.key, json.dumps(done.details)),
        )

    def cells(self) -> pd.DataFrame:
        rows = [(*self._names(*cell), *row) for cell, row in sorted(self._cells.items())]
        columns = ["status", "message", "cached", "seconds", "cpu_seconds", "key", "details"]
        return pd.DataFrame(rows, columns=[*_CELL, *columns])

    def scores(self) -> pd.DataFrame:
        """Of the cells that have ended."""
        method, split, metric = np.nonzero(np.broadcast_to(self._statuses[..., None] != "", self._values.shape))
        columns = {
            "dataset": self.record.name,
            "method": np.array(self.record.method_names, dtype=object)[method],
            "split": split,
            "metric": np.array([info.name for info in self.record.metrics], dtype=object)[metric],
            "value": self._values[method, split, metric],
            "status": self._statuses[method, split],
            "reason": self._reasons[method, split, metric],
        }
        return pd.DataFrame(columns)

    def draws(self, threads: int, cache: bool) -> list[tuple[object, ...]]:
        """Rows of dataset, method, split, metric and draws, where the intervals need them."""
        every = uses_bootstrap(self.record)
        if not every and not (uses_corrected_t(self.record) and any(info.stratified for info in self.record.metrics)):
            return []
        truths = {split: self._truth(split) for split in range(len(self.record.splits))}
        cells = {}
        for method, split in np.argwhere(self._statuses == "ok").tolist():
            pairs = zip(self._metrics, self._values[method, split], strict=True)
            defined = [metric for metric, value in pairs if metric.info.lifts and not np.isnan(value)]
            defined = [metric for metric in defined if every or metric.info.stratified]
            name = self.record.methods[method].name
            columns = self._prediction(name, split).columns
            cells[method, split] = Predicted(split, columns, defined, partial(self._scorable, name, split, columns))
        with memo.active(cache):
            found = draws_of(truths, list(cells.values()), threads, self._scoring_key if cache else None)
        return [
            (*self._names(*cell), metric, draws)
            for cell, by_metric in zip(cells, found, strict=True)
            for metric, draws in by_metric.items()
        ]

    def conclude(self, scores: pd.DataFrame) -> tuple[DatasetRecord, Sequence[Chart]]:
        """The record with the task's closing checks, and the task's charts."""
        record = self.record
        methods = list(compress(record.method_names, (self._statuses == "ok").all(axis=1)))
        if not methods:
            return record, ()
        data, splits = self.shipment.contents()
        outcome = Outcome(scores, record.primary, methods, self._truth, self._prediction, self._scorable)
        arguments = data, replace(self._protocol, splits=splits), outcome
        checks = [*record.checks, *self._task.review(*arguments)]
        return record.model_copy(update={"checks": checks}), self._task.charts(*arguments)

    def _prediction(self, method: str, split: int) -> Prediction:
        position = self.record.method_names.index(method)
        kept = self._kept.get((position, split))
        return kept[0] if kept else self._folder.prediction(self._position, split, position)

    def _scorable(self, method: str, split: int, columns: Columns | None = None) -> Any:
        if kept := self._kept.get((self.record.method_names.index(method), split)):
            return kept[1]
        return self._task.scorable(self._truth(split), columns or self._prediction(method, split).columns)

    def _names(self, method: int, split: int) -> tuple[str, str, int]:
        return self.record.name, self.record.methods[method].name, split
