"""The parts of a report that are about one dataset."""

from collections import defaultdict

from harness.analysis import intervals, reading
from harness.contract.metric import MetricInfo
from harness.contract.phrasing import listed
from harness.report.blocks import Block, Entry, Items, Table, Text
from harness.report.entries import LEGEND, cost_entry, lift_entry, score_entry
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

_METRICS_IN_A_TABLE = 6
_COLUMNS_NAMED = 40


def short_title(dataset: DatasetRecord) -> str:
    return dataset.title + ", synthetic" * (dataset.synthetic and "synthetic" not in dataset.title.lower())


def title(dataset: DatasetRecord) -> str:
    return short_title(dataset) + f" ({dataset.name})" * (dataset.title != dataset.name)


def setup(dataset: DatasetRecord) -> list[Block]:
    """The task, the splits and the role of each column."""
    columns = defaultdict(list)
    for name, role in dataset.roles.items():
        columns[role].append(name)
    roles = [f"{role}: {listed(names, _COLUMNS_NAMED)}" for role, names in columns.items()]
    task = f"Task: {dataset.task}{', on synthetic data' * dataset.synthetic}."
    return [Text(f"{task} {dataset.summary}"), Text(dataset.protocol), Items("Columns", roles)]


def headlines(results: Results, dataset: DatasetRecord) -> list[Block]:
    return [Text(reading.headline(results, dataset, name), "lead") for name in reading.subjects(results, dataset)]


def interval_note(dataset: DatasetRecord) -> str:
    if intervals.uses_corrected_t(dataset):
        return "± is a 95% corrected t interval over the splits: it is about each method at this training size."
    if intervals.uses_bootstrap(dataset):
        return "± is a 95% paired bootstrap interval on the test data: it is about these fitted models."
    return "Scores are in-sample, so there are no lifts."


def ladder(results: Results, dataset: DatasetRecord) -> Table:
    metric = dataset.metric(dataset.primary)
    wanted = [] if dataset.scheme == "in_sample" else [dataset.floor_for(metric.name), dataset.simple]
    overs = [name for name in dict.fromkeys(wanted) if name in dataset.method_names]
    rows = [
        [
            Entry(method.name, bold=not method.baseline),
            score_entry(results, dataset, method.name, metric.name),
            *(lift_entry(results, dataset, method.name, over, metric.name) for over in overs),
            cost_entry(results, dataset, method.name),
        ]
        for method in dataset.methods
    ]
    direction = "higher" if metric.higher_is_better else "lower"
    return Table(
        "ladder",
        f"The ladder by {metric.label} ({direction} is better)",
        ["method", metric.label, *(f"lift over {over}" for over in overs), "CPU s"],
        rows,
        f"{interval_note(dataset)} {LEGEND if overs else ''}".strip(),
    )


def own_lifts(results: Results, dataset: DatasetRecord) -> list[Block]:
    """The user's methods over today's process and the strong rung, which the ladder's table does not show."""
    users = [method.name for method in dataset.methods if not method.baseline]
    overs = [name for name in (dataset.process, dataset.strong) if name and name in dataset.method_names]
    if not users or not overs or dataset.scheme == "in_sample":
        return []
    rows = [
        [Entry(name), Entry(over), Entry(metric.label), lift_entry(results, dataset, name, over, metric.name)]
        for name in users
        for over in overs
        if (metric := reading.shared_metric(results, dataset, name, over))
    ]
    return [Table("your_lifts", "Further lifts of your methods", ["method", "over", "in", "lift"], rows, labels=3)]


def metric_tables(results: Results, dataset: DatasetRecord) -> list[Block]:
    groups: dict[str, list[MetricInfo]] = defaultdict(list)
    for metric in dataset.metrics:
        groups[metric.group].append(metric)
    if len(dataset.metrics) == 1:
        return []
    tables: list[Block] = []
    for group, metrics in groups.items():
        parts = -(-len(metrics) // _METRICS_IN_A_TABLE)
        width = -(-len(metrics) // parts)
        for first in range(0, len(metrics), width):
            shown = metrics[first : first + width]
            rows = [
                [Entry(name), *(score_entry(results, dataset, name, metric.name) for metric in shown)]
                for name in dataset.method_names
            ]
            floors = dict.fromkeys(dataset.floor_for(metric.name) for metric in shown if metric.lifts)
            note = f"Floor: {', '.join(floors)}." if floors and set(floors) <= set(dataset.method_names) else ""
            header = ["method", *(metric.label for metric in shown)]
            tables.append(Table(f"metrics_{len(tables) + 1}", group or "All metrics", header, rows, note))
    return tables


def fit_notes(results: Results, dataset: DatasetRecord) -> Items:
    """What each method said of its first fit, and any warnings that it raised."""
    notes = []
    for method in dataset.method_names:
        details = results.details(dataset, method)
        if summary := details[0].get("summary"):
            notes.append(f"{method}: {summary}")
        warned = dict.fromkeys(text for own in details for text in own.get("warnings", ()))
        notes += [f"{method} warned: {text}" for text in list(warned)[:2]]
    return Items("What was fitted" + (" (first split)" if len(dataset.splits) > 1 else ""), notes)


def checks(dataset: DatasetRecord) -> Items:
    return Items("Checks", [f"{check.code}: {check.message}" for check in dataset.checks])


def methods(dataset: DatasetRecord) -> Items:
    return Items("The methods", [f"{method.name}: {method.description}" for method in dataset.methods])
