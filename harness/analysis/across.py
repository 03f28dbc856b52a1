"""Comparing methods across datasets. Each dataset counts once, whatever its size."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit

from harness.analysis.intervals import Uncertainty
from harness.analysis.lifts import compared_with, lift, uncertainty, verdict_of
from harness.analysis.significance import summed
from harness.contract.data import Floats
from harness.contract.metric import MetricInfo
from harness.store.manifest import DatasetRecord
from harness.store.results import FAILED, Results

RELATIVE = MetricInfo(name="relative", label="percent of the larger score", percent=True)
_AREAS = ("roc_auc", "concordance")


def distinct(datasets: Sequence[DatasetRecord]) -> list[DatasetRecord]:
    """The first of each set of datasets that pose one problem on the same data, under whatever names and seeds."""
    kept, seen = [], set[tuple[str, str, str]]()
    for dataset in datasets:
        problem = {key: value for key, value in dataset.options.items() if key not in ("seed", "splits", "metric")}
        keys = {(dataset.task, dataset.digest, part) for part in (dataset.truth_digest, json.dumps(problem))}
        if not keys & seen:
            kept.append(dataset)
        seen |= keys
    return kept


def comparable(results: Results) -> list[tuple[list[DatasetRecord], pd.DataFrame]]:
    """Two or more distinct datasets with held-out rows, one task and one primary metric; and their `standings`."""
    grouped = defaultdict(list)
    for dataset in results.manifest.datasets:
        if dataset.scheme != "in_sample":
            grouped[dataset.task, dataset.primary].append(dataset)
    groups = [group for group in map(distinct, grouped.values()) if len(group) > 1]
    return [(group, table) for group in groups if len(table := standings(results, group)) > 1]


def needs_relative(metrics: Sequence[MetricInfo]) -> bool:
    """Errors have each dataset's own units, and different metrics share none."""
    return len({metric.name for metric in metrics}) > 1 or not metrics[0].higher_is_better


def size(score: float, other: float) -> float:
    """What a relative lift is a share of. The larger score keeps it symmetric, and an error's within 100%."""
    return max(abs(score), abs(other)) or 1.0


def standings(results: Results, group: Sequence[DatasetRecord]) -> pd.DataFrame:
    """Datasets by methods, with higher better. A failure is minus infinity; NaN is skipped, undefined or not run."""
    rows = []
    for dataset in group:
        sign = dataset.metric(dataset.primary).sign
        row = {name: sign * float(values.mean()) for name, values in results.values(dataset, dataset.primary).items()}
        rows.append(row | {name: -np.inf for name in row if results.status(dataset, name) in FAILED})
    table = pd.DataFrame(rows, index=[dataset.name for dataset in group])
    return table[np.isfinite(table).any(axis=1)].dropna(axis=1, how="all")


def mean_ranks(table: pd.DataFrame) -> pd.Series:
    """1 is best, ties share a rank, and a failure ranks last. Only methods that apply everywhere are ranked."""
    return table.dropna(axis=1).rank(axis=1, ascending=False).mean().sort_values(kind="stable")


def ranks(results: Results) -> pd.DataFrame:
    rows = []
    for group, table in comparable(results):
        ranked = mean_ranks(table)
        for method in dict.fromkeys([*ranked.index, *table.columns]):
            counts = int(table[method].notna().sum()), int(np.isneginf(table[method]).sum())
            rows.append((group[0].task, group[0].primary, method, ranked.get(method, np.nan), *counts))
    return pd.DataFrame(rows, columns=["task", "metric", "method", "mean_rank", "datasets", "failed"])


class MeanLift(NamedTuple):
    task: str
    metric: str
    method: str
    over: str
    datasets: int
    wins: int
    ties: int
    losses: int
    relative: bool
    estimate: float
    low: float
    high: float
    verdict: str
    logit_estimate: float
    logit_low: float
    logit_high: float


def mean_lift(results: Results, group: Sequence[DatasetRecord], table: pd.DataFrame, pair: tuple[str, str]) -> MeanLift:
    """Over the datasets where both apply. A failure is a loss, and leaves the mean undefined."""
    method, over = pair
    metric, shared = group[0].metric(group[0].primary), table[[method, over]].dropna()
    datasets = [dataset for dataset in group if dataset.name in shared.index]
    ours, theirs = shared.to_numpy().T
    verdicts = Counter(
        lift(results, dataset, method, over, metric.name).verdict
        if np.isfinite([a, b]).all()
        else ("better" if a > b else "worse" if a < b else "tie")
        for dataset, a, b in zip(datasets, ours, theirs, strict=True)
    )
    relative, mean, logits = needs_relative([metric]), (np.nan,) * 3, (np.nan,) * 3
    if datasets and np.isfinite([ours, theirs]).all():
        sizes = np.array([size(a, b) if relative else 1.0 for a, b in zip(ours, theirs, strict=True)])
        noises = [uncertainty(results, dataset, method, over, metric.name) for dataset in datasets]
        own = summed([Uncertainty(n[0] / s / len(sizes), n[1]) for n, s in zip(noises, sizes, strict=True)])
        mean = _interval((ours - theirs) / sizes, own.half_width)
        if metric.name in _AREAS:
            # A perfect area has no logit, so it counts as half a unit short of perfect.
            edge = 0.5 / np.maximum([dataset.effective_units for dataset in datasets], 2)
            logits = _interval(logit(ours.clip(edge, 1 - edge)) - logit(theirs.clip(edge, 1 - edge)))
    verdict = verdict_of(*mean[1:])
    wins, losses = verdicts["better"], verdicts["worse"]
    tally = len(datasets), wins, len(datasets) - wins - losses, losses
    return MeanLift(group[0].task, metric.name, method, over, *tally, relative, *mean, verdict, *logits)


def _interval(values: Floats, at_least: float = 0.0) -> tuple[float, float, float]:
    """The bootstrap over datasets with Student's allowance, which for a mean is the t interval and needs no draws.

    A few datasets may agree by chance, so it is never narrower than their own noise makes it.
    """
    mean, reach = float(values.mean()), np.nan
    if len(values) > 1:
        reach = np.fmax(Uncertainty(values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1).half_width, at_least)
    return mean, mean - float(reach), mean + float(reach)


def mean_lifts(results: Results) -> pd.DataFrame:
    """Each method over the rungs that it is compared with on single datasets."""
    rows = []
    for group, table in comparable(results):
        pairs = [(m, over) for d in group for m in d.method_names for over in compared_with(d, m, d.primary)]
        rows += [mean_lift(results, group, table, pair) for pair in dict.fromkeys(pairs) if set(pair) <= set(table)]
    return pd.DataFrame(rows, columns=MeanLift._fields)
