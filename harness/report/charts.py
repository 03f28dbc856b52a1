"""The charts that every run has, whatever its tasks."""

import math
import re
from collections.abc import Sequence

import numpy as np

from harness.analysis import across, wording
from harness.analysis.lifts import gains, lift, rung_below
from harness.contract.chart import Chart, Panel, Series
from harness.report.blocks import Block, Figure, flattened
from harness.report.dataset_view import short_title
from harness.report.suite_view import applying, families, methods_in
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

_MOST_PANELS = 16
_SHORTEST_TIME = 1e-3


def all_charts(results: Results) -> list[Chart]:
    own = [chart for dataset in results.manifest.datasets for chart in of_task(results, dataset)]
    return [*ladder(results), *across_splits(results), *cost(results), *own]


def coloured(results: Results, chart: Chart) -> Chart:
    """The user's methods have first pick of the colours."""
    methods = sorted((m for dataset in results.manifest.datasets for m in dataset.methods), key=lambda m: m.baseline)
    return chart.model_copy(update={"methods": list(dict.fromkeys(method.name for method in methods))})


def shown_in(results: Results, blocks: Sequence[Block]) -> list[Chart]:
    return [coloured(results, block.chart) for block in flattened(blocks) if isinstance(block, Figure)]


def of_task(results: Results, dataset: DatasetRecord) -> list[Chart]:
    datasets = results.manifest.datasets
    prefix = f"{datasets.index(dataset) + 1}_{re.sub(r'[^A-Za-z0-9]+', '_', dataset.name)}_" * (len(datasets) > 1)
    return [chart.model_copy(update={"name": prefix + chart.name}) for chart in results.charts[dataset.name]]


def ladder(results: Results) -> list[Chart]:
    datasets = results.manifest.datasets
    if len(datasets) > _MOST_PANELS:
        panels = [_spread_panel(results, family) for family in families(results)]
        caption = "Each point is one dataset's lift over the simple rung; errors are relative to that rung's."
        return [Chart(name="ladder", title="The ladder across datasets", caption=caption, panels=panels)]
    panels = [_ladder_panel(results, dataset, titled=len(datasets) > 1) for dataset in datasets]
    caption = (
        "Each bar is the 95% interval of the difference from the dashed rung: "
        "where it crosses the line, the two cannot be told apart."
    )
    return [Chart(name="ladder", title="The ladder", caption=caption, panels=panels)]


def _ladder_panel(results: Results, dataset: DatasetRecord, titled: bool) -> Panel:
    metric, methods = dataset.metric(dataset.primary), dataset.method_names
    anchor = dataset.simple if dataset.simple in methods else methods[0]
    series, labels = [], []
    for position, method in enumerate(methods):
        score, status = results.score(dataset, method, metric.name), results.status(dataset, method)
        found = lift(results, dataset, method, anchor, metric.name)
        reach = found.high - found.estimate
        series.append(
            Series(
                label=method,
                x=[position],
                y=[score],
                low=[score - reach],
                high=[score + reach],
                style="points",
            )
        )
        labels.append(f"{method} ({wording.MISSING if status == 'ok' else status})" if math.isnan(score) else method)
    level = results.score(dataset, anchor, metric.name)
    series.append(Series(label="", x=[-0.5, len(methods) - 0.5], y=[level, level], reference=True))
    axis = f"{metric.label} ({'higher' if metric.higher_is_better else 'lower'} is better)"
    return Panel(
        title=short_title(dataset) * titled, x_label="", y_label=axis, series=series, x_ticks=labels, sideways=True
    )


def _comparable_gain(results: Results, dataset: DatasetRecord, method: str, over: str) -> float:
    """Errors have each dataset's own units, so their gains are made relative."""
    if not {method, over} <= set(dataset.method_names):
        return math.nan
    gain = float(gains(results, dataset, method, over, dataset.primary).mean())
    if dataset.metric(dataset.primary).higher_is_better:
        return gain
    return gain / across.size(*(results.score(dataset, name, dataset.primary) for name in (method, over)))


def _gain_label(dataset: DatasetRecord, over: str) -> str:
    metric = dataset.metric(dataset.primary)
    return f"{'' if metric.higher_is_better else 'relative '}{metric.label} lift over {over}"


def _spread_panel(results: Results, family: list[DatasetRecord]) -> Panel:
    methods = applying(results, family)
    offsets = np.linspace(-0.25, 0.25, len(family)) * (len(family) > 1)
    series = [
        Series(
            label=m,
            x=row + offsets,
            y=[_comparable_gain(results, d, m, d.simple) for d in family],
            style="points",
        )
        for row, m in enumerate(methods)
    ]
    series.append(Series(label="", x=[-0.5, len(methods) - 0.5], y=[0, 0], reference=True))
    title, axis = f"{family[0].task}, {len(family)} datasets", _gain_label(family[0], family[0].simple)
    return Panel(title=title, x_label="", y_label=axis, series=series, x_ticks=methods, sideways=True)


def across_splits(results: Results) -> list[Chart]:
    """What each search gained over the rung below it, split by split."""
    panels = []
    for family in families(results):
        tuned = [
            (dataset, method, below)
            for dataset in family
            for method in dataset.method_names
            if (below := rung_below(dataset, method)) and "search" in results.details(dataset, method)[0]
        ]
        series = []
        for row, (dataset, method, below) in enumerate(tuned):
            by_split = gains(results, dataset, method, below, dataset.primary)
            offsets = np.linspace(-0.2, 0.2, len(by_split)) * (len(by_split) > 1)
            series.append(Series(label=method, x=row + offsets, y=by_split, style="points"))
        if tuned:
            series.append(Series(label="", x=[-0.5, len(tuned) - 0.5], y=[0, 0], reference=True))
            axis = f"{family[0].metric(family[0].primary).label} gained by tuning"
            ticks = [dataset.title for dataset, _, _ in tuned]
            panels.append(Panel(x_label="", y_label=axis, series=series, x_ticks=ticks, sideways=True))
    caption = "Each point is one split, with the first at the top of its row."
    return [Chart(name="tuning", title="The tuning gain, by split", caption=caption, panels=panels)] if panels else []


def cost(results: Results) -> list[Chart]:
    panels = []
    groups = families(results)
    for family in groups:
        floor = family[0].floor_for(family[0].primary)
        series = []
        for method in methods_in(family):
            ran = [dataset for dataset in family if method in dataset.method_names]
            seconds = np.maximum([results.cpu_seconds(dataset, method) for dataset in ran], _SHORTEST_TIME)
            lifts = [_comparable_gain(results, d, method, d.floor_for(d.primary)) for d in ran]
            if np.isfinite(lifts).any():
                series.append(Series(label=method, x=seconds, y=lifts, style="points"))
        if series:
            title, axis = (
                (family[0].task if len(family) > 1 else short_title(family[0])) * (len(groups) > 1),
                _gain_label(family[0], floor),
            )
            panels.append(
                Panel(title=title, x_label="CPU seconds for one split", y_label=axis, series=series, log_x=True)
            )
    caption = "Each point is one method on one dataset. Times under a millisecond are drawn at a millisecond."
    return [Chart(name="cost", title="Gain against cost", caption=caption, panels=panels)] if panels else []
