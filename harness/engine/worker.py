"""What runs inside a worker process."""

import gc
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from harness.contract.errors import Skip, UsageError
from harness.contract.phrasing import first_line
from harness.contract.task import Context
from harness.engine import processes
from harness.engine.copies import Redirecting
from harness.store import arrays

_MOST_WARNINGS = 5
Call = tuple[Callable[..., "Result | None"], tuple[Any, ...]]


@dataclass(frozen=True)
class Job:
    split: int
    method: bytes
    native: bool
    context: Context


@dataclass(frozen=True)
class Result:
    status: str
    message: str = ""
    content: bytes = b""
    """For `ok`: the prediction, with its details and timings, as Parquet."""
    seconds: float = 0.0


@dataclass(frozen=True)
class Surroundings:
    """What users' code finds around it."""

    directory: Path
    import_path: Sequence[str]
    variables: Mapping[str, str]
    copies: Path | None = None
    """On another machine: the folder that holds copies of the user's files."""


class _Loaded:
    """The one dataset that this worker holds, and the fold that its baselines last shared."""

    def __init__(self, shipment: Path, copies: Path | None) -> None:
        self._copies = copies
        with shipment.open("rb") as file:
            task, self.data, self.splits = pickle.load(file)
        self.task = self.unpickle(task)
        for module in self.task.preload:
            importlib.import_module(module)
        self._shared: dict[int, Any] = {}

    def unpickle(self, content: bytes) -> Any:
        return pickle.loads(content) if self._copies is None else Redirecting(content, self._copies).load()

    def fold(self, split: int, shared: bool) -> Any:
        if not shared:
            return self.task.fold(self.data, self.splits[split])
        if split not in self._shared:
            self._shared.clear()
            self._shared[split] = self.fold(split, shared=False)
        return self._shared[split]


_loaded: list[_Loaded] = []


def serve(link: Connection, parent: int, threads: int) -> None:
    """Make the calls that arrive, and send back what they return."""
    # The parent handles Ctrl-C, and keeps standard output for results.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    processes.head_a_family()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    # Users' methods may start processes, which a daemon may not.
    multiprocessing.current_process().daemon = False
    # Under the way that this process was started, every lock that a library makes is reported as leaked.
    multiprocessing.set_start_method(None, force=True)
    # Forked workers would otherwise draw the same numbers, and keep their server's one thread.
    np.random.seed()  # noqa: NPY002
    if threads > 1:
        limit_threads(threads)
    with suppress(EOFError, OSError):
        while True:
            for function, arguments in link.recv():
                if (result := function(*arguments)) is not None:
                    link.send(result)
    processes.kill_family(os.getpid())


def _exit_with(parent: int) -> None:
    """A parent that is killed outright cannot stop its workers."""
    with suppress(psutil.Error):
        watched = psutil.Process(parent)
        while watched.is_running() and watched.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    processes.kill_family(os.getpid())


def warm_up(modules: Iterable[str]) -> None:
    """An import that fails here fails again in `load`, which reports it."""
    gc.disable()
    with suppress(Exception):
        for module in modules:
            importlib.import_module(module)
    # Libraries live as long as the process, and every full collection would walk through them.
    if not gc.get_freeze_count():
        gc.freeze()
    gc.enable()


def attempt(function: Callable[[Any], Any], argument: Any) -> Result:
    try:
        return Result("ok", content=pickle.dumps(function(argument)))
    except Exception as error:
        return Result("error", _explain(error))


def leave() -> None:
    """Exit in good order. Python would wait for idle children before running the hooks that stop them."""
    for child in multiprocessing.active_children():
        child.terminate()
    sys.exit()


def limit_threads(threads: int) -> None:
    os.environ.update(processes.thread_limits(threads))
    threadpool_limits(threads)


def load(shipment: Path, surroundings: Surroundings) -> Result:
    """Take on a dataset and the surroundings, which may have changed since this worker started."""
    unload()
    try:
        os.chdir(surroundings.directory)
        sys.path[:] = surroundings.import_path
        os.environ.clear()
        os.environ.update(surroundings.variables)
        _loaded.append(_Loaded(shipment, surroundings.copies))
    except Exception as error:
        return Result("error", _explain(error))
    return Result("ok")


def unload() -> None:
    _loaded.clear()


def run_cell(job: Job) -> Result:
    """Never raises: an exception may not survive pickling."""
    (loaded,) = _loaded
    started = time.perf_counter()
    try:
        method = loaded.unpickle(job.method)
        with warnings.catch_warnings(record=True) as caught:
            started, cpu_started = time.perf_counter(), time.process_time()
            fold = loaded.fold(job.split, shared=job.native)
            prediction = method(fold, job.context) if job.native else loaded.task.predict(method, fold, job.context)
            seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started
            stored = loaded.task.condense(prediction, loaded.data, loaded.splits[job.split])
        details = dict(stored.details)
        if caught:
            first_lines = (first_line(warning.message) for warning in caught)
            details["warnings"] = list(dict.fromkeys(first_lines))[:_MOST_WARNINGS]
        notes = {"details": details, "seconds": seconds, "cpu_seconds": cpu_seconds}
        return Result("ok", content=arrays.encode(stored.columns, notes), seconds=seconds)
    except Skip as reason:
        return Result("skipped", str(reason))
    except BaseException as error:
        return Result("error", _explain(error), seconds=time.perf_counter() - started)
    finally:
        sys.stdout.flush()


def _explain(error: BaseException) -> str:
    """The cause on the first line, for tables; the traceback below it."""
    if isinstance(error, UsageError):
        return str(error)
    cause = f"{type(error).__name__}: {error}".strip()
    return f"{cause}\n\n{''.join(traceback.format_tb(error.__traceback__)[1:])}".strip()
