"""What a card and a suite may say."""

from pathlib import Path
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
    members: int | None = None
    """How many datasets a collection holds, for listings, which make no request."""

    @property
    def is_collection(self) -> bool:
        """An adapter called `<source>.suite` returns cards, which take this one's place and its options."""
        return self.adapter.endswith(".suite")


class Sizes(Strict):
    """Which of a suite's datasets to keep. The limits are inclusive, and the target is no feature."""

    min_rows: int | None = Field(None, ge=0, description="keep datasets with at least this many rows")
    max_rows: int | None = Field(None, ge=0, description="keep datasets with at most this many rows")
    min_features: int | None = Field(None, ge=0, description="keep datasets with at least this many features")
    max_features: int | None = Field(None, ge=0, description="keep datasets with at most this many features")

    @property
    def given(self) -> dict[str, int]:
        return self.model_dump(exclude_none=True)

    def admits(self, rows: int, features: int) -> bool:
        limits = (self.min_rows, rows, self.max_rows), (self.min_features, features, self.max_features)
        return all((least or 0) <= size and (most is None or size <= most) for least, size, most in limits)


class Suite(Strict):
    name: str
    folder: Path = Path()
    """Where its file is, which paths in its options are relative to."""
    title: str = ""
    description: str = ""
    datasets: tuple[Card, ...] = Field(min_length=1)
    baselines: tuple[str, ...] | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    """Options for every dataset; a dataset's own win."""
    filter: Sizes = Field(default_factory=Sizes)
    layout: Layout | None = None
    published: tuple[PublishedTable, ...] = ()
    claims: tuple[Claim, ...] = ()
