"""Arrays that are slow to make again, kept in the cache folder. Losing one costs only time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from harness.contract.paths import cache_dir, write_atomically
from harness.store import arrays

_active = ContextVar("memo", default=False)


@contextmanager
def active(wanted: bool) -> Iterator[None]:
    """Outside this, nothing is recalled or remembered."""
    token = _active.set(wanted)
    try:
        yield
    finally:
        _active.reset(token)


def recall(kind: str, key: str) -> dict[str, NDArray[Any]] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return arrays.decode_ragged(_entry(kind, key).read_bytes()) if _active.get() else None
    return None


def remember(kind: str, key: str, values: Mapping[str, NDArray[Any]]) -> None:
    if _active.get():
        # A cache that can only be read still serves a rerun.
        with suppress(OSError):
            write_atomically(_entry(kind, key), arrays.encode_ragged(values))


def _entry(kind: str, key: str) -> Path:
    return cache_dir() / kind / key[:2] / f"{key}.parquet"
