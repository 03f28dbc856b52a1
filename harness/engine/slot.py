"""One reusable worker process. Each has its own executor, so a hang or a crash costs one cell."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

import loky

from harness.engine import worker
from harness.engine.worker import Job, Result

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")


class Slot:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.ran_users_code = False
        self._executor: Any = None
        self._shipment: Path | None = None
        self._closed = False
        self._lock = threading.Lock()

    def run(self, shipment: Path, job: Job, timeout: float) -> Result:
        if shipment != self._shipment:
            # Start-up and loading are not the method's time.
            loading = self._call(None, worker.load, shipment, Path.cwd(), sys.path, os.environ | self._limits)
            if loading.status != "ok":
                return loading
            self._shipment = shipment
        self.ran_users_code |= not job.native
        return self._call(timeout, worker.run_cell, job)

    def unload(self) -> None:
        """Free the dataset, and keep the process."""
        self._shipment = None
        if self._executor:
            self._executor.submit(worker.unload)

    def close(self) -> None:
        """Kill the worker for good. Safe to call from another thread while a cell runs."""
        self._closed = True
        self._kill()

    @property
    def _limits(self) -> dict[str, str]:
        return dict.fromkeys(_THREAD_VARIABLES, str(self.threads))

    def _call(self, timeout: float | None, function: Callable[..., Result], *arguments: object) -> Result:
        started = time.perf_counter()
        try:
            with self._lock:
                if self._closed:
                    return Result("crashed", "the run was stopped")
                self._executor = self._executor or loky.ProcessPoolExecutor(
                    1, initializer=worker.start, initargs=(os.getpid(),), env=self._limits
                )
                future = self._executor.submit(function, *arguments)
            result: Result = future.result(timeout)
            return result
        except TimeoutError:
            status, message = "timeout", f"stopped after {timeout:g} s; --timeout allows more"
        except BrokenExecutor as error:
            code = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
            status, message = "crashed", f"the worker died ({code[1] if code else 'cause unknown'})"
        self._kill()
        return Result(status, message, seconds=time.perf_counter() - started)

    def _kill(self) -> None:
        with self._lock:
            executor, self._executor, self._shipment = self._executor, None, None
        if executor:
            executor.shutdown(kill_workers=True)
