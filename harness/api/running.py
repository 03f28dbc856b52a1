"""The one path that `bench` and `compare` share: prepare, execute, score, store."""

import os
import platform
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import pandas as pd
from rich.console import Console
from rich.progress import track

from harness.analysis.intervals import uses_bootstrap
from harness.api.intake import Intake
from harness.api.methods import resolve_methods
from harness.api.preparing import Request, pack_methods
from harness.api.recording import Recorder
from harness.api.run import Run, folder_name
from harness.api.selection import naming
from harness.catalog.schema import Suite
from harness.engine.environment import Environment, git_state
from harness.engine.execute import Execution, execute, open_workers
from harness.engine.plan import Cell
from harness.engine.workers import Workers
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
        jobs = joblib.cpu_count() if self.jobs in (None, -1) else self.jobs
        fields = {"jobs": jobs, "timeout": self.timeout, "cache": self.cache, "scheduler": self.scheduler}
        return Execution.parse(fields, "Settings")


def run_suite(suite: Suite, requests: Iterable[Request], settings: Settings, notes: Sequence[str] = ()) -> Run:
    started = time.perf_counter()
    execution, environment = settings.execution(), Environment()
    users = pack_methods(resolve_methods(settings.methods), environment)
    run_id = new_run_id()
    final = Path(settings.out or Path("results", folder_name(suite.name))).expanduser().absolute() / run_id
    with _no_empty_folders(final), staged(final) as folder, TemporaryDirectory(dir=folder.path) as shelf:
        with closing(open_workers(execution, environment)) as workers:
            intake = Intake(folder, Path(shelf), workers, execution.cache)
            for request in _counted(requests, len(suite.datasets), settings.progress):
                with naming(request.card.name) if len(suite.datasets) > 1 else nullcontext():
                    intake.add(request, users, environment)
            intake.refuse_unknown_baselines()
            recorders = intake.recorders
            # The bootstrap holds all of a dataset's predictions at once in any case.
            recorders[0].keeps = len(recorders) == 1 and uses_bootstrap(recorders[0].record)
            _run_cells(intake.cells, recorders, workers, execution.cache, settings.progress)
        scores = [recorder.scores() for recorder in recorders]
        records, charts = zip(*map(Recorder.conclude, recorders, scores), strict=True)
        draws = [row for recorder in recorders for row in recorder.draws(execution.jobs, execution.cache)]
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
                provenance=_provenance(workers.jobs, execution.timeout, environment, time.perf_counter() - started),
                datasets=records,
                layout=suite.layout,
                published=suite.published,
                claims=suite.claims,
                notes=[*notes, *workers.notes()],
            )
        )
    return Run(RunFolder(final))


@contextmanager
def _no_empty_folders(final: Path) -> Iterator[None]:
    """A run that is refused leaves nothing behind."""
    made = [parent for parent in final.parents if not os.access(parent, os.F_OK)]
    try:
        yield
    finally:
        with suppress(OSError):
            for parent in made:
                parent.rmdir()


def _counted(requests: Iterable[Request], total: int, show: bool | None) -> Iterable[Request]:
    """Downloading and preparing a large suite takes minutes."""
    console = Console(stderr=True, force_jupyter=False)
    if total == 1 or show is False or not console.is_terminal:
        return requests
    return track(requests, "Preparing the datasets", total=total, console=console, transient=True)


def _run_cells(
    cells: Sequence[Cell], recorders: Sequence[Recorder], workers: Workers, cache: bool, show: bool | None
) -> None:
    left = Counter(cell.expensive for cell in cells)
    with (
        Progress([recorder.record for recorder in recorders], len(cells), show) as progress,
        closing(execute(cells, [recorder.shipment for recorder in recorders], workers, cache)) as finished,
    ):
        for done in finished:
            recorders[done.cell.dataset].add(done)
            progress.advance()
            left[done.cell.expensive] -= 1
            if left[True] and not (left[False] or done.cell.expensive or done.cached):
                progress.preview(pd.concat([recorder.scores() for recorder in recorders]))


def _provenance(jobs: int, timeout: float, environment: Environment, seconds: float) -> Provenance:
    commit, dirty = git_state()
    return Provenance(
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        seconds=seconds,
        harness=environment.versions.get("baseline-harness", "unknown"),
        python=platform.python_version(),
        platform=f"{platform.system()} {platform.machine()}",
        jobs=jobs,
        timeout=timeout,
        git_commit=commit,
        git_dirty=dirty,
        versions=environment.versions,
    )
