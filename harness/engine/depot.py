"""What runs in a Dask worker: it keeps one run's files, and drives the same slots as a local run."""

import os
import pickle
import shutil
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from distributed import get_worker

from harness.contract.digest import digest
from harness.contract.paths import write_atomically
from harness.engine.copies import copy_of
from harness.engine.environment import Environment, files_digest
from harness.engine.slot import Slot
from harness.engine.sources import HARNESS, code_under
from harness.engine.worker import Job, Result, Surroundings

CODE = "code"
"""The name of the parcel that holds a `Code`. Every other parcel is a dataset."""

# A client that is killed outright cannot release its depots.
_IDLE_SECONDS = 900


@dataclass(frozen=True)
class Software:
    python: str
    harness: str
    versions: Mapping[str, str]
    digest: str

    @classmethod
    def of(cls, environment: Environment) -> "Software":
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        whole = digest(environment.digest, environment.installed_files)
        return cls(python, files_digest(code_under(HARNESS)), environment.versions, whole)

    def understands(self, other: "Software") -> bool:
        """Pickled code needs the same Python, and pickled tasks the same harness."""
        return (self.python, self.harness) == (other.python, other.harness)


@dataclass(frozen=True)
class Code:
    """A run's methods and the user's files that they need, with the client's paths."""

    methods: Mapping[bytes, bytes]
    files: Mapping[str, bytes]
    import_path: Sequence[str]
    directory: str


@dataclass(frozen=True)
class Order:
    run: str
    client: Software
    dataset: str
    modules: Sequence[str]
    jobs: Sequence[Job]
    """In place of its method, each has the method's key in `Code.methods`."""
    timeout: float


@dataclass(frozen=True)
class Reply:
    software: Software
    results: Sequence[Result] | None
    """None if the worker lacks a parcel, or has unsuitable software."""


class _Depot:
    def __init__(self, run: str) -> None:
        self.software = Software.of(Environment())
        self._folder = Path(get_worker().local_directory).absolute() / run
        self._code: Code | None = None
        self._slots: list[Slot] = []
        self._idle: list[Slot] = []
        self._last_used = time.monotonic()
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._expire, args=(run,), daemon=True).start()

    def receive(self, parcels: Mapping[str, bytes]) -> None:
        with self._lock:
            self._last_used = time.monotonic()
            for name, content in parcels.items():
                if name == CODE:
                    self._code = self._code or self._unpack(pickle.loads(content))
                elif not (self._folder / name).exists():
                    write_atomically(self._folder / name, content)

    def fill(self, order: Order) -> list[Result] | None:
        code, shipment, copies = self._code, self._folder / order.dataset, self._folder / CODE
        if code is None or not shipment.exists():
            return None
        import_path = [*(str(copy_of(folder, copies)) for folder in code.import_path), *sys.path]
        surroundings = Surroundings(copy_of(code.directory, copies), import_path, dict(os.environ), copies)
        jobs = [replace(job, method=code.methods[job.method]) for job in order.jobs]
        with self._slot(shipment, order.modules) as slot:
            return list(slot.run(shipment, surroundings, jobs, order.timeout))

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            for slot in self._slots:
                slot.close()
            shutil.rmtree(self._folder, ignore_errors=True)

    def _unpack(self, code: Code) -> Code:
        copy_of(code.directory, self._folder / CODE).mkdir(parents=True, exist_ok=True)
        for path, content in code.files.items():
            write_atomically(copy_of(path, self._folder / CODE), content)
        return replace(code, files={})

    @contextmanager
    def _slot(self, shipment: Path, modules: Sequence[str]) -> Iterator[Slot]:
        with self._lock:
            if self._closed.is_set():
                raise RuntimeError("The run has ended.")
            if not self._idle:
                self._slots.append(Slot())
                self._idle.append(self._slots[-1])
                self._slots[-1].warm_up(modules)
            slot = max(self._idle, key=lambda slot: slot.shipment == shipment)
            self._idle.remove(slot)
        try:
            yield slot
        finally:
            with self._lock:
                self._idle.append(slot)
                self._last_used = time.monotonic()

    def _expire(self, run: str) -> None:
        while not self._closed.wait(_IDLE_SECONDS / 10):
            if len(self._idle) == len(self._slots) and time.monotonic() - self._last_used > _IDLE_SECONDS:
                release(run)


_depots: dict[str, _Depot] = {}
_opening = threading.Lock()


def installed() -> Software:
    return Software.of(Environment())


def run_batch(pickled_order: bytes, parcels: Mapping[str, bytes]) -> Reply:
    order: Order = pickle.loads(pickled_order)
    with _opening:
        depot = _depots[order.run] = _depots.get(order.run) or _Depot(order.run)
    if not depot.software.understands(order.client):
        return Reply(depot.software, None)
    depot.receive(parcels)
    return Reply(depot.software, depot.fill(order))


def release(run: str) -> None:
    if depot := _depots.pop(run, None):
        depot.close()
