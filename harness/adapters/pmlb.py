"""The Penn Machine Learning Benchmarks, at one pinned commit."""

from functools import cache
from typing import Any

import pmlb

from harness.adapters.downloads import fetch
from harness.catalog.loading import CATALOG, read_toml
from harness.catalog.schema import RemoteFile
from harness.contract.data import Source
from harness.contract.errors import unknown


@cache
def index() -> dict[str, Any]:
    return read_toml(CATALOG / "indexes" / "pmlb.toml")


def load(name: str) -> Source:
    entries = index()["datasets"]
    if name not in entries:
        raise unknown("PMLB dataset", name, entries)
    relative = f"{name}/{name}.tsv.gz"
    # The package's own download has no checksum or timeout, and does not know the newer names.
    path = fetch(
        RemoteFile(path=f"pmlb/{relative}", url=f"{index()['url']}/{relative}", sha256=entries[name]["sha256"])
    )
    table = pmlb.fetch_data(name, local_cache_dir=str(path.parents[1]), dropna=False)
    return Source(table, task=entries[name]["task"], options={"target": "target"})
