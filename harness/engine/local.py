"""Running cells on this machine: one thread drives each slot."""

import atexit
import os
import queue
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

import joblib

from harness.engine import processes
from harness.engine.backlog import Backlog
from harness.engine.plan import Cell
from harness.engine.shipment import Shipment
from harness.engine.slot import Slot
from harness.engine.worker import Result, Surroundings
from harness.engine.workers import HERE, Ended, Workers

# Workers wait for a parent that falls behind; otherwise their predictions would pile up in its memory.
_UNREAD_RESULTS_A_SLOT = 16
# On less data, threads spend longer meeting than working.
_VALUES_FOR_A_THREAD = 25_000

# A fresh worker spends a second on imports, so the next run in this process reuses these.
_warm: list[tuple[str, Slot]] = []
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_warm.clear)


@atexit.register
def _close_warm_slots() -> None:
    """Python would stop the workers, but not what they started."""
    while _warm:
        _warm.pop()[1].retire()


class LocalWorkers(Workers):
    def __init__(self, jobs: int, timeout: float, environment: str) -> None:
        self.jobs, self._timeout, self._environment = jobs, timeout, environment
        self._slots: list[Slot] = []
        self._libraries: frozenset[str | None] = frozenset()

    def warm_up(self, modules: Sequence[str], count: int) -> None:
        if self.jobs > 1 and count > len(self._slots) and not processes.forks():
            self._take_slots(count, threads=None)
            for slot in self._slots:
                slot.warm_up(modules)

    def run(self, cells: Sequence[Cell], shipments: Sequence[Shipment]) -> Generator[Ended, None, None]:
        backlog = Backlog(cells, shipments, self.jobs)
        # Cores that would idle go to the others as threads. Only baselines know their costs.
        methods = [shipments[cell.dataset].methods[cell.method] for cell in cells]
        self._libraries = frozenset(method.packed.libraries for method in methods if not method.native)
        count = min(self.jobs, len(backlog) if self._libraries else backlog.busy_slots())
        largest = max(shipments[cell.dataset].size for cell in cells)
        useful = self.jobs if self._libraries else max(1, largest // _VALUES_FOR_A_THREAD)
        self._take_slots(count, min(self.jobs // count, useful))
        files = {dataset: shipments[dataset].file() for dataset in {cell.dataset for cell in cells}}
        modules = list(dict.fromkeys(module for dataset in files for module in shipments[dataset].modules))
        surroundings = Surroundings(Path.cwd(), list(sys.path), dict(os.environ))
        finished: queue.SimpleQueue[tuple[Cell, Result] | BaseException] = queue.SimpleQueue()
        has_every_core = self.jobs >= joblib.cpu_count()
        room, stopped = threading.Semaphore(count * _UNREAD_RESULTS_A_SLOT), threading.Event()

        def drive(slot: Slot) -> None:
            try:
                # A worker that is still starting takes no batch, which one that is ready would end sooner.
                slot.warm_up(modules)
                slot.wait()
                while not stopped.is_set() and (batch := backlog.take()):
                    dataset = batch[0].dataset
                    # The last long cell will outlast the others, and inherit their cores.
                    inherits = has_every_core and count > 1 and batch[-1].expensive and not backlog
                    jobs = [shipments[dataset].job(cell, self.jobs if inherits else slot.threads) for cell in batch]
                    results = slot.run(files[dataset], surroundings, jobs, self._timeout)
                    for cell, result in zip(batch, results, strict=True):
                        backlog.note(cell, result.seconds)
                        room.acquire()
                        finished.put((cell, result))
            except BaseException as error:
                finished.put(error)

        idle = False
        try:
            for slot in self._slots:
                threading.Thread(target=drive, args=(slot,), daemon=True).start()
            for _ in cells:
                item = finished.get()
                if isinstance(item, BaseException):
                    raise item
                room.release()
                yield *item, HERE
            idle = True
        finally:
            stopped.set()
            room.release(len(cells))
            while self._slots and not idle:
                self._slots.pop().close()
            self._give_up_slots(reusable=not any(shipment.task.sources for shipment in shipments))

    def close(self) -> None:
        self._give_up_slots(reusable=True)

    def _take_slots(self, count: int, threads: int | None) -> None:
        """Hold `count` slots, warm where possible. With no `threads`, the budget is not yet known."""
        self._give_up_slots(reusable=True)
        with suppress(IndexError):
            while len(self._slots) < count:
                started_in, slot = _warm.pop()
                current = not (slot.libraries and self._libraries) or slot.libraries == self._libraries
                if started_in == self._environment and current:
                    slot.limit(threads or slot.threads)
                    self._slots.append(slot)
                else:
                    slot.retire()
        self._slots += [Slot(threads or 1) for _ in range(count - len(self._slots))]

    def _give_up_slots(self, reusable: bool) -> None:
        while self._slots:
            slot = self._slots.pop()
            if slot.ran_users_code:
                slot.ran_users_code, slot.libraries = False, self._libraries
            # Users' modules may be edited before the next run, and a worker would keep the old ones.
            if reusable and None not in slot.libraries:
                slot.unload()
                _warm.append((self._environment, slot))
            else:
                slot.retire()
