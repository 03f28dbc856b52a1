"""From a card to a dataset that is ready to run. Every refusal happens here, before any fit."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from harness.catalog.schema import Card
from harness.contract.data import Protocol, Source, Truth
from harness.contract.digest import digest
from harness.contract.errors import UsageError, unknown
from harness.contract.metric import Metric
from harness.contract.options import TaskOptions
from harness.contract.task import AnyTask, Baseline, Ladder
from harness.engine.environment import Environment
from harness.engine.packing import Packed, pack
from harness.engine.plan import Method, Workload
from harness.scoring.bootstrap import tested_units
from harness.store.manifest import DatasetRecord, MethodRecord, SplitRecord
from harness.tasks import get_task

# Unknown, so assumed to be slower than an untuned model and faster than a search.
_USERS_COST = 10.0


@dataclass(frozen=True)
class Request:
    """A dataset as it was asked for, with its options merged."""

    card: Card
    source: Source
    task: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Prepared:
    task: AnyTask
    protocol: Protocol
    truths: Sequence[Truth]
    metrics: Sequence[Metric]
    workload: Workload
    record: DatasetRecord
    rungs: Sequence[str]
    """Its whole ladder, chosen or not."""


def pack_methods(methods: Mapping[str, Any], environment: Environment) -> dict[str, Packed]:
    packed = {}
    for name, method in methods.items():
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"A method's name must be text, not {name!r}.")
        try:
            packed[name] = pack(method, environment, ours=False)
        except Exception as error:
            raise UsageError(
                f"The method {name!r} cannot be sent to a worker ({error}). Pass a function that builds it."
            ) from error
    return packed


def prepare(request: Request, users: Mapping[str, Packed], environment: Environment) -> Prepared:
    card, source, task = request.card, request.source, get_task(request.task)
    options = task.options.parse(request.options, f"{card.name} ({task.name})")
    data = task.prepare(source, options)
    protocol = task.protocol(data, options)
    description = task.describe(data, protocol, options)
    truths = [task.truth(data, split, options) for split in protocol.splits]
    metrics = task.metrics(options, truths[0])
    ladder = task.ladder(data, options)
    rungs = _chosen_rungs(ladder, card.baselines)
    methods = _methods(ladder, rungs, users, environment)
    workload = Workload(
        pack(task, environment, ours=True),
        data,
        protocol.splits,
        methods,
        description.size,
        options.seed,
        environment.digest,
    )
    descriptions = {rung.name: rung.description for rung in rungs}
    record = DatasetRecord(
        name=card.name,
        title=card.title or card.name,
        task=request.task,
        summary=description.summary,
        credit=card.credit,
        synthetic=card.synthetic,
        digest=digest(source.table, source.extras),
        truth_digest=_truth_digest(truths),
        options=_recorded(options),
        roles=description.roles,
        facts=description.facts,
        checks=[*source.checks, *description.checks],
        scheme=protocol.scheme,
        folds=protocol.folds,
        protocol=protocol.description,
        splits=[
            SplitRecord(train=len(split.train), test=len(split.test), digest=split_digest)
            for split, split_digest in zip(protocol.splits, workload.split_digests, strict=True)
        ],
        effective_units=_effective_units(truths),
        methods=[
            MethodRecord(
                name=m.name,
                baseline=m.name in descriptions,
                description=descriptions.get(m.name, "your method"),
            )
            for m in methods
        ],
        floor=ladder.floor,
        simple=ladder.simple,
        process=ladder.process,
        strong=ladder.strong,
        metrics=[metric.info for metric in metrics],
        primary=_primary(metrics, options.metric),
    )
    return Prepared(task, protocol, truths, metrics, workload, record, [rung.name for rung in ladder.rungs])


def _chosen_rungs(ladder: Ladder[Any], names: Sequence[str] | None) -> list[Baseline[Any]]:
    """A suite may mix tasks, so a dataset need have only some of the `names`."""
    known = [rung.name for rung in ladder.rungs]
    if names and not set(names) & set(known):
        raise unknown("baseline", names[0], known)
    return [rung for rung in ladder.rungs if (rung.default if names is None else rung.name in names)]


def _methods(
    ladder: Ladder[Any], rungs: Sequence[Baseline[Any]], users: Mapping[str, Packed], environment: Environment
) -> list[Method]:
    methods = [Method(rung.name, pack(rung.predict, environment, ours=True), True, rung.cost) for rung in rungs]
    methods += [Method(name, pack(given, environment, ours=True), True, 1) for name, given in ladder.given.items()]
    methods += [Method(name, packed, False, _USERS_COST) for name, packed in users.items()]
    names = [rung.name for rung in ladder.rungs] + [*ladder.given, *users]
    if taken := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"The name {taken[0]!r} is taken by a baseline or another method. Choose another.")
    if not methods:
        raise UsageError("There is nothing to run: list some `baselines`, or add a method.")
    return methods


def _primary(metrics: Sequence[Metric], wanted: str | None) -> str:
    names = [metric.info.name for metric in metrics if metric.info.lifts]
    if wanted is not None and wanted not in names:
        raise unknown("metric", wanted, names)
    return wanted or names[0]


def _truth_digest(truths: Sequence[Truth]) -> str:
    """In single precision: the last bits of computed weights and scales differ between processors."""
    columns = [column for truth in truths for column in truth.columns.values()]
    return digest([column.astype(np.float32) if column.dtype.kind == "f" else column for column in columns])


def _effective_units(truths: Sequence[Truth]) -> int:
    distinct = len(tested_units(truths))
    return min(distinct, sum(distinct if t.effective_units is None else t.effective_units for t in truths))


def _recorded(options: TaskOptions) -> Any:
    """Options as JSON. One that holds an object, such as a frame of predictions, is noted by its type."""
    fields = options.model_dump(warnings=False)
    return json.loads(json.dumps(fields, default=_noted))


def _noted(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return value.name if isinstance(value, Path) else type(value).__name__
