"""One reusable worker process. Each has its own executor, so a hang or a crash costs one cell."""

import os
import re
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import loky

from harness.engine import worker
from harness.engine.worker import Job, Result, Surroundings

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
# loky takes 300 MB of growth for a leak and replaces the worker, which would lose its dataset.
_NEVER_RECYCLED = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}

_living: "weakref.WeakSet[Slot]" = weakref.WeakSet()


class Slot:
    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.ran_users_code = False
        self.shipment: Path | None = None
        """The dataset that the worker holds."""
        self._executor: Any = None
        self._closed = False
        self._lock = threading.Lock()
        _living.add(self)

    def warm_up(self, modules: Sequence[str]) -> Future[Any]:
        """Start the process and its imports, without waiting for them."""
        return self._submit(worker.warm_up, modules)

    def widen(self, threads: int) -> None:
        """Give a running worker a larger thread budget."""
        if threads != self.threads:
            self.threads = threads
            self._submit(worker.limit_threads, threads)

    def run(self, shipment: Path, surroundings: Surroundings, jobs: Sequence[Job], timeout: float) -> Iterator[Result]:
        """One result for each job, in order.

        Jobs are queued together, so the worker never waits for a busy parent. Each one's clock starts when the
        one before it has ended, and those behind a hang or a crash go to a new worker.
        """
        self.ran_users_code |= not all(job.native for job in jobs)
        waiting = deque(jobs)
        while waiting:
            if shipment != self.shipment and (loading := self._load(shipment, surroundings)).status != "ok":
                waiting.popleft()
                yield loading
                continue
            for future in [self._submit(worker.run_cell, job) for job in waiting]:
                waiting.popleft()
                yield self._wait(future, timeout)
                if self.shipment is None:
                    break

    def unload(self) -> None:
        """Free the dataset, and keep the process."""
        if self.shipment:
            self.shipment = None
            self._submit(worker.unload)

    def close(self) -> None:
        """Kill the worker for good. Safe to call from another thread while a cell runs."""
        self._closed = True
        self._kill()

    @property
    def _limits(self) -> dict[str, str]:
        return dict.fromkeys(_THREAD_VARIABLES, str(self.threads))

    def _load(self, shipment: Path, surroundings: Surroundings) -> Result:
        """Start-up and loading are not the method's time, nor is a death while idle its fault."""
        limited = replace(surroundings, variables={**surroundings.variables, **self._limits})
        result = self._wait(self._submit(worker.load, shipment, limited), None)
        if result.status == "crashed":
            result = self._wait(self._submit(worker.load, shipment, limited), None)
        self.shipment = shipment if result.status == "ok" else None
        return result

    def _submit(self, function: Callable[..., object], *arguments: object) -> Future[Any]:
        future: Future[Any] = Future()
        with self._lock:
            if self._closed:
                future.set_result(Result("crashed", "the run was stopped"))
                return future
            self._executor = self._executor or loky.ProcessPoolExecutor(
                1, initializer=worker.start, initargs=(os.getpid(),), env=self._limits | _NEVER_RECYCLED
            )
            try:
                future = self._executor.submit(function, *arguments)
            except BrokenExecutor as error:
                future.set_exception(error)
        _kill_workers_at_exit()
        return future

    def _wait(self, future: Future[Result], timeout: float | None) -> Result:
        started = time.perf_counter()
        try:
            return future.result(timeout)
        except TimeoutError:
            status, message = "timeout", f"stopped after {timeout:g} s; --timeout allows more"
        except BrokenExecutor as error:
            code = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
            status, message = "crashed", f"the worker died ({code[1] if code else 'cause unknown'})"
        self._kill()
        return Result(status, message, seconds=time.perf_counter() - started)

    def _kill(self) -> None:
        with self._lock:
            executor, self._executor, self.shipment = self._executor, None, None
        if executor:
            executor.shutdown(kill_workers=True)


@cache
def _kill_workers_at_exit() -> None:
    """loky's own hook waits for workers to finish and wind down. It runs before `atexit`, and this before it."""

    def kill() -> None:
        for slot in list(_living):
            slot.close()

    threading._register_atexit(kill)  # type: ignore[attr-defined]
