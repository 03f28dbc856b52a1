"""From a stored run to the gate's reference."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from harness.api.run import Run
from harness.contract.data import Floats
from harness.contract.errors import UsageError
from harness.contract.phrasing import listed
from harness.store.manifest import DatasetRecord
from harness.store.reference import DRAWS, DatasetReference, Identity, Record, Reference
from harness.store.results import FAILED

Wanted = Mapping[str, tuple[DatasetRecord, str]]
"""Datasets and their metrics, under the names that they have in the reference."""


def reference_of(run: Run, methods: Sequence[str], wanted: Wanted) -> Reference:
    return Reference(datasets={name: _dataset(run, methods, *own) for name, own in wanted.items()})


def whole(run: Run, metric: str | None) -> Wanted:
    return {dataset.name: (dataset, metric or dataset.primary) for dataset in run.results.manifest.datasets}


def save_reference(run: Run, path: Path, methods: Sequence[str], metric: str | None) -> None:
    reference = reference_of(run, methods, whole(run, metric))
    for method in methods:
        records = {name: d.methods[method] for name, d in reference.datasets.items() if method in d.methods}
        if failed := [name for name, record in records.items() if record.status in FAILED]:
            raise UsageError(f"{method} failed on {listed(failed)}, so this run cannot be a reference.")
    reference.write(path)


def _dataset(run: Run, methods: Sequence[str], dataset: DatasetRecord, metric: str) -> DatasetReference:
    results, info = run.results, dataset.metric(metric)
    records = {m: Record(status=results.status(dataset, m), scores=[]) for m in methods if m in dataset.method_names}
    values = results.values(dataset, metric)
    scored = [m for m, record in records.items() if record.status == "ok" and not np.isnan(values[m]).any()]
    for method, draws in _draws(run, dataset, scored, metric).items():
        scores = np.full(len(dataset.splits), np.nan)
        scores[results.counted_splits(dataset, metric)] = values[method]
        records[method] = Record.of(scores, draws)
    return DatasetReference(identity=Identity.of(dataset), options=dataset.options, metric=info, methods=records)


def _draws(run: Run, dataset: DatasetRecord, methods: Sequence[str], metric: str) -> dict[str, Floats]:
    """Draws of the mean over splits. A run stores them only where its own intervals need them."""
    stored = {m: draws for m in methods if (draws := run.results.mean_draws(dataset, m, metric)) is not None}
    if len(stored) == len(methods):
        return stored
    import joblib

    from harness.scoring.bootstrap import Scored, bootstrap
    from harness.tasks import get_task

    task, position = get_task(dataset.task), run.results.manifest.datasets.index(dataset)
    truths = {split: run.folder.truth(position, split) for split in range(len(dataset.splits))}
    options = task.options.parse(dataset.options, f"The stored options of {dataset.name}")
    chosen = [known for known in task.metrics(options, truths[0]) if known.info.name == metric]
    if not chosen:
        raise UsageError(f"The task {dataset.task!r} no longer has the metric {metric!r}. Run {run.name} again.")
    splits = run.results.counted_splits(dataset, metric)
    cells = [
        Scored(split, task.scorable(truths[split], run.folder.prediction(position, split, method).columns), chosen)
        for method in map(dataset.method_names.index, methods)
        for split in splits
    ]
    found = np.reshape(bootstrap(truths, cells, joblib.cpu_count(), DRAWS), (len(methods), len(splits), DRAWS))
    return dict(zip(methods, found.mean(axis=1), strict=True))
