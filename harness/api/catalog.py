"""Looking into the catalog, and downloading ahead of a run."""

from collections.abc import Sequence
from pathlib import Path

from harness.adapters import load_source
from harness.api.selection import naming, select
from harness.catalog import loading
from harness.tasks import task_names


def listing() -> dict[str, list[dict[str, object]]]:
    """The shipped suites and dataset cards, and the tasks that are installed."""
    suites = map(loading.load_suite, loading.suite_names())
    return {
        "suites": [
            {"name": s.name, "datasets": sum(card.members or 1 for card in s.datasets), "title": s.title}
            for s in suites
        ],
        "datasets": [{"name": c.name, "task": c.task, "title": c.title} for c in loading.cards().values()],
        "tasks": [{"name": name} for name in task_names()],
    }


def fetch(
    suite: str | Path, only: Sequence[str] | str = (), skip: Sequence[str] | str = (), **sizes: int | None
) -> dict[str, int]:
    """Download, verify and read a suite's data, so that it runs offline. Returns each dataset's row count.

    Datasets are chosen as in `bench`.
    """
    rows = {}
    for card in select(suite, only, skip, {name: size for name, size in sizes.items() if size is not None}).datasets:
        with naming(card.name):
            rows[card.name] = len(load_source(card).table)
    return rows
