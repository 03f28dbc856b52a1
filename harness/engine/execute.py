"""Every planned cell ends as one record: from the cache, or from a worker."""

import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import Field

from harness.contract.data import Columns
from harness.contract.digest import digest
from harness.contract.errors import UsageError
from harness.contract.options import Strict
from harness.contract.paths import cache_dir, write_atomically
from harness.engine.environment import Environment
from harness.engine.local import LocalWorkers
from harness.engine.plan import Cell
from harness.engine.shipment import Shipment
from harness.engine.workers import HERE, Workers
from harness.store import arrays


class Execution(Strict):
    """How cells run. None of this changes a score."""

    jobs: int = Field(ge=1)
    timeout: float = Field(gt=0, le=1e9)
    cache: bool
    scheduler: str | None


@dataclass(frozen=True)
class Finished:
    cell: Cell
    status: str
    message: str = ""
    cached: bool = False
    content: bytes = b""
    columns: Columns = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    cpu_seconds: float = float("nan")


def open_workers(execution: Execution, environment: Environment) -> Workers:
    if not execution.scheduler:
        return LocalWorkers(execution.jobs, execution.timeout, environment.digest)
    if find_spec("distributed") is None:
        raise UsageError("--scheduler needs Dask. Install the harness with its `dask` extra: pip install '.[dask]'.")
    from harness.engine.cluster import Cluster

    return Cluster(execution.scheduler, execution.timeout, environment)


def execute(
    cells: Sequence[Cell], shipments: Sequence[Shipment], workers: Workers, cache: bool
) -> Generator[Finished, None, None]:
    """A cell is cached as soon as it ends, which is how an interrupted run resumes. Failures never are."""
    folder, missing = cache_dir(), []
    for cell in cells:
        entries = [_entry(folder, cell.key, software) for software in workers.software] if cache and cell.key else []
        if hit := next(filter(None, (_read_cached(cell, entry) for entry in entries)), None):
            yield hit
        else:
            missing.append(cell)
    if not missing:
        return
    with closing(workers.run(missing, shipments)) as results:
        for cell, result, software in results:
            if result.status != "ok":
                yield Finished(cell, result.status, result.message, seconds=result.seconds)
                continue
            if cache and cell.key and not shipments[cell.dataset].edited(cell):
                _write_cached(_entry(folder, cell.key, software), result.content)
            yield _decoded(cell, result.content, cached=False)


def count_uncached(cells: Sequence[Cell]) -> int:
    folder = cache_dir()
    return sum(not (cell.key and os.access(_entry(folder, cell.key, HERE), os.R_OK)) for cell in cells)


def _entry(folder: Path, key: str, software: str) -> Path:
    """What other software computed is filed apart, so that it can never stand in for this machine's result."""
    key = key if software == HERE else digest(key, software)
    return folder / f"cells/{key[:2]}/{key}.parquet"


def _read_cached(cell: Cell, entry: Path) -> Finished | None:
    try:
        return _decoded(cell, entry.read_bytes(), cached=True)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _write_cached(entry: Path, content: bytes) -> None:
    try:
        write_atomically(entry, content)
    except OSError as error:
        raise UsageError(
            f"Cannot write to the cache at {cache_dir()} ({error.strerror}). Set HARNESS_CACHE_DIR, or use --no-cache."
        ) from None


def _decoded(cell: Cell, content: bytes, cached: bool) -> Finished:
    columns, notes = arrays.decode(content)
    return Finished(cell, "ok", "", cached, content, columns, notes["details"], notes["seconds"], notes["cpu_seconds"])
