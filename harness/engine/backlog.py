"""The order in which cells run, and how many a worker takes at once."""

import math
import threading
from collections import deque
from collections.abc import Sequence
from itertools import groupby

from harness.engine.plan import Cell
from harness.engine.shipment import Shipment

# Long enough to hide a round trip to a worker, and short enough that workers still end together.
_SECONDS_IN_A_BATCH = 0.2
_LEAST_SECONDS_A_CELL = 0.002
_NEGLIGIBLE = 0.1


class Backlog:
    """Cheap cells first, then the expensive ones; within each, the longest first. Safe across threads.

    A batch is of one dataset and stays on one worker, so that a split's cheap cells share their preprocessing.
    With too few splits to keep every worker busy, each cell is a batch.
    """

    def __init__(self, cells: Sequence[Cell], shipments: Sequence[Shipment], slots: int) -> None:
        cheap = [cell for cell in cells if not cell.expensive]
        grouped = [list(group) for _, group in groupby(cheap, lambda cell: (cell.dataset, cell.split))]
        if len(grouped) < 2 * slots:
            grouped = [[cell] for cell in sorted(cheap, key=lambda cell: -cell.cost)]
        grouped.sort(key=lambda batch: (-shipments[batch[0].dataset].size, batch[0].dataset))
        expensive = sorted((cell for cell in cells if cell.expensive), key=lambda cell: -cell.cost)
        self._batches = deque(grouped + [[cell] for cell in expensive])
        self._latest: dict[tuple[int, int], float] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._batches)

    def busy_slots(self) -> int:
        """How many workers these cells can keep busy until the longest batch ends, going by their costs."""
        costs = [sum(cell.cost for cell in batch) for batch in self._batches]
        return math.ceil(sum(costs) / max(costs) - _NEGLIGIBLE) if max(costs) else len(costs)

    def take(self) -> list[Cell]:
        """The next batch, or none. Methods that have proved quick on a dataset go out many splits at a time."""
        with self._lock:
            if not self._batches:
                return []
            batch = self._batches.popleft()
            seconds = self._expected(batch)
            while self._batches and self._batches[0][0].dataset == batch[0].dataset:
                seconds += self._expected(self._batches[0])
                if seconds > _SECONDS_IN_A_BATCH:
                    break
                batch += self._batches.popleft()
            return batch

    def put_back(self, batch: list[Cell]) -> None:
        with self._lock:
            self._batches.appendleft(batch)

    def note(self, cell: Cell, seconds: float) -> None:
        self._latest[cell.dataset, cell.method] = max(seconds, _LEAST_SECONDS_A_CELL)

    def _expected(self, batch: Sequence[Cell]) -> float:
        return sum(self._latest.get((cell.dataset, cell.method), math.inf) for cell in batch)
