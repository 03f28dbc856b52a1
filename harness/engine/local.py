"""Running batches of cells on this machine: one thread drives each slot."""

import queue
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from harness.contract.task import Context
from harness.engine.plan import Cell, Workload, batches
from harness.engine.slot import Slot
from harness.engine.worker import Job, Result

# A fresh worker spends a second on imports, so the next run in this process reuses these.
_warm: list[tuple[str, Slot]] = []


def run_locally(
    cells: Sequence[Cell], workloads: Sequence[Workload], jobs: int, timeout: float, scratch: Path
) -> Generator[tuple[Cell, Result], None, None]:
    """Yield each cell as it ends. Closing the generator kills the workers."""
    waiting = deque(batches(cells, workloads, jobs))
    count = min(jobs, len(waiting))
    environment = workloads[0].environment
    slots = _take_slots(count, jobs // count, environment)
    finished: queue.SimpleQueue[tuple[Cell, Result] | BaseException] = queue.SimpleQueue()

    def drive(slot: Slot, folder: Path) -> None:
        try:
            while True:
                try:
                    batch = waiting.popleft()
                except IndexError:
                    return
                for cell in batch:
                    job = job_for(cell, workloads[cell.dataset], slot.threads)
                    finished.put((cell, slot.run(folder / str(cell.dataset), job, timeout)))
        except BaseException as error:
            finished.put(error)

    completed = False
    with tempfile.TemporaryDirectory(dir=scratch.absolute()) as folder:
        try:
            for dataset in {cell.dataset for cell in cells}:
                Path(folder, str(dataset)).write_bytes(workloads[dataset].shipment())
            for slot in slots:
                threading.Thread(target=drive, args=(slot, Path(folder)), daemon=True).start()
            for _ in cells:
                item = finished.get()
                if isinstance(item, BaseException):
                    raise item
                yield item
            completed = True
        finally:
            waiting.clear()
            reusable = completed and not any(workload.task.sources for workload in workloads)
            for slot in slots:
                # Users' modules may be edited before the next run, and a worker would keep the old ones.
                if reusable and not slot.ran_users_code:
                    slot.unload()
                    _warm.append((environment, slot))
                else:
                    slot.close()


def job_for(cell: Cell, workload: Workload, threads: int) -> Job:
    method = workload.methods[cell.method]
    return Job(cell.split, method.packed.content, method.native, Context(workload.seed, threads))


def _take_slots(count: int, threads: int, environment: str) -> list[Slot]:
    slots: list[Slot] = []
    with suppress(IndexError):
        while len(slots) < count:
            started_in, slot = _warm.pop()
            if (started_in, slot.threads) == (environment, threads):
                slots.append(slot)
            else:
                slot.close()
    return slots + [Slot(threads) for _ in range(count - len(slots))]
