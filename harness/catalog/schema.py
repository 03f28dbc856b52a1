"""What a card and a suite may say."""

from typing import Any

from pydantic import Field

from harness.contract.options import Strict
from harness.contract.published import Claim, Layout, PublishedTable


class RemoteFile(Strict):
    path: str
    """Its place in the cache and in a mirror."""
    url: str
    sha256: str = Field(pattern="^[0-9a-f]{64}$")


class Card(Strict):
    """One dataset: where it comes from, and the roles of its columns."""

    name: str
    title: str = ""
    task: str | None = None
    adapter: str
    source: dict[str, Any] = Field(default_factory=dict)
    """Keyword arguments of the adapter. A `path` is relative to the suite's file."""
    files: dict[str, RemoteFile] = Field(default_factory=dict)
    """Downloaded, verified, and passed to the adapter as paths under these names."""
    options: dict[str, Any] = Field(default_factory=dict)
    baselines: tuple[str, ...] | None = None
    """The rungs to run; by default the suite's, or else the task's."""
    credit: str = ""
    synthetic: bool = False


class Suite(Strict):
    name: str
    title: str = ""
    description: str = ""
    datasets: tuple[Card, ...] = Field(min_length=1)
    baselines: tuple[str, ...] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    """Options for every dataset; a dataset's own win."""
    layout: Layout | None = None
    published: tuple[PublishedTable, ...] = ()
    claims: tuple[Claim, ...] = ()
