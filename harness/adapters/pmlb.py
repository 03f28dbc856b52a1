"""The Penn Machine Learning Benchmarks, at one pinned commit."""

from functools import cache
from typing import Any

import pmlb

from harness.adapters.downloads import fetch
from harness.catalog.loading import CATALOG, cards, read_toml
from harness.catalog.schema import Card, RemoteFile
from harness.contract.data import Source
from harness.contract.errors import UsageError, unknown

_RETIRED = "_deprecated_"


@cache
def index() -> dict[str, Any]:
    return read_toml(CATALOG / "indexes" / "pmlb.toml")


def load(name: str) -> Source:
    """PMLB's own column types are unreliable, so none are passed on."""
    entry, relative = _entry(name), f"{name}/{name}.tsv.gz"
    # The package's own download has no checksum or timeout, and does not know the newer names.
    path = fetch(RemoteFile(path=f"pmlb/{relative}", url=f"{index()['url']}/{relative}", sha256=entry["sha256"]))
    table = pmlb.fetch_data(name, local_cache_dir=str(path.parents[1]), dropna=False)
    return Source(table, task=entry["task"], options={"target": "target"})


def size(name: str) -> tuple[int, int]:
    return _entry(name)["rows"], _entry(name)["features"]


def suite(name: str) -> list[Card]:
    """Every dataset of the task `name` that PMLB has not retired, with its own card where the catalog has one."""
    entries = index()["datasets"]
    if name not in (tasks := sorted({entry["task"] for entry in entries.values()})):
        raise unknown("PMLB task", name, tasks)
    curated = {card.name: card for card in cards().values() if card.adapter == "pmlb" and card.task == name}
    return [
        curated.get(own) or Card(name=own, adapter="pmlb", source={"name": own}, credit="PMLB (Olson et al. 2017)")
        for own, entry in entries.items()
        if entry["task"] == name and not own.startswith(_RETIRED)
    ]


def _entry(name: str) -> Any:
    entries = index()["datasets"]
    if name in entries:
        return entries[name]
    if f"{_RETIRED}{name}" in entries:
        raise UsageError(f"PMLB has retired {name!r}. Its data is still there as pmlb:{_RETIRED}{name}.")
    raise unknown("PMLB dataset", name, entries)
