"""A dataset on its way to the workers. Shelved on disk, it lets a suite be larger than memory."""

import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from harness.contract.data import Split
from harness.contract.errors import UsageError
from harness.contract.task import Context
from harness.engine.plan import Cell, Workload
from harness.engine.worker import Job


class Shipment:
    def __init__(self, workload: Workload, modules: Sequence[str], path: Path) -> None:
        """`modules` are those that a worker should import before its first cell."""
        self.task, self.methods, self.size, self.modules = workload.task, workload.methods, workload.size, modules
        self._seed, self._path = workload.seed, path
        self._held: tuple[Any, Sequence[Split]] | None = workload.data, workload.splits
        self._written = False

    def file(self) -> Path:
        """What a worker needs before it can run any of this dataset's cells."""
        if self._held and not self._written:
            try:
                with self._path.open("wb") as file:
                    cloudpickle.dump((self.task.content, *self._held), file, pickle.HIGHEST_PROTOCOL)
            except OSError as error:
                raise UsageError(f"Cannot write {self._path} ({error.strerror}). Choose another --out.") from None
            self._written = True
        return self._path

    def shelve(self) -> None:
        self.file()
        self._held = None

    def contents(self) -> tuple[Any, Sequence[Split]]:
        """The data and its splits."""
        if self._held:
            return self._held
        with self._path.open("rb") as file:
            _, data, splits = pickle.load(file)
        return data, splits

    def edited(self, cell: Cell) -> bool:
        """Whether the cell's code has changed on disk since its key was made."""
        return self.task.edited() or self.methods[cell.method].packed.edited()

    def job(self, cell: Cell, threads: int) -> Job:
        method = self.methods[cell.method]
        return Job(cell.split, method.packed.content, method.native, Context(self._seed, threads))
