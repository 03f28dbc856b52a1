"""Every planned cell ends as one record: from the cache, or from a worker."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from harness.contract.data import Columns
from harness.contract.errors import UsageError
from harness.contract.options import Strict
from harness.contract.paths import cache_dir, write_atomically
from harness.engine.plan import Cell, Workload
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


def execute(
    cells: Sequence[Cell], workloads: Sequence[Workload], execution: Execution, scratch: Path
) -> Generator[Finished, None, None]:
    """A cell is cached as soon as it ends, which is how an interrupted run resumes. Failures never are."""
    cache = cache_dir() / "cells"
    entries = {cell: cache / cell.key[:2] / f"{cell.key}.parquet" for cell in cells if cell.key and execution.cache}
    missing = []
    for cell in cells:
        hit = _read_cached(cell, entries[cell]) if cell in entries else None
        if hit:
            yield hit
        else:
            missing.append(cell)
    if not missing:
        return
    from harness.engine.local import run_locally

    with closing(run_locally(missing, workloads, execution.jobs, execution.timeout, scratch)) as results:
        for cell, result in results:
            if result.status != "ok":
                yield Finished(cell, result.status, result.message, seconds=result.seconds)
                continue
            if cell in entries:
                _write_cached(entries[cell], result.content)
            yield _decoded(cell, result.content, cached=False)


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
