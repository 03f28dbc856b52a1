"""What the engine asks of a place where cells run: this machine, or a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence

from harness.engine.plan import Cell
from harness.engine.shipment import Shipment
from harness.engine.worker import Result

HERE = ""
"""Stands for this process's software, which every cell's key already describes."""

Ended = tuple[Cell, Result, str]
"""A cell, its result, and the software that it ran on: `HERE`, or a digest."""


class Workers(ABC):
    jobs: int
    """How many cells can run at once."""
    software: Sequence[str] = (HERE,)
    """What the workers run on. Only cells that ran on one of these are read from the cache."""

    def warm_up(self, modules: Sequence[str], count: int) -> None:  # noqa: B027
        """A hint that `count` workers will be needed, so that they can start while datasets are prepared."""

    @abstractmethod
    def run(self, cells: Sequence[Cell], shipments: Sequence[Shipment]) -> Generator[Ended, None, None]:
        """Yield each cell once, as it ends."""

    def notes(self) -> list[str]:
        """What a reader of the run should know of where it ran."""
        return []

    @abstractmethod
    def close(self) -> None:
        """Stop whatever still runs."""
