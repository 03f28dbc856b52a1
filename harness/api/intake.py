"""Taking a run's datasets in one at a time, so that only the latest is in memory."""

import pickle
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from harness.api.preparing import Request, prepare
from harness.api.recording import Recorder
from harness.contract.data import Truth
from harness.engine.environment import Environment
from harness.engine.execute import count_uncached
from harness.engine.packing import Packed
from harness.engine.plan import Cell, plan
from harness.engine.shipment import Shipment
from harness.engine.workers import Workers
from harness.store import memo
from harness.store.folder import RunFolder
from harness.tasks import BUILT_IN, get_task


class Intake:
    def __init__(self, folder: RunFolder, shelf: Path, workers: Workers, cache: bool) -> None:
        self.recorders: list[Recorder] = []
        self.cells: list[Cell] = []
        self._folder, self._shelf, self._workers, self._cache = folder, shelf, workers, cache
        # A split's cells end close together, and each worker is on one split at a time.
        self._truth = lru_cache(maxsize=2 * workers.jobs + 2)(_read_truth)
        self._to_run = 0

    def add(self, request: Request, users: Mapping[str, Packed], environment: Environment) -> None:
        if self.recorders:
            self.recorders[-1].shipment.shelve()
        task, position = get_task(request.task), len(self.recorders)
        # A plug-in's code may be edited between runs, so it stays out of workers that could be kept.
        modules = (type(task).__module__, *task.preload) if request.task in BUILT_IN else ()
        self._workers.warm_up(modules, self._workers.jobs if self._needs_every_worker else 1)
        with memo.active(self._cache):
            prepared = prepare(request, users, environment)
        shipment = Shipment(prepared.workload, modules, self._shelf / str(position))
        truths, read = self._shelf / f"{position}-truths", self._truth
        starts = _write_truths(truths, prepared.truths)
        self.recorders.append(
            Recorder(prepared, shipment, position, self._folder, lambda split: read(truths, starts[split]))
        )
        cells = plan(position, prepared.workload)
        self.cells += cells
        if not self._needs_every_worker:
            self._to_run += count_uncached(cells) if self._cache else len(cells)

    @property
    def _needs_every_worker(self) -> bool:
        return self._to_run >= self._workers.jobs


def _write_truths(path: Path, truths: Sequence[Truth]) -> list[int]:
    """Where each one starts. Reading the run's own Parquet back would cost as much as scoring a small cell."""
    starts = []
    with path.open("wb") as file:
        for truth in truths:
            starts.append(file.tell())
            pickle.dump(truth, file, pickle.HIGHEST_PROTOCOL)
    return starts


def _read_truth(path: Path, start: int) -> Truth:
    with path.open("rb") as file:
        file.seek(start)
        truth: Truth = pickle.load(file)
    return truth
