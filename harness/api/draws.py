"""Bootstrap draws of stored predictions. On one split they are most of a rerun's time, so they are cached."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from harness.contract.data import Columns, Floats, Truth
from harness.contract.digest import digest
from harness.contract.metric import Metric
from harness.scoring.bootstrap import Scored, bootstrap
from harness.store import memo


@dataclass(frozen=True)
class Predicted:
    split: int
    columns: Columns
    metrics: Sequence[Metric]
    scorable: Callable[[], Any]


def draws_of(
    truths: Mapping[int, Truth], cells: Sequence[Predicted], threads: int, key: str | None
) -> list[Mapping[str, Floats]]:
    """For each cell, its draws by metric. `key` stands for the scoring code and its options; None caches nothing."""
    shared = key and digest(key, truths)
    keys = [shared and _key(shared, cell) for cell in cells]
    found = [memo.recall("draws", own) if own else None for own in keys]
    missing = {
        position: cells[position] for position, draws in enumerate(found) if draws is None and cells[position].metrics
    }
    scored = [Scored(c.split, c.scorable(), c.metrics) for c in missing.values()]
    computed = bootstrap(truths, scored, threads) if scored else []
    for (position, cell), rows in zip(missing.items(), computed, strict=True):
        found[position] = draws = {metric.info.name: row for metric, row in zip(cell.metrics, rows, strict=True)}
        if own := keys[position]:
            memo.remember("draws", own, draws)
    return [draws or {} for draws in found]


def _key(shared: str, cell: Predicted) -> str:
    """Keyed on the prediction itself: a cell that is run again need not predict the same."""
    return digest(shared, cell.split, cell.columns, [metric.info.name for metric in cell.metrics])
