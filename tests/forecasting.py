"""Series for the forecasting tests, and the task run in this process."""

import numpy as np
import pandas as pd

from harness.adapters import files
from harness.contract.task import Context
from harness.scoring.scores import score
from harness.tasks.forecast.task import TASK

CONTEXT = Context(seed=0, threads=1)
COLUMNS = {"target": "y", "time_col": "ds", "series_col": "unique_id"}


def long(series, freq="MS", start="2020-01-01"):
    parts = [
        pd.DataFrame({"unique_id": name, "ds": pd.date_range(start, periods=len(values), freq=freq), "y": values})
        for name, values in series.items()
    ]
    return pd.concat(parts, ignore_index=True).astype({"y": float})


def seasonal(count=12, length=60, season=12, seed=0):
    rng, time = np.random.default_rng(seed), np.arange(length)
    waves = np.sin(2 * np.pi * (time / season + rng.random((count, 1)))) * rng.uniform(0, 20, (count, 1))
    values = 50 + waves + rng.normal(0.1, 1, (count, length)).cumsum(axis=1) + rng.normal(0, 2, (count, length))
    return {f"s{number:02}": row for number, row in enumerate(values)}


class Case:
    def __init__(self, table, columns=COLUMNS, **options):
        self.options = TASK.options.parse(columns | options, "test")
        self.data = TASK.prepare(files.load(table), self.options)
        self.protocol = TASK.protocol(self.data, self.options)
        self.description = TASK.describe(self.data, self.protocol, self.options)
        self.ladder = TASK.ladder(self.data, self.options)
        self.checks = {check.code: check.message for check in self.description.checks}
        self.defaults = [rung.name for rung in self.ladder.rungs if rung.default]

    def prediction(self, method, split=-1):
        fold = TASK.fold(self.data, self.protocol.splits[split])
        rungs = {rung.name: rung.predict for rung in self.ladder.rungs} | dict(self.ladder.given)
        return rungs[method](fold, CONTEXT) if isinstance(method, str) else TASK.predict(method, fold, CONTEXT)

    def forecast(self, method, split=-1):
        return self.prediction(method, split).columns["forecast"]

    def truth(self, split=-1):
        return TASK.truth(self.data, self.protocol.splits[split], self.options)

    def scores(self, method, split=-1):
        truth = self.truth(split)
        stored = TASK.condense(self.prediction(method, split), self.data, self.protocol.splits[split])
        metrics = TASK.metrics(self.options, truth)
        found = score(TASK, metrics, truth, stored.columns)
        return {metric.info.name: own.value for metric, own in zip(metrics, found, strict=True)}
