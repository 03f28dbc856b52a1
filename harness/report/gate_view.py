"""The gate's findings, short enough for a pull request."""

from collections import defaultdict
from collections.abc import Sequence

from harness.analysis import wording
from harness.analysis.significance import POWER
from harness.analysis.verdict import Comparison, Margin
from harness.contract.phrasing import shortened
from harness.report.blocks import Block, Entry, Heading, Items, Table, Text

_MOST_LINES = 12


def blocks(
    failures: Sequence[str],
    notes: Sequence[str],
    changes: Sequence[Comparison],
    lifts: Sequence[Comparison],
    margin: Margin,
) -> list[Block]:
    found: list[Block] = [Heading("Gate failed" if failures else "Gate passed")]
    if failures:
        found.append(Items("", shortened(failures, _MOST_LINES)))
    elif changes:
        beyond = f"noise and the margin of {margin}" if margin.size else "noise"
        found.append(Text(f"No method has become worse by more than {beyond}. {_reach(changes)}"))
    if changes:
        found.append(_table("Against the reference", ["before", "now", "change"], changes, False))
    if lifts:
        found.append(_table("Against the baseline", ["baseline's", "method's", "lift"], lifts, True))
    if notes:
        found.append(Items("", shortened(notes, _MOST_LINES)))
    return found


def _reach(rows: Sequence[Comparison]) -> str:
    by_metric = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.detectable):
        by_metric[row.metric.label].append(row)
    parts = []
    for label, own in by_metric.items():
        least, most = (f"{_detectable(row)} on {row.dataset}" for row in (own[0], own[-1]))
        start = _detectable(own[0]) if own[0].dataset == own[-1].dataset else least
        parts.append(f"{label} {most}" if least == most else f"{label} {start} to {most}")
    return f"The smallest loss that it could have detected, {POWER:.0%} of the time: {'; '.join(parts)}."


def _detectable(row: Comparison) -> str:
    return wording.number(row.detectable, row.metric)


def _table(title: str, headings: Sequence[str], rows: Sequence[Comparison], with_over: bool) -> Table:
    note = ""
    if len(rows) > _MOST_LINES:
        unchanged = sum(row.verdict == "unchanged" for row in rows)
        note = f"The {_MOST_LINES} nearest to failing, of {len(rows)}" + f"; {unchanged} are unchanged" * bool(
            unchanged
        )
        note += ". --json lists them all."
        rows = sorted(rows, key=lambda row: (row.p_value, row.verdict == "unchanged", row.estimate))[:_MOST_LINES]
    lines = []
    for row in rows:
        scale = min(max(abs(row.estimate), row.detectable), abs(row.other)) or None
        lines.append(
            [
                Entry(row.dataset),
                Entry(f"{row.method} over {row.over}" if with_over else row.method),
                Entry(row.metric.label),
                *(Entry(wording.number(score, row.metric, scale)) for score in (row.other, row.score)),
                Entry(wording.number(row.estimate, row.metric, scale, signed=True)),
                Entry(_detectable(row)),
                Entry(row.verdict, bold=row.verdict == "worse"),
            ]
        )
    header = ["dataset", "method", "metric", *headings, "detectable loss", "verdict"]
    return Table("gate", title, header, lines, note, labels=3)
