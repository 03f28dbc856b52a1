"""Starting and killing worker processes. This file loads before NumPy, so that workers can import meanwhile."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import forkserver
from typing import Any

import psutil

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
_SETTINGS = {
    # glibc would hand each freed array back to the system and fault it in again: a fifth of a small boosted fit.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
    # On a busy machine, OpenMP's threads would spin for milliseconds at each tree node, waiting for one another.
    "GOMP_SPINCOUNT": "10000",
    # A `random.py` in the working directory must not stand in for Python's while a worker starts.
    "PYTHONSAFEPATH": "1",
}
_servers: list[psutil.Process] = []
_starting = threading.Lock()


def thread_limits(threads: int) -> dict[str, str]:
    return dict.fromkeys(_THREAD_VARIABLES, str(threads))


def forks() -> bool:
    """Whether a new worker has its libraries already."""
    return bool(_servers)


def start(target: Callable[..., None], arguments: tuple[Any, ...], threads: int) -> Any:
    """A daemon, which Python stops at exit. loky's processes, unlike Python's own, never rerun the user's script."""
    if forks():
        process = multiprocessing.get_context("forkserver").Process(target=target, args=arguments, daemon=True)
    else:
        from joblib.externals.loky.backend import get_context

        variables = _SETTINGS | thread_limits(threads)
        process = get_context("loky").Process(target=target, args=arguments, daemon=True, env=variables)
    # A daemon, such as a pool's or Dask's worker, may have no children lest they be orphaned. Ours exit with it.
    with _starting:
        this = multiprocessing.current_process()
        was, this.daemon = this.daemon, False
        try:
            process.start()
        finally:
            this.daemon = was
    return process


def head_a_family() -> None:
    """What this process starts can then be found even after it has crashed."""
    if sys.platform != "win32":
        os.setpgid(0, 0)


def has_children(pid: int) -> bool:
    with suppress(psutil.Error):
        return bool(psutil.Process(pid).children())
    return False


def kill_family(pid: int) -> None:
    """A process, which may be this one or have died, and all that it started."""
    family = []
    with suppress(psutil.Error):
        family = [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def forking(preload: str, variables: Mapping[str, str]) -> Iterator[None]:
    """Fork workers from a server that has imported `preload`, so that libraries load once for all of them.

    A process has one fork server, which keeps its libraries for good, so this is for a program that owns its
    process. Only on Linux do numerical libraries bear forking.
    """
    if sys.platform == "linux":
        # A temporary folder may be too deep for a socket. Workers then start afresh.
        with suppress(OSError):
            _start_server(preload, {**_SETTINGS, **thread_limits(1), **variables})
    try:
        yield
    finally:
        # It may still be importing, with this program's output held open.
        while _servers:
            kill_family(_servers.pop().pid)


def _start_server(preload: str, variables: Mapping[str, str]) -> None:
    before = dict(os.environ)
    os.environ.update(variables)
    # The server inherits this, and so prints no traceback on Ctrl-C.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        forkserver.set_forkserver_preload([preload])
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, handler)
        os.environ.clear()
        os.environ.update(before)
    _servers.append(psutil.Process(forkserver._forkserver._forkserver_pid))  # type: ignore[attr-defined]
