"""From datasets and methods to cells, in the order that they should run."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from harness.contract.data import Split
from harness.contract.digest import digest
from harness.engine.packing import Packed

EXPENSIVE = 10.0


@dataclass(frozen=True)
class Method:
    name: str
    packed: Packed
    native: bool
    """Called with the fold as it is; otherwise it goes through the task's `predict`."""
    cost: float


@dataclass(frozen=True, eq=False)
class Workload:
    """One dataset's share of a run."""

    task: Packed
    data: Any
    splits: Sequence[Split]
    methods: Sequence[Method]
    size: int
    seed: int
    environment: str

    @cached_property
    def split_digests(self) -> list[str]:
        return [digest(split) for split in self.splits]

    @cached_property
    def digest(self) -> str:
        return digest(self.environment, self.task.fingerprint, self.data, self.seed)

    def shipment(self) -> bytes:
        """What a worker needs before it can run any of these cells."""
        import cloudpickle

        return bytes(cloudpickle.dumps((self.task.content, self.data, self.splits), pickle.HIGHEST_PROTOCOL))


@dataclass(frozen=True, slots=True)
class Cell:
    """Positions in the run's datasets, in that dataset's splits, and in its methods."""

    dataset: int
    split: int
    method: int
    key: str | None
    cost: float
    expensive: bool


def plan(workloads: Sequence[Workload]) -> list[Cell]:
    cells = []
    for dataset, workload in enumerate(workloads):
        for split, split_digest in enumerate(workload.split_digests):
            for position, method in enumerate(workload.methods):
                fingerprint = workload.task.fingerprint and method.packed.fingerprint
                key = fingerprint and digest(workload.digest, split_digest, fingerprint)
                cells.append(Cell(dataset, split, position, key, method.cost * workload.size, method.cost >= EXPENSIVE))
    return cells


def batches(cells: Sequence[Cell], workloads: Sequence[Workload], slots: int) -> list[list[Cell]]:
    """Cheap cells first, then the expensive ones; within each, the longest first.

    A batch stays on one worker, so that a split's cheap cells share their preprocessing. With too few splits
    to keep every worker busy, each cell is a batch.
    """
    cheap = [cell for cell in cells if not cell.expensive]
    grouped = [list(group) for _, group in groupby(cheap, lambda cell: (cell.dataset, cell.split))]
    if len(grouped) < 2 * slots:
        grouped = [[cell] for cell in sorted(cheap, key=lambda cell: -cell.cost)]
    grouped.sort(key=lambda batch: (-workloads[batch[0].dataset].size, batch[0].dataset))
    expensive = sorted((cell for cell in cells if cell.expensive), key=lambda cell: -cell.cost)
    return grouped + [[cell] for cell in expensive]
