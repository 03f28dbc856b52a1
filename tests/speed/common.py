"""What the benchmarks share: timing a command with its memory, and printing one line for each ratio."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).resolve().parents[2]
HARNESS = [sys.executable, "-m", "harness"]


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    """Of the largest single process."""
    result: Any


def timed(work: Callable[[], Any], apart: Sequence[psutil.Process] = ()) -> Timed:
    """Wall time, and the peak memory of this process or any descendant not `apart`, sampled five times a second."""
    peak, done = 0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while True:
            for process in set(_family()) - set(apart):
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
            if done.wait(0.2):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    started = time.perf_counter()
    try:
        result = work()
        seconds = time.perf_counter() - started
    finally:
        done.set()
        watcher.join()
    return Timed(seconds, peak / 2**20, result)


def timed_command(command: Sequence[object], **variables: object) -> Timed:
    """The result is the command's standard output."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}

    def run() -> str:
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    return timed(run, apart=_family())


def _family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def in_turn(*sides: Callable[[], Timed]) -> list[Timed]:
    """Each side's median over five rounds, or over three or one where they are long.

    A shared machine's speed drifts by a third within a minute, so the sides alternate.
    """
    rounds = [[side() for side in sides]]
    seconds = sum(each.seconds for each in rounds[0])
    rounds += [[side() for side in sides] for _ in range(4 if seconds < 6 else 2 if seconds < 25 else 0)]
    return [sorted(own, key=lambda each: each.seconds)[len(own) // 2] for own in zip(*rounds, strict=True)]


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty working directory, with an empty cache."""
    before, cache = Path.cwd(), os.environ.get("HARNESS_CACHE_DIR", "")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["HARNESS_CACHE_DIR"] = str(Path(folder, "cache"))
        try:
            yield Path(folder)
        finally:
            os.chdir(before)
            os.environ["HARNESS_CACHE_DIR"] = cache


def report(case: str, ours: Timed, theirs: Timed | None = None, target: float | None = None) -> None:
    line = f"{case:<52} {ours.seconds:8.2f} s {ours.peak_mb:6.0f} MB"
    if theirs:
        ratio = theirs.seconds / ours.seconds
        line += f" | peer {theirs.seconds:8.2f} s {theirs.peak_mb:6.0f} MB | {ratio:5.2f}x"
        if target:
            line += f" (target {target:.3g}x: {'met' if ratio >= target else 'MISSED'})"
    print(line, flush=True)
