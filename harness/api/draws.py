"""Bootstrap draws of stored predictions. On one split they are most of a rerun's time, so they are cached."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness.contract.data import Columns, Floats, Truth
from harness.contract.digest import digest
from harness.contract.metric import Metric
from harness.contract.paths import cache_dir, write_atomically
from harness.contract.task import AnyTask
from harness.scoring.bootstrap import Scored, bootstrap
from harness.store import arrays


@dataclass(frozen=True)
class Predicted:
    split: int
    columns: Columns
    metrics: Sequence[Metric]


def draws_of(
    task: AnyTask, truths: Mapping[int, Truth], cells: Sequence[Predicted], threads: int, key: str | None
) -> list[Mapping[str, Floats]]:
    """For each cell, its draws by metric. `key` stands for the scoring code and its options; None caches nothing."""
    shared = key and digest(key, truths)
    entries = [_entry(shared, cell) if shared else None for cell in cells]
    found = [_read(entry) if cell.metrics else {} for cell, entry in zip(cells, entries, strict=True)]
    missing = {position: cells[position] for position, draws in enumerate(found) if draws is None}
    scored = [Scored(c.split, task.scorable(truths[c.split], c.columns), c.metrics) for c in missing.values()]
    computed = bootstrap(truths, scored, threads) if scored else []
    for (position, cell), rows in zip(missing.items(), computed, strict=True):
        found[position] = draws = {metric.info.name: row for metric, row in zip(cell.metrics, rows, strict=True)}
        if entry := entries[position]:
            # A cache that can only be read still serves a rerun.
            with suppress(OSError):
                write_atomically(entry, arrays.encode(draws, {}))
    return [draws or {} for draws in found]


def _entry(shared: str, cell: Predicted) -> Path:
    """Keyed on the prediction itself: a cell that is run again need not predict the same."""
    key = digest(shared, cell.split, cell.columns, [metric.info.name for metric in cell.metrics])
    return cache_dir() / "draws" / key[:2] / f"{key}.parquet"


def _read(entry: Path | None) -> Mapping[str, Floats] | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return arrays.decode(entry.read_bytes())[0] if entry else None
    return None
