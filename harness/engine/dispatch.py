"""Keeping each thread of a Dask cluster supplied with one batch, through the loss of workers."""

import itertools
import pickle
import queue
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from distributed import Client, Future, KilledWorker

from harness.contract.digest import digest
from harness.engine import depot
from harness.engine.backlog import Backlog
from harness.engine.depot import CODE, Code, Order, Reply, Software
from harness.engine.plan import Cell
from harness.engine.shipment import Shipment
from harness.engine.sources import package_root
from harness.engine.worker import Result
from harness.engine.workers import HERE, Ended

_MOST_LOSSES = 3
_SECONDS_TO_COLLECT = 120


class Dispatch:
    """Datasets and code are parcels, which a worker keeps on its own disk.

    Only a worker's first batch of a dataset depends on the parcel. If all did, Dask would drop the worker's copy
    between batches and send it again.
    """

    def __init__(
        self,
        client: Client,
        run: str,
        software: Software,
        timeout: float,
        cells: Sequence[Cell],
        shipments: Sequence[Shipment],
        slots: int,
    ) -> None:
        self.had_a_setback = False
        """Something failed since the last `send` began, so the list of workers may be out of date."""
        self._client, self._shipments, self._backlog = client, shipments, Backlog(cells, shipments, slots)
        self._blank = Order(run, software, "", (), (), timeout)
        contents = {method.packed.content for shipment in shipments for method in shipment.methods}
        self._method_keys = {content: digest(content).encode() for content in contents}
        self._left = Counter(cell.dataset for cell in cells)
        self._parcels: dict[str, Future] = {}
        self._delivered: defaultdict[str, set[str]] = defaultdict(set)
        self._running: dict[Future, tuple[str, list[Cell]]] = {}
        self._ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._losses: Counter[Cell] = Counter()
        self._numbers = itertools.count()

    @property
    def unfinished(self) -> bool:
        return bool(self._backlog or self._running)

    def send(self, threads: Mapping[str, int]) -> None:
        """Give a batch to each free thread, and call back the batches of workers that have gone."""
        self.had_a_setback = False
        for future, (worker, _) in self._running.items():
            if worker not in threads and not future.done():
                future.cancel()
        free = Counter(threads) - Counter(worker for worker, _ in self._running.values())
        for _, worker in sorted((turn, worker) for worker, count in free.items() for turn in range(count)):
            if not (batch := self._backlog.take()):
                return
            needed = {CODE, str(batch[0].dataset)} - self._delivered[worker]
            parcels = {name: self._parcel(name, worker) for name in needed}
            if None in parcels.values():
                self._backlog.put_back(batch)
                self.had_a_setback = True
                continue
            future = self._client.submit(
                depot.run_batch,
                self._order(batch),
                parcels,
                key=f"{self._blank.run}-{next(self._numbers)}",
                workers=[worker],
            )
            self._running[future] = worker, batch
            future.add_done_callback(self._ended.put)

    def receive(self, accept: Callable[[str, Software], str], seconds: float) -> list[Ended]:
        """The cells of the next batch to end within `seconds`. `accept` vets the software that they ran on."""
        try:
            future = self._ended.get(timeout=seconds)
        except queue.Empty:
            return []
        worker, batch = self._running.pop(future)
        reply = _collect(future)
        if reply is None:
            lost = Result("crashed", "the Dask workers that ran it died")
            return self._settle(batch, [lost] * len(batch), HERE, _MOST_LOSSES)
        software = accept(worker, reply.software)
        if reply.results is None:
            del self._delivered[worker]
            self._backlog.put_back(batch)
            self.had_a_setback = True
            return []
        self._delivered[worker] |= {CODE, str(batch[0].dataset)}
        # A machine that is shutting down may kill a slot just before its worker, so one crash proves nothing.
        return self._settle(batch, reply.results, software, most_losses=2)

    def _settle(self, batch: Sequence[Cell], results: Sequence[Result], software: str, most_losses: int) -> list[Ended]:
        """Crashed cells go back alone, so that one which kills workers cannot take its neighbours with it."""
        ended = []
        for cell, result in zip(batch, results, strict=True):
            if result.status == "crashed":
                self._losses[cell] += 1
                if self._losses[cell] < most_losses:
                    self._backlog.put_back([cell])
                    self.had_a_setback = True
                    continue
            self._backlog.note(cell, result.seconds)
            self._left[cell.dataset] -= 1
            if not self._left[cell.dataset]:
                self._parcels.pop(str(cell.dataset), None)
            ended.append((cell, result, software))
        return ended

    def _order(self, batch: Sequence[Cell]) -> bytes:
        shipment = self._shipments[batch[0].dataset]
        jobs = [shipment.job(cell, threads=1) for cell in batch]
        jobs = [replace(job, method=self._method_keys[job.method]) for job in jobs]
        return pickle.dumps(replace(self._blank, dataset=str(batch[0].dataset), modules=shipment.modules, jobs=jobs))

    def _parcel(self, name: str, worker: str) -> Future | None:
        """Uploaded once, to the first worker that needs it; the others copy it. None if that worker has gone."""
        if name not in self._parcels or self._parcels[name].status != "finished":
            content = pickle.dumps(self._code()) if name == CODE else self._shipments[int(name)].file().read_bytes()
            try:
                self._parcels[name] = self._client.scatter(content, workers=[worker], hash=False, timeout=2)
            except OSError:
                return None
        return self._parcels[name]

    def _code(self) -> Code:
        packed = [each for s in self._shipments for each in (s.task, *(method.packed for method in s.methods))]
        files = sorted({path for each in packed for path in each.sources})
        folders = {folder for path in files for folder in path.parents}
        searched = [Path(entry).resolve() for entry in sys.path]
        # Editable installs may be found by a hook and not on the path.
        roots = [root.parent for root in map(package_root, files) if root]
        return Code(
            {key: content for content, key in self._method_keys.items()},
            {str(path): path.read_bytes() for path in files},
            [str(folder) for folder in dict.fromkeys([*searched, *roots]) if folder in folders],
            str(Path.cwd()),
        )


def _collect(future: Future) -> Reply | None:
    """None if the batch, or its reply, went down with a worker."""
    reply: Reply | None = None
    with suppress(KilledWorker, CancelledError, TimeoutError):
        if future.status in ("finished", "error"):
            reply = future.result(_SECONDS_TO_COLLECT)
    future.release()
    return reply
