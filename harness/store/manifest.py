"""run.json: what ran, on what, and with what."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from harness.contract.data import Check, Scheme
from harness.contract.errors import unknown
from harness.contract.metric import MetricInfo
from harness.contract.options import Strict
from harness.contract.published import Claim, Layout, PublishedTable

FORMAT = 1


class MethodRecord(Strict):
    name: str
    baseline: bool
    description: str


class SplitRecord(Strict):
    train: int
    test: int
    digest: str


class DatasetRecord(Strict):
    name: str
    title: str
    task: str
    summary: str
    credit: str
    synthetic: bool
    digest: str
    """Of the source's content."""
    truth_digest: str
    options: dict[str, Any]
    roles: dict[str, str]
    facts: dict[str, float | None]
    checks: Sequence[Check]
    scheme: Scheme
    folds: int | None
    protocol: str
    splits: Sequence[SplitRecord]
    effective_units: int
    """How many independent, informative units the splits test between them."""
    methods: Sequence[MethodRecord]
    floor: str
    simple: str
    process: str | None
    strong: str | None
    metrics: Sequence[MetricInfo]
    primary: str

    @property
    def method_names(self) -> list[str]:
        return [method.name for method in self.methods]

    def metric(self, name: str) -> MetricInfo:
        for metric in self.metrics:
            if metric.name == name:
                return metric
        raise unknown("metric", name, [metric.name for metric in self.metrics])

    def floor_for(self, metric: str) -> str:
        own = self.metric(metric).floor
        return own if own in self.method_names and own else self.floor


class Provenance(Strict):
    created: str
    seconds: float
    harness: str
    python: str
    platform: str
    jobs: int
    timeout: float
    git_commit: str | None
    git_dirty: bool | None
    versions: dict[str, str]


class Manifest(Strict):
    format: int = FORMAT
    id: str
    name: str
    title: str
    description: str
    provenance: Provenance
    datasets: Sequence[DatasetRecord]
    layout: Layout | None = None
    published: Sequence[PublishedTable] = ()
    claims: Sequence[Claim] = ()
    notes: list[str] = Field(default_factory=list)

    def dataset(self, name: str | None) -> DatasetRecord:
        """The named dataset; with no name, the only one."""
        for dataset in self.datasets:
            if dataset.name == name or (name is None and len(self.datasets) == 1):
                return dataset
        raise unknown("dataset", name, [dataset.name for dataset in self.datasets])
