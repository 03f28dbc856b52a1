"""The one path that `bench` and `compare` share: prepare, execute, score, store."""

import platform
import re
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import loky
import pandas as pd

from harness.api.methods import resolve_methods
from harness.api.preparing import Prepared, Request, pack_methods, prepare
from harness.api.recording import Recorder
from harness.api.run import Run, folder_name
from harness.catalog.schema import Suite
from harness.engine.environment import Environment, git_state
from harness.engine.execute import Execution, execute
from harness.engine.plan import plan
from harness.report.progress import Progress
from harness.store.folder import RunFolder, new_run_id, staged
from harness.store.manifest import Manifest, Provenance

DEFAULT_TIMEOUT = 3600.0


@dataclass(frozen=True)
class Settings:
    """What `bench` and `compare` both take, beside the options of the task."""

    methods: Mapping[str, Any] | None
    jobs: int | None
    timeout: float
    cache: bool
    scheduler: str | None
    out: str | Path | None
    progress: bool | None

    def execution(self) -> Execution:
        jobs = loky.cpu_count() if self.jobs in (None, -1) else self.jobs
        fields = {"jobs": jobs, "timeout": self.timeout, "cache": self.cache, "scheduler": self.scheduler}
        return Execution.parse(fields, "Settings")


def run_suite(suite: Suite, requests: Iterable[Request], settings: Settings, notes: Sequence[str] = ()) -> Run:
    started = time.perf_counter()
    execution, environment = settings.execution(), Environment()
    users = pack_methods(resolve_methods(settings.methods), environment)
    datasets = [prepare(request, users, environment) for request in requests]
    run_id = new_run_id()
    final = Path(settings.out or Path("results", folder_name(suite.name))).absolute() / run_id
    with staged(final) as folder:
        recorders = _run_cells(datasets, folder, execution, settings.progress)
        scores = [recorder.scores() for recorder in recorders]
        records, charts = zip(*map(Recorder.conclude, recorders, scores), strict=True)
        draws = [row for recorder in recorders for row in recorder.draws(execution.jobs)]
        folder.write_table("cells", pd.concat([recorder.cells() for recorder in recorders]))
        folder.write_table("scores", pd.concat(scores))
        folder.write_table("draws", pd.DataFrame(draws, columns=["dataset", "method", "split", "metric", "draws"]))
        folder.write_charts({record.name: own for record, own in zip(records, charts, strict=True)})
        folder.write_manifest(
            Manifest(
                id=run_id,
                name=suite.name,
                title=suite.title or suite.name,
                description=re.sub(r"(?<!\n)\n(?!\n)", " ", suite.description.strip()),
                provenance=_provenance(execution, environment, time.perf_counter() - started),
                datasets=records,
                layout=suite.layout,
                published=suite.published,
                claims=suite.claims,
                notes=notes,
            )
        )
    return Run(RunFolder(final))


def _run_cells(
    datasets: Sequence[Prepared], folder: RunFolder, execution: Execution, show: bool | None
) -> list[Recorder]:
    recorders = [Recorder(prepared, position, folder) for position, prepared in enumerate(datasets)]
    workloads = [prepared.workload for prepared in datasets]
    cells = plan(workloads)
    left = Counter(cell.expensive for cell in cells)
    with (
        Progress([prepared.record for prepared in datasets], len(cells), show) as progress,
        closing(execute(cells, workloads, execution, folder.path)) as finished,
    ):
        for done in finished:
            recorders[done.cell.dataset].add(done)
            progress.advance()
            left[done.cell.expensive] -= 1
            if left[True] and not (left[False] or done.cell.expensive or done.cached):
                progress.preview(pd.concat([recorder.scores() for recorder in recorders]))
    return recorders


def _provenance(execution: Execution, environment: Environment, seconds: float) -> Provenance:
    commit, dirty = git_state()
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=seconds,
        harness=environment.versions.get("baseline-harness", "unknown"),
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        jobs=execution.jobs,
        timeout=execution.timeout,
        git_commit=commit,
        git_dirty=dirty,
        versions=environment.versions,
    )
