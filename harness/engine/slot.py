"""One reusable worker process on a pipe of its own, so that a hang or a crash costs one cell."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.engine import processes, worker
from harness.engine.worker import Call, Job, Result, Surroundings

# A child that outlives the worker keeps the pipe open, so silence alone does not show a death.
_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_TIDY_UP = 2


class Slot:
    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.ran_users_code = False
        self.libraries: frozenset[str | None] = frozenset()
        """Of the users' methods that it may have loaded, as `Packed.libraries`."""
        self.shipment: Path | None = None
        """The dataset that the worker holds."""
        self._process: Any = None
        self._link: Any = None
        self._closed = False
        self._lock, self._waiting = threading.Lock(), threading.Lock()

    def warm_up(self, modules: Sequence[str]) -> None:
        """Start the process and its imports, without waiting for them."""
        self._send([(worker.warm_up, (modules,))])

    def wait(self) -> None:
        """Until the worker is idle. A thread of the run before may still be waiting too."""
        with self._waiting:
            self._send([(Result, ("ok",))])
            self._receive(None)

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """What it returns in the worker, or None if it fails there."""
        self._send([(worker.attempt, (function, argument))])
        result = self._receive(None)
        return pickle.loads(result.content) if result.status == "ok" else None

    def limit(self, threads: int) -> None:
        """Give a running worker another thread budget."""
        if threads != self.threads:
            self.threads = threads
            self._send([(worker.limit_threads, (threads,))])

    def run(self, shipment: Path, surroundings: Surroundings, jobs: Sequence[Job], timeout: float) -> Iterator[Result]:
        """One result for each job, in order.

        Jobs are sent together, so the worker never waits for a busy parent. Each one's clock starts when the
        one before it has ended, and those behind a hang or a crash go to a new worker.
        """
        self.ran_users_code |= not all(job.native for job in jobs)
        waiting = deque(jobs)
        while waiting:
            if shipment != self.shipment and (loading := self._load(shipment, surroundings)).status != "ok":
                waiting.popleft()
                yield loading
                continue
            self._send([(worker.run_cell, (job,)) for job in waiting])
            while waiting:
                waiting.popleft()
                yield self._receive(timeout)
                if self.shipment is None:
                    break

    def unload(self) -> None:
        """Free the dataset, and keep the process."""
        if self.shipment:
            self.shipment = None
            self._send([(worker.unload, ())])

    def retire(self) -> None:
        """Close an idle worker. One that started processes gets a moment to tidy up after them, as joblib does."""
        if self._process and processes.has_children(self._process.pid):
            self._send([(worker.leave, ())])
            self._process.join(_SECONDS_TO_TIDY_UP)
        self.close()

    def close(self) -> None:
        """Kill the worker for good. Safe to call from another thread while a cell runs."""
        self._closed = True
        self._kill()

    def _load(self, shipment: Path, surroundings: Surroundings) -> Result:
        """Start-up and loading are not the method's time, nor is a death while idle its fault."""
        limited = replace(surroundings, variables={**surroundings.variables, **processes.thread_limits(self.threads)})
        for _ in range(2):
            self._send([(worker.load, (shipment, limited))])
            if (result := self._receive(None)).status != "crashed":
                break
        self.shipment = shipment if result.status == "ok" else None
        return result

    def _send(self, calls: Sequence[Call]) -> None:
        with self._lock:
            if self._closed:
                return
            if self._process is None:
                self._link, theirs = multiprocessing.Pipe()
                with theirs:
                    self._process = processes.start(worker.serve, (theirs, os.getpid(), self.threads), self.threads)
        # A worker that has died is reported by the next `_receive`.
        with suppress(OSError):
            self._link.send(calls)

    def _receive(self, timeout: float | None) -> Result:
        started, process = time.perf_counter(), self._process
        if process is None:
            return Result("crashed", "the run was stopped")
        with suppress(EOFError, OSError):
            while True:
                alive, left = process.is_alive(), (timeout or float("inf")) - (time.perf_counter() - started)
                if self._link.poll(max(min(left, _SECONDS_BETWEEN_LOOKS), 0) * alive):
                    result: Result = self._link.recv()
                    return result
                if not alive:
                    break
                if left <= 0:
                    self._kill()
                    message = f"stopped after {timeout:g} s; --timeout allows more"
                    return Result("timeout", message, seconds=time.perf_counter() - started)
        process.join(1)
        cause = _cause(process.exitcode)
        self._kill()
        return Result("crashed", f"the worker died ({cause})", seconds=time.perf_counter() - started)

    def _kill(self) -> None:
        with self._lock:
            process, self._process, self.shipment = self._process, None, None
        if process:
            processes.kill_family(process.pid)
            process.join()


def _cause(code: int | None) -> str:
    with suppress(ValueError, TypeError):
        return signal.Signals(-code).name  # type: ignore[operator]
    return "cause unknown" if code is None else f"exit code {code}"
