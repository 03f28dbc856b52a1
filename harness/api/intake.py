"""Taking a run's datasets in one at a time, so that only the latest is in memory."""

import pickle
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from harness.api.preparing import Request, prepare
from harness.api.recording import Recorder
from harness.contract.data import Truth
from harness.contract.errors import unknown
from harness.engine.environment import Environment
from harness.engine.execute import count_uncached
from harness.engine.packing import Packed
from harness.engine.plan import Cell, plan
from harness.engine.shipment import Shipment
from harness.engine.workers import Workers
from harness.store import memo
from harness.store.folder import RunFolder
from harness.tasks import modules_of


class Intake:
    def __init__(self, folder: RunFolder, shelf: Path, workers: Workers, cache: bool) -> None:
        self.recorders: list[Recorder] = []
        self.cells: list[Cell] = []
        self._folder, self._shelf, self._workers, self._cache = folder, shelf, workers, cache
        # A split's cells end close together, and each worker is on one split at a time.
        self._truth = lru_cache(maxsize=2 * workers.jobs + 2)(_read_truth)
        self._to_run = 0
        self._named: dict[str, None] = {}
        self._rungs: dict[str, None] = {}

    def add(self, request: Request, users: Mapping[str, Packed], environment: Environment) -> None:
        if self.recorders:
            self.recorders[-1].shipment.shelve()
        modules, position = modules_of(request.task), len(self.recorders)
        self._workers.warm_up(modules, self._workers.jobs if self._needs_every_worker else 1)
        with memo.active(self._cache):
            prepared = prepare(request, users, environment)
        self._named |= dict.fromkeys(request.card.baselines or ())
        self._rungs |= dict.fromkeys(prepared.rungs)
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

    def refuse_unknown_baselines(self) -> None:
        for name in self._named:
            if name not in self._rungs:
                raise unknown("baseline", name, self._rungs)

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
