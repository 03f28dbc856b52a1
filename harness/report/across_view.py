"""Ranks, wins and mean lifts across the datasets of a suite."""

import math
from collections.abc import Sequence

import pandas as pd

from harness.analysis import across, wording
from harness.analysis.across import MeanLift
from harness.analysis.lifts import Lift
from harness.analysis.rank_tests import RankTests, datasets_needed, rank_tests
from harness.contract.chart import Chart, Panel, Series
from harness.contract.metric import MetricInfo
from harness.contract.phrasing import listed
from harness.report.blocks import Block, Entry, Figure, Section, Table, Text
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

_LOGIT = MetricInfo(name="logit", label="logit")
Group = Sequence[DatasetRecord]


def summary_blocks(results: Results) -> list[Block]:
    """One table for each task and metric that has several datasets."""
    return [_table(results, group, table, full=False) for group, table in across.comparable(results)]


def blocks(results: Results) -> list[Block]:
    found: list[Block] = []
    for group, table in across.comparable(results):
        found += [_table(results, group, table, full=True), *_over_the_strong_rung(results, group, table)]
        if tests := _tests(group, table):
            found += [Figure(_diagram(group, table, tests)), Section("Pair by pair", [_pairs(group, tests)])]
        elif (ranked := len(across.mean_ranks(table))) > 2:
            needed = f"with {ranked} methods, rank tests can reject only from {datasets_needed(ranked)} datasets up"
            found.append(Text(f"There is no critical-difference diagram: {needed}.", "note"))
    return found


def charts(results: Results) -> list[Chart]:
    tables = across.comparable(results)
    return [_diagram(group, table, tests) for group, table in tables if (tests := _tests(group, table))]


def _tests(group: Group, table: pd.DataFrame) -> RankTests | None:
    return rank_tests(table, across.needs_relative([group[0].metric(group[0].primary)]))


def _name(kind: str, group: Group) -> str:
    return "_".join(
        ["".join(c if c.isalnum() else "_" for c in part) for part in (kind, group[0].task, group[0].primary)]
    )


def _marked(method: str, table: pd.DataFrame) -> str:
    failed = int((table[method] == -math.inf).sum())
    return f"{method} (failed on {failed})" if failed else method


def _table(results: Results, group: Group, table: pd.DataFrame, full: bool) -> Table:
    ranks, metric = across.mean_ranks(table), group[0].metric(group[0].primary)
    simples = [dataset.simple for dataset in group if dataset.simple in table]
    over = max(simples, key=simples.count, default=table.columns[0])
    lifts = [across.mean_lift(results, group, table, (m, over)) for m in dict.fromkeys([*ranks.index, *table.columns])]
    logits = full and any(not math.isnan(lift.logit_estimate) for lift in lifts)
    rows = []
    for lift in lifts:
        rank, label = ranks.get(lift.method), _marked(lift.method, table)
        name = Entry(label, tone="" if label == lift.method else "bad")
        cells = _entries(lift, metric, logits)
        ranked = Entry(wording.MISSING, tone="quiet") if rank is None else Entry(f"{rank:.2f}", rank)
        rows.append([name, ranked, *(cells if lift.method != over else [Entry("")] * len(cells))])
    notes = [f"Wins, ties and losses are each dataset's verdict against {over}. ± is a 95% interval over datasets."]
    if across.needs_relative([metric]):
        notes.append("Lifts are in percent of the larger score.")
    if len(ranks) < len(lifts):
        notes.append("A method that lacks a score on some dataset is not ranked.")
    if (table == -math.inf).any(axis=None):
        notes.append("A failure ranks last, counts as a loss, and leaves no mean.")
    alike = [d for d in results.manifest.datasets if (d.task, d.primary) == (group[0].task, metric.name)]
    if copies := [d.name for d in alike if d.scheme != "in_sample" and d.name not in {kept.name for kept in group}]:
        notes.append(f"Left out as copies of other datasets: {listed(copies)}.")
    header = ["method", "mean rank", "wins/ties/losses", f"mean lift over {over}", *["in logit units"] * logits]
    title = f"{group[0].task}: {metric.label} across {len(table)} datasets"
    return Table(_name("ranks", group), title, header, rows, " ".join(notes))


def _over_the_strong_rung(results: Results, group: Group, table: pd.DataFrame) -> list[Block]:
    strong, metric = group[0].strong, group[0].metric(group[0].primary)
    users = [method.name for method in group[0].methods if not method.baseline and method.name in table]
    if strong is None or strong not in table or not users:
        return []
    lifts = [across.mean_lift(results, group, table, (method, strong)) for method in users]
    logits = any(not math.isnan(lift.logit_estimate) for lift in lifts)
    rows = [[Entry(lift.method), *_entries(lift, metric, logits)] for lift in lifts]
    header = ["method", "wins/ties/losses", f"mean lift over {strong}", *["in logit units"] * logits]
    return [Table(_name("strong", group), f"{group[0].task}: your methods against {strong}", header, rows)]


def _entries(lift: MeanLift, metric: MetricInfo, logits: bool) -> list[Entry]:
    return [
        Entry(f"{lift.wins}/{lift.ties}/{lift.losses}", lift.wins - lift.losses),
        _mean(lift.estimate, lift.low, lift.high, across.RELATIVE if lift.relative else metric),
        *[_mean(lift.logit_estimate, lift.logit_low, lift.logit_high, _LOGIT)] * logits,
    ]


def _mean(estimate: float, low: float, high: float, metric: MetricInfo) -> Entry:
    if math.isnan(estimate):
        return Entry(wording.MISSING, tone="quiet")
    text = wording.interval(Lift("", "", "", metric.name, estimate, low, high, ""), metric, scale=0.1)
    return Entry(text, estimate, "good" if low > 0 else "bad" if high < 0 else "")


def _diagram(group: Group, table: pd.DataFrame, tests: RankTests) -> Chart:
    ranks = across.mean_ranks(table)
    series = []
    for position, members in enumerate(tests.groups):
        row, ends = len(ranks) + position, (members[0], members[-1])
        # A bracket: down from the first member, along, and up to the last.
        x = [ranks.index.get_loc(ends[0]), row, row, ranks.index.get_loc(ends[1])]
        series.append(Series(label="", x=x, y=ranks[[ends[0], ends[0], ends[1], ends[1]]], reference=True))
    # In the ladder's order, which gives each method the colour that it has there.
    ranked = [method for method in table.columns if method in ranks]
    series += [Series(label=m, x=[ranks.index.get_loc(m)], y=[ranks[m]], style="points") for m in ranked]
    ticks = [*(_marked(method, table) for method in ranks.index), *["cannot tell apart"] * len(tests.groups)]
    panel = Panel(x_label="", y_label="mean rank (1 is best)", series=series, x_ticks=ticks, sideways=True)
    caption = (
        f"Friedman's test gives p = {tests.friedman:.2g}. No two methods within a bracket differ by Wilcoxon's "
        "signed-rank test at 5%, with Holm's correction."
    )
    title = f"Critical differences: {group[0].task}, {group[0].metric(group[0].primary).label}, {len(table)} datasets"
    return Chart(name=_name("critical_difference", group), title=title, caption=caption, panels=[panel])


def _pairs(group: Group, tests: RankTests) -> Table:
    rows: list[list[str | Entry]] = [[*pair, Entry(f"{p:.2g}", p)] for pair, p in tests.pairs.items()]
    title = f"{group[0].task}: Wilcoxon's signed-rank test with Holm's correction"
    return Table(_name("pairs", group), title, ["ranked higher", "ranked lower", "p"], rows, labels=2)
