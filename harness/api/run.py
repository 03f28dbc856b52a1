"""A stored run, as users see it."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from harness.analysis import across
from harness.analysis.claims import check_claims
from harness.analysis.lifts import all_lifts
from harness.analysis.published import compare_published
from harness.contract.errors import UsageError, unknown
from harness.store.folder import RunFolder, find_run
from harness.store.results import FAILED, Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from harness.api.gate import Gate


def load(path: str | Path) -> Run:
    """Open a run's folder, or the latest run in a folder such as `results/pmlb6`."""
    return Run(find_run(Path(path).expanduser()))


def folder_name(name: str) -> str:
    """A run's name as one safe path component. `reference` is kept for the committed runs."""
    safe = re.sub(r"[^\w.@+-]+", "_", name).strip("._") or "run"
    return "reference_" if safe.lower() == "reference" else safe


class Run:
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.results = Results.read(folder)

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def name(self) -> str:
        return self.results.manifest.name

    @property
    def scores(self) -> pd.DataFrame:
        """dataset, method, split, metric, value, status, and the reason for a missing value."""
        return self.results.scores.copy()

    @property
    def cells(self) -> pd.DataFrame:
        """Each cell's status, message, timings and details."""
        return self.results.cells.copy()

    @cached_property
    def lifts(self) -> pd.DataFrame:
        """dataset, method, over, metric, estimate, low, high, verdict. Positive means that the method is better."""
        return all_lifts(self.results)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """task, metric, method, mean_rank, datasets, failed. Empty unless several datasets share a task and metric."""
        return across.ranks(self.results)

    @cached_property
    def mean_lifts(self) -> pd.DataFrame:
        """Across datasets: wins, ties, losses, and the mean lift with its interval, also in logit(AUC)."""
        return across.mean_lifts(self.results)

    @property
    def checks(self) -> pd.DataFrame:
        rows = [(d.name, c.code, c.column, c.message) for d in self.results.manifest.datasets for c in d.checks]
        return pd.DataFrame(rows, columns=["dataset", "code", "column", "message"])

    @cached_property
    def published(self) -> pd.DataFrame:
        return compare_published(self.results)

    @cached_property
    def claims(self) -> pd.DataFrame:
        return check_claims(self.results)

    @property
    def counts(self) -> dict[str, int]:
        """`ran` and `cached` add up to all cells; `failed` ones are among those that ran."""
        cells = self.results.cells
        cached, failed = int(cells["cached"].sum()), int(cells["status"].isin(FAILED).sum())
        return {"ran": len(cells) - cached, "cached": cached, "failed": failed}

    @property
    def ok(self) -> bool:
        """No cell failed, and no published value differs."""
        return not self.counts["failed"] and not (self.published["verdict"] == "differs").any()

    def predictions(
        self, dataset: str | None = None, method: str | None = None, split: int | None = None
    ) -> pd.DataFrame:
        """Stored predictions beside their truth, for every finished cell that matches.

        A column with several values a row, such as `probability`, is spread as `probability_0`, `probability_1`...
        """
        manifest, cells = self.results.manifest, self.results.cells
        for column, wanted in {"dataset": dataset, "method": method, "split": split}.items():
            if wanted is not None:
                if wanted not in set(cells[column]):
                    raise unknown(column, wanted, cells[column].unique())
                cells = cells[cells[column] == wanted]
        frames = []
        for cell in cells[cells["status"] == "ok"].itertuples():
            record = manifest.dataset(cell.dataset)
            position = manifest.datasets.index(record)
            truth = self.folder.truth(position, cell.split)
            stored = self.folder.prediction(position, cell.split, record.method_names.index(cell.method))
            frame: dict[str, Any] = {"dataset": cell.dataset, "method": cell.method, "split": cell.split}
            for name, values in {**truth.columns, **stored.columns}.items():
                frame |= {name: values} if values.ndim == 1 else {f"{name}_{i}": v for i, v in enumerate(values.T)}
            frames.append(pd.DataFrame(frame))
        if not frames:
            raise UsageError("None of those cells finished, so they have no predictions. See `run.cells`.")
        return pd.concat(frames, ignore_index=True)

    def gate(
        self,
        against: Run | str | Path | None = None,
        *,
        method: str | Sequence[str] | None = None,
        beats: str | Sequence[str] | None = None,
        margin: float | str = 0.0,
        metric: str | None = None,
    ) -> Gate:
        """True unless a method is worse than in `against` (a run or a reference file), or fails to beat `beats`.

        Differences within `margin` (0.005, or "1%") do not count. A missing or failed cell fails; runs on
        different data or splits raise UsageError.
        """
        from harness.api.gate import gate

        return gate(self, against, method, beats, margin, metric)

    def save_reference(
        self, path: str | Path, *, method: str | Sequence[str] | None = None, metric: str | None = None
    ) -> Path:
        """Write what `gate(against=path)` needs of this run, as a small file to commit."""
        from harness.api.gate import subjects
        from harness.api.references import save_reference

        target = Path(path).expanduser()
        save_reference(self, target, subjects(self, method, metric), metric)
        return target

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        manifest = self.results.manifest
        names = "scores", "lifts", "checks", "published", "claims", "ranks", "mean_lifts"
        tables = {name: as_records(getattr(self, name)) for name in names}
        datasets = json.loads(manifest.model_dump_json(include={"datasets"}))
        return {"name": self.name, "run": str(self.path), **datasets, **tables, "cells": self.counts}

    def to_markdown(self) -> str:
        from harness.report import markdown, outline

        return markdown.render(outline.summary(self.results))

    def plot(self, name: str | None = None) -> Figure:
        """One of the report's figures; by default, the ladder."""
        from harness.report import across_view, charts, figures

        available = {
            chart.name: chart for chart in [*charts.all_charts(self.results), *across_view.charts(self.results)]
        }
        if name is not None and name not in available:
            raise unknown("figure", name, available)
        return figures.draw(charts.coloured(self.results, available[name or "ladder"]))

    def report(self, folder: str | Path | None = None) -> Path:
        """Render HTML, Markdown, LaTeX, CSV and figures into `folder`; by default, `reports/<name>`."""
        from harness.report.writing import write_report

        return write_report(self.results, Path(folder or Path("reports", folder_name(self.name))).expanduser())

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {len(self.results.cells)} cells at {self.path}>"

    def __str__(self) -> str:
        from harness.report import outline, terminal

        return terminal.as_text(outline.summary(self.results))

    def _repr_html_(self) -> str:
        from harness.report import html

        return html.embedded(self.results)


def as_records(table: pd.DataFrame) -> Any:
    """Rows for strict JSON, which has no NaN."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
