"""The parts of a report that span datasets."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from harness.analysis import reading
from harness.analysis.lifts import rung_below
from harness.contract.phrasing import counted, first_line, listed, shortened
from harness.contract.published import Layout
from harness.report.blocks import Block, Entry, Items, Table
from harness.report.dataset_view import interval_note
from harness.report.entries import LEGEND, cost_entry, lift_entry, score_entry
from harness.store.manifest import DatasetRecord
from harness.store.results import FAILED, Results

_PROBLEMS_LISTED = 20


def families(results: Results) -> list[list[DatasetRecord]]:
    """Datasets that can share a table: those of one task and one primary metric."""
    grouped = defaultdict(list)
    for dataset in results.manifest.datasets:
        grouped[dataset.task, dataset.primary].append(dataset)
    return list(grouped.values())


def methods_in(datasets: Sequence[DatasetRecord]) -> list[str]:
    by_length = sorted(datasets, key=lambda dataset: -len(dataset.methods))
    return list(dict.fromkeys(name for dataset in by_length for name in dataset.method_names))


def applying(results: Results, datasets: Sequence[DatasetRecord]) -> list[str]:
    """The methods that are not skipped on all of these."""
    ran = {m for dataset in datasets for m in dataset.method_names if results.status(dataset, m) != "skipped"}
    return [method for method in methods_in(datasets) if method in ran]


def source_table(results: Results, layout: Layout) -> Table:
    """Our numbers in the layout of the source's own table."""
    datasets = results.manifest.datasets
    methods = methods_in(datasets)
    rows = []
    for dataset in datasets:
        metrics = [name for name in layout.metrics if name in [metric.name for metric in dataset.metrics]]
        split = layout.split if layout.split is None or layout.split < len(dataset.splits) else None
        scores = {
            method: {metric: score_entry(results, dataset, method, metric, split) for metric in metrics}
            for method in dataset.method_names
        }
        best = None
        if layout.bold in metrics and layout.bold:
            sign = dataset.metric(layout.bold).sign
            scored = [own[layout.bold] for own in scores.values() if own[layout.bold].value is not None]
            best = max(scored, key=lambda entry: sign * (entry.value or 0), default=Entry("")).text
        row = [Entry(dataset.title)]
        for method in methods:
            own = scores.get(method, {})
            texts = [entry.text.removesuffix("%") for entry in own.values()]
            text = texts[0] if texts and all(e.value is None for e in own.values()) else " / ".join(texts)
            key = own.get(layout.bold or "", Entry(""))
            row.append(Entry(text, key.value, key.tone, bold=key.text == best))
        rows.append(row)
    header = ["Dataset", *(layout.headings.get(method, method) for method in methods)]
    return Table(
        "table",
        layout.title,
        header,
        rows,
        "The best in each row, after rounding, is bold." * bool(layout.bold),
    )


def overview(results: Results) -> Table:
    """Each dataset's headline score, with its two lifts."""
    datasets = results.manifest.datasets
    one_metric = len({dataset.primary for dataset in datasets}) == 1
    rows = []
    for dataset in datasets:
        metric = dataset.metric(dataset.primary)
        for method in reading.subjects(results, dataset):
            score = score_entry(results, dataset, method, metric.name)
            overs = dataset.floor_for(metric.name), dataset.simple
            rows.append(
                [
                    Entry(dataset.name + " (synthetic)" * (dataset.synthetic and "synthetic" not in dataset.name)),
                    Entry(method),
                    score if one_metric else replace(score, text=f"{metric.label} {score.text}"),
                    *(lift_entry(results, dataset, method, over, metric.name) for over in overs),
                ]
            )
    floors, simples = {d.floor_for(d.primary) for d in datasets}, {d.simple for d in datasets}
    header = [
        "dataset",
        "method",
        datasets[0].metric(datasets[0].primary).label if one_metric else "score",
        f"over {floors.pop() if len(floors) == 1 else 'the floor'}",
        f"over {simples.pop() if len(simples) == 1 else 'the simple rung'}",
    ]
    yours = sum(not method.baseline for method in datasets[0].methods)
    who = "Your best method" if yours > reading.MOST_SUBJECTS else "Your methods" if yours else "The best baseline"
    title = f"{who} on each dataset, with its two lifts"
    baselines = {method.name for dataset in datasets for method in dataset.methods if method.baseline}
    notes = dict.fromkeys(map(interval_note, datasets))
    note = next(iter(notes)) if len(notes) == 1 else "± is a 95% interval; each dataset's view says of which kind."
    if yours and any(row[1].text in baselines for row in rows):
        rows.sort(key=lambda row: row[1].text in baselines)
        note += " Where none of yours applies, the best baseline stands in."
    return Table("summary", title, header, rows, f"{note} {LEGEND}", labels=2)


def _grid(
    name: str,
    title: str,
    family: Sequence[DatasetRecord],
    methods: Sequence[str],
    entry: Callable[[DatasetRecord, str], Entry],
) -> Table:
    rows = [
        [
            Entry(dataset.name),
            *(entry(dataset, m) if m in dataset.method_names else Entry("") for m in methods),
        ]
        for dataset in family
    ]
    return Table(name, title, ["dataset", *methods], rows)


def means(results: Results, family: Sequence[DatasetRecord]) -> Table:
    metric, splits = family[0].metric(family[0].primary), {len(dataset.splits) for dataset in family}
    over = "the splits" if len(splits) > 1 else f"{max(splits)} splits"
    title = f"{family[0].task}: {metric.label}" + f", mean over {over}" * (max(splits) > 1)
    methods = applying(results, family)
    return _grid("means", title, family, methods, lambda d, m: score_entry(results, d, m, metric.name))


def steps(results: Results, family: Sequence[DatasetRecord]) -> Table:
    metric = family[0].metric(family[0].primary)
    methods = [m for m in methods_in(family) if any(m in d.method_names and rung_below(d, m) for d in family)]
    title = f"{family[0].task}: what each rung adds to the one below, in {metric.label}"
    return _grid("steps", title, family, methods, lambda d, m: lift_entry(results, d, m, rung_below(d, m), metric.name))


def costs(results: Results, family: Sequence[DatasetRecord]) -> Table:
    title = f"{family[0].task}: CPU seconds for one split"
    return _grid("costs", title, family, applying(results, family), lambda d, m: cost_entry(results, d, m))


def searches(results: Results) -> Items:
    """Which search ran, and how many fits it made."""
    fits: Counter[tuple[str, str]] = Counter()
    cells: Counter[tuple[str, str]] = Counter()
    for dataset in results.manifest.datasets:
        for method in dataset.method_names:
            for details in results.details(dataset, method):
                if "search" in details:
                    fits[method, details["search"]] += details["fits"]
                    cells[method, details["search"]] += 1
    items = [
        f"{method}: {search} search, {math.ceil(total / cells[method, search])} cross-validation fits a split "
        f"({total:,} in all), then a refit of each winner"
        for (method, search), total in fits.items()
    ]
    return Items("Search", items)


def problems(results: Results) -> list[Block]:
    """Cells that did not finish, one line for each cause."""
    unfinished = results.cells[results.cells["status"] != "ok"]
    causes = unfinished["message"].map(first_line)
    alike = defaultdict(list)
    for (method, status, cause), cells in unfinished.groupby(["method", "status", causes], sort=False):
        alike[status, cause, tuple(cells["dataset"].unique()), len(cells)].append(method)
    failed: list[str] = []
    skipped: list[str] = []
    for (status, cause, datasets, count), methods in alike.items():
        cells = counted(count * len(methods), "cell")
        line = f"{listed(methods, _PROBLEMS_LISTED)} on {listed(datasets)} ({status}, {cells}): {cause}"
        (failed if status in FAILED else skipped).append(line)
    return [Items(title, shortened(own, _PROBLEMS_LISTED)) for title, own in (("Failed", failed), ("Skipped", skipped))]


def checks(results: Results) -> Items:
    found = [(dataset, check) for dataset in results.manifest.datasets for check in dataset.checks]
    if len(found) <= _PROBLEMS_LISTED // 2:
        return Items("Checks", [f"{dataset.name}, {check.code}: {check.message}" for dataset, check in found])
    by_code = defaultdict(list)
    for dataset, check in found:
        by_code[check.code].append(dataset.name)
    lines = [f"{code}: {listed(list(dict.fromkeys(names)), 6)}" for code, names in by_code.items()]
    return Items("Checks (each dataset's view in the report has the details)", lines)
