"""Running cells on a Dask cluster that shares no disk with this machine."""

import logging
import time
import uuid
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress

from distributed import Client

from harness.contract.errors import UsageError
from harness.contract.phrasing import first_line, listed
from harness.engine import depot
from harness.engine.depot import Software
from harness.engine.dispatch import Dispatch
from harness.engine.environment import Environment
from harness.engine.plan import Cell
from harness.engine.shipment import Shipment
from harness.engine.workers import HERE, Ended, Workers

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 120
_MOST_DIFFERENCES_NAMED = 8
_CLIENT_LOG = logging.getLogger("distributed.client")
_INSTALL = "Install this machine's Python and baseline-harness[dask] on the scheduler and on every worker."


class Cluster(Workers):
    def __init__(self, address: str, timeout: float, environment: Environment) -> None:
        self._address, self._timeout, self._ours = address, timeout, Software.of(environment)
        self._run = f"harness-{uuid.uuid4().hex}"
        self._met: dict[str, Software] = {}
        try:
            self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False, direct_to_workers=False)
        except Exception as error:
            raise UsageError(
                f"No Dask scheduler answers at {address} ({_cause(error)}). "
                "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
            ) from None
        _CLIENT_LOG.addFilter(self._quiet)
        try:
            with self._explained():
                self.jobs = sum(self._threads().values())
                self.software = self._survey()
        except BaseException:
            self.close()
            raise

    def run(self, cells: Sequence[Cell], shipments: Sequence[Shipment]) -> Generator[Ended, None, None]:
        dispatch = Dispatch(self._client, self._run, self._ours, self._timeout, cells, shipments, self.jobs)
        threads, asked = dict[str, int](), 0.0
        with self._explained():
            while dispatch.unfinished:
                # Workers come and go.
                if time.monotonic() - asked > 1 or dispatch.had_a_setback:
                    threads, asked = self._threads(), time.monotonic()
                dispatch.send(threads)
                ended = dispatch.receive(self._accept, seconds=1)
                if not dispatch.had_a_setback:
                    dispatch.send(threads)
                yield from ended

    def notes(self) -> list[str]:
        ours = self._ours.versions
        differences = {
            f"{name} {version} (here {ours[name]})"
            for software in self._met.values()
            for name, version in software.versions.items()
            if ours.get(name, version) != version
        }
        if not differences:
            return []
        return [f"The Dask workers have other versions: {listed(sorted(differences), _MOST_DIFFERENCES_NAMED)}."]

    def close(self) -> None:
        """Dask cannot stop a task that has begun, so the workers are asked to kill their slots."""
        if self._client.status == "running":
            with suppress(Exception):
                self._client.run(depot.release, self._run, on_error="ignore", callback_timeout=SECONDS_TO_CONNECT)
        self._client.close()
        _CLIENT_LOG.removeFilter(self._quiet)

    def _quiet(self, record: logging.LogRecord) -> bool:
        """A client that loses its scheduler logs tracebacks, of what we then say in a line."""
        return bool(self._client.status == "running")

    def _threads(self) -> dict[str, int]:
        deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
        while not (threads := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise UsageError(
                    f"The Dask scheduler at {self._address} has had no worker for {SECONDS_WITHOUT_WORKERS} s. "
                    f"Start some with `dask worker {self._address}`; finished cells are cached."
                )
            time.sleep(0.2)
        return dict(threads)

    def _survey(self) -> list[str]:
        found = []
        for worker, software in self._client.run(depot.installed, on_error="return").items():
            if isinstance(software, Software):
                found.append(self._accept(worker, software))
            elif not isinstance(software, OSError):
                raise UsageError(f"The Dask worker {worker} cannot run cells ({_cause(software)}). {_INSTALL}")
        return list(dict.fromkeys(found))

    def _accept(self, worker: str, software: Software) -> str:
        """The name under which this worker's results are cached."""
        if not software.understands(self._ours):
            what = "other code of baseline-harness" if software.python == self._ours.python else "another Python"
            raise UsageError(f"The Dask worker {worker} has {what} than this machine. {_INSTALL}")
        self._met[software.digest] = software
        return HERE if software.digest == self._ours.digest else software.digest

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UsageError:
            raise
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError):
                raise UsageError(f"The Dask cluster cannot run cells ({_cause(error)}). {_INSTALL}") from error
            raise UsageError(
                f"The Dask cluster at {self._address} failed ({_cause(error)}). "
                "The same command resumes from the cached cells."
            ) from error


def _cause(error: object) -> str:
    return f"{type(error).__name__}: {first_line(error)}"
