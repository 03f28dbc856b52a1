"""Does a user's method keep its task's contract? It is fitted twice on one small split, as a run would fit it."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from harness.analysis import wording
from harness.analysis.lifts import lift
from harness.api.compare import request_for
from harness.api.preparing import Request, prepare
from harness.api.run import Run
from harness.api.running import Settings, run_suite
from harness.catalog.loading import load_suite
from harness.catalog.schema import Suite
from harness.contract.errors import UsageError
from harness.engine.environment import Environment
from harness.store.manifest import DatasetRecord
from harness.tasks import get_task, task_names

CHECK_TIMEOUT = 600.0
_FIRST, _SECOND = "your method", "your method, again"


class Finding(NamedTuple):
    code: str
    status: Literal["ok", "note", "failed"]
    message: str


@dataclass(frozen=True, repr=False)
class Contract:
    """True if the method keeps the contract. Notes are advice, and do not fail it."""

    task: str
    dataset: str
    findings: list[Finding]

    @property
    def passed(self) -> bool:
        return all(finding.status != "failed" for finding in self.findings)

    def to_dict(self) -> dict[str, Any]:
        findings = [finding._asdict() for finding in self.findings]
        return {"passed": self.passed, "task": self.task, "dataset": self.dataset, "findings": findings}

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        lines = [f"  {finding.status:<6} {finding.code}: {finding.message}" for finding in self.findings]
        return "\n".join([f"{'Passed' if self else 'Failed'}: the {self.task} contract, on {self.dataset}.", *lines])


def check(
    method: Any,
    data: str | Path | pd.DataFrame | None = None,
    *,
    task: str | None = None,
    timeout: float = CHECK_TIMEOUT,
    **options: Any,
) -> Contract:
    """Check `method` on `data`, with the options of `compare`; or, given only `task`, on its `starter` dataset.

    Nothing is stored or cached.
    """
    request = request_for(_starter_card(task) if data is None else data, task, options)
    request = replace(request, options={**request.options, "splits": options.get("splits") or 1})
    planned = prepare(replace(request, card=request.card.model_copy(update={"baselines": None})), {}, Environment())
    floor = [name for name in [planned.record.floor_for(planned.record.primary)] if name in planned.record.method_names]
    card = request.card.model_copy(update={"baselines": tuple(floor)})
    with tempfile.TemporaryDirectory() as out:
        settings = Settings({_FIRST: method, _SECOND: method}, 1, timeout, False, None, out, False)
        requests = [Request(card, request.source, request.task, request.options)]
        run = run_suite(Suite(name="check", datasets=(card,)), requests, settings)
        return Contract(request.task, card.name, list(_findings(run, run.results.manifest.datasets[0])))


def _starter_card(task: str | None) -> str:
    if task is None:
        raise UsageError(f"Name the method's --task ({', '.join(task_names())}), or give DATA to check it on.")
    get_task(task)
    for card in load_suite("starter").datasets:
        if card.task == task:
            return card.name
    raise UsageError(f"The starter suite has no {task} dataset. Give DATA to check the method on.")


def _findings(run: Run, dataset: DatasetRecord) -> Iterator[Finding]:
    cells = run.results.cells[run.results.cells["method"].isin([_FIRST, _SECOND])]
    for cell in cells[cells["status"] != "ok"].itertuples():
        what = "It does not apply here" if cell.status == "skipped" else f"It ended as `{cell.status}`"
        yield Finding("fits", "failed", f"{what}{' the second time' * (cell.method == _SECOND)}. {cell.message}")
        return
    yield Finding("fits", "ok", "It runs in a worker, and predicts every test row.")
    yield from _scores(run, dataset)
    first, second = (run.predictions(method=name).drop(columns="method") for name in (_FIRST, _SECOND))
    if first.equals(second):
        yield Finding("repeatable", "ok", "Two fits give the same predictions.")
    else:
        yield Finding("repeatable", "note", "Two fits give different predictions. Fix its seed to make runs repeat.")
    if cells["key"].notna().all():
        yield Finding("cached", "ok", "Its cells are cached until its code or its parameters change.")
    else:
        yield Finding("cached", "note", "It is fitted on every run: some of its code cannot be traced to a file.")
    if warnings := run.results.details(dataset, _FIRST)[0].get("warnings"):
        yield Finding("warnings", "note", "; ".join(warnings))


def _scores(run: Run, dataset: DatasetRecord) -> Iterator[Finding]:
    results, metric = run.results, dataset.metric(dataset.primary)
    own = results.scores[results.scores["method"] == _FIRST]
    reasons = own[own["value"].isna()].groupby("metric", sort=False)["reason"].first()
    score, floor = results.score(dataset, _FIRST, metric.name), dataset.floor_for(metric.name)
    if np.isnan(score):
        yield Finding("scores", "failed", f"It has no {metric.label}, the primary metric: {reasons[metric.name]}.")
        return
    yield Finding("scores", "ok", f"Its {metric.label} is {wording.number(score, metric)}.")
    for reason, metrics in reasons.drop(metric.name, errors="ignore").groupby(lambda name: reasons[name], sort=False):
        yield Finding("scores", "note", f"It has no {', '.join(metrics.index)}: {reason}.")
    if floor in dataset.method_names and lift(results, dataset, _FIRST, floor, metric.name).verdict == "worse":
        theirs = wording.number(results.score(dataset, floor, metric.name), metric)
        yield Finding("direction", "note", f"It is worse than {floor} ({theirs}). Is its output reversed or shuffled?")
