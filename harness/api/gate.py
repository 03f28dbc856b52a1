"""Pass or fail: has a method become worse, and does it beat a baseline?"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from harness.analysis.beating import ROLES, beating, rung_named
from harness.analysis.regression import refuse_unless_paired, regressions
from harness.analysis.verdict import Comparison, Findings, Margin
from harness.api.references import reference_of, whole
from harness.api.run import Run, as_records, load
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import first_line, listed
from harness.report import gate_view, markdown
from harness.store.manifest import DatasetRecord
from harness.store.reference import Reference
from harness.store.results import FAILED

Names = str | Sequence[str] | None


@dataclass(frozen=True, repr=False)
class Gate:
    """True if the gate passed. Prints as Markdown."""

    failures: Sequence[str]
    notes: Sequence[str]
    margin: Margin
    _changes: Sequence[Comparison]
    _lifts: Sequence[Comparison]

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def comparisons(self) -> pd.DataFrame:
        """dataset, method, over, metric, score, other, estimate, p_value, detectable, verdict."""
        rows = [row._asdict() | {"metric": row.metric.name} for row in [*self._changes, *self._lifts]]
        return pd.DataFrame(rows, columns=Comparison._fields)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        said = {"failures": list(self.failures), "notes": list(self.notes), "markdown": self.to_markdown()}
        return {"passed": self.passed, "comparisons": as_records(self.comparisons), **said}

    def to_markdown(self) -> str:
        return markdown.render(gate_view.blocks(self.failures, self.notes, self._changes, self._lifts, self.margin))

    def __bool__(self) -> bool:
        return self.passed

    __repr__ = _repr_markdown_ = to_markdown


def gate(
    run: Run, against: Run | str | Path | None, method: Names, beats: Names, margin: float | str, metric: str | None
) -> Gate:
    named, baselines, allowed = _names(method), _names(beats), Margin.parse(margin)
    if against is None and not baselines:
        raise UsageError("Give --against OLD_RUN, --beats BASELINE or both; or --save FILE to write a reference.")
    _check_metric(run, metric)
    changes = Findings() if against is None else _against(run, against, named, metric, allowed)
    lifts = _beats(run, named, baselines, metric, allowed) if baselines else Findings()
    failures = [*_failed_cells(run, named), *changes.failures, *lifts.failures]
    return Gate(failures, [*lifts.notes, *changes.notes], allowed, changes.comparisons, lifts.comparisons)


def subjects(run: Run, method: Names, metric: str | None = None) -> list[str]:
    """The named methods; by default the user's, or the baselines if the run has no others."""
    _check_metric(run, metric)
    for name in _names(method):
        if name not in _methods(run):
            raise unknown("method", name, _methods(run))
    return _names(method) or _methods(run, users=True) or _methods(run)


def _names(given: Names) -> list[str]:
    return [given] if isinstance(given, str) else list(dict.fromkeys(given or ()))


def _methods(run: Run, users: bool = False) -> list[str]:
    records = [method for dataset in run.results.manifest.datasets for method in dataset.methods]
    return list(dict.fromkeys(method.name for method in records if not (users and method.baseline)))


def _check_metric(run: Run, metric: str | None) -> None:
    for dataset in run.results.manifest.datasets:
        if metric not in (None, *(known := [info.name for info in dataset.metrics if info.lifts])):
            raise unknown(f"metric on {dataset.name}:", metric, known)


def _failed_cells(run: Run, named: Sequence[str]) -> list[str]:
    cells = run.results.cells
    failed = cells[cells["status"].isin(FAILED) & (cells["method"].isin(named) | (not named))]
    lines = []
    for (method, status), own in failed.groupby(["method", "status"], sort=False):
        cause = first_line(own["message"].iloc[0])
        lines.append(f"{method} failed on {listed(list(own['dataset'].unique()))} ({status}): {cause}")
    return lines


def _against(run: Run, against: Run | str | Path, named: Sequence[str], metric: str | None, margin: Margin) -> Findings:
    old, notes = _reference(against, named, metric), []
    for name in named:
        if name not in (known := dict.fromkeys([*old.method_names, *_methods(run)])):
            raise unknown("method", name, known)
    datasets = _matched(run, old)
    refuse_unless_paired(old, datasets)
    methods = named or old.method_names
    new = reference_of(run, methods, {name: (own, old.datasets[name].metric.name) for name, own in datasets.items()})
    found = regressions(old, new, methods, margin)
    paired = {dataset.name for dataset in datasets.values()}
    extra = [dataset.name for dataset in run.results.manifest.datasets if dataset.name not in paired]
    if extra := extra + [name for name in _methods(run, users=True) if not named and name not in methods]:
        notes.append(f"Not in the reference, so not compared with it: {listed(extra)}.")
    if found.comparisons and all(row.verdict == "unchanged" for row in found.comparisons):
        notes.append("Every score equals the reference's.")
    elif any(row.verdict == "worse" for row in found.comparisons) and not margin.size:
        notes.append("If the method's seed alone can move its score this much, fix the seed or give a --margin.")
    found.notes += notes
    return found


def _reference(against: Run | str | Path, named: Sequence[str], metric: str | None) -> Reference:
    if not isinstance(against, Run | str | Path):
        raise UsageError("`against` is a run, a run's folder or a reference file.")
    if not isinstance(against, Run):
        path = Path(against).expanduser()
        if not path.exists():
            raise UsageError(f"There is no run or reference at {path}. `harness gate RUN --save FILE` writes one.")
        if not path.is_dir():
            old = Reference.read(path)
            if other := {dataset.metric.name for dataset in old.datasets.values() if metric} - {metric}:
                raise UsageError(f"{path} holds {min(other)}, not {metric}. Write it again with --metric {metric}.")
            return old
        against = load(path)
    return reference_of(against, named or subjects(against, None), whole(against, metric))


def _matched(run: Run, old: Reference) -> dict[str, DatasetRecord]:
    """By name. A lone dataset is named after its file, which may have been renamed."""
    datasets = run.results.manifest.datasets
    if len(datasets) == len(old.datasets) == 1:
        return dict(zip(old.datasets, datasets, strict=True))
    return {dataset.name: dataset for dataset in datasets if dataset.name in old.datasets}


def _beats(run: Run, named: Sequence[str], baselines: Sequence[str], metric: str | None, margin: Margin) -> Findings:
    methods = subjects(run, named) if named else [m for m in _methods(run, users=True) if m not in baselines]
    if not methods:
        raise UsageError(f"Say which method must beat {baselines[0]} with --method: {', '.join(_methods(run))}.")
    for name in baselines:
        if not any(rung_named(dataset, name, dataset.primary) for dataset in run.results.manifest.datasets):
            roles = [r for r in ROLES if any(rung_named(d, r, d.primary) for d in run.results.manifest.datasets)]
            raise unknown("baseline", name, [*_methods(run), *roles])
    return beating(run.results, methods, baselines, metric, margin)
