"""What is shown on standard error while cells run."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Self

import pandas as pd
from rich import progress
from rich.console import Console

from harness.analysis import wording
from harness.report import terminal
from harness.report.blocks import Table
from harness.store.manifest import DatasetRecord

_SECONDS_BETWEEN_LOG_LINES = 15


class Progress:
    """A bar in a terminal, and an occasional line in a log."""

    def __init__(self, datasets: Sequence[DatasetRecord], cells: int, show: bool | None) -> None:
        console = Console(stderr=True, force_jupyter=False)
        self._shown = console.is_terminal if show is None else show
        self._datasets, self._cells, self._done = datasets, cells, 0
        self._logged = time.monotonic()
        columns = progress.BarColumn(), progress.MofNCompleteColumn(), "cells", progress.TimeElapsedColumn()
        self._bar = progress.Progress(
            *columns,
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            disable=not (self._shown and console.is_terminal),
        )
        self._task = self._bar.add_task("", total=cells)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def advance(self) -> None:
        self._done += 1
        self._bar.advance(self._task)
        if self._shown and self._bar.disable and time.monotonic() - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged = time.monotonic()
            self._bar.console.print(f"{self._done} of {self._cells} cells done", highlight=False)

    def preview(self, scores: pd.DataFrame) -> None:
        """The cheap rungs' scores, to read while the expensive ones run."""
        if not self._shown:
            return
        groups = scores.groupby(["dataset", "metric", "method"], sort=False)["value"]
        means, ended = groups.mean().where(groups.count() == groups.size()), groups.size()
        rows = defaultdict(list)
        for dataset in self._datasets:
            metric = dataset.metric(dataset.primary)
            keys = [(dataset.name, metric.name, name) for name in dataset.method_names]
            texts = {
                key[2]: wording.number(means[key], metric) for key in keys if ended.get(key) == len(dataset.splits)
            }
            rows[metric.label, tuple(texts)].append([dataset.name, *texts.values()])
        tables = [Table("", f"So far: {label}", ["dataset", *names], own) for (label, names), own in rows.items()]
        terminal.show(tables, self._bar.console)
        self._bar.console.print()
