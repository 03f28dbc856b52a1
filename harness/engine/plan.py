"""From datasets and methods to cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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


@dataclass(frozen=True, slots=True)
class Cell:
    """Positions in the run's datasets, in that dataset's splits, and in its methods."""

    dataset: int
    split: int
    method: int
    key: str | None
    cost: float
    expensive: bool


def plan(dataset: int, workload: Workload) -> list[Cell]:
    cells = []
    for split, split_digest in enumerate(workload.split_digests):
        for position, method in enumerate(workload.methods):
            fingerprint = workload.task.fingerprint and method.packed.fingerprint
            key = fingerprint and digest(workload.digest, split_digest, fingerprint)
            cells.append(Cell(dataset, split, position, key, method.cost * workload.size, method.cost >= EXPENSIVE))
    return cells
