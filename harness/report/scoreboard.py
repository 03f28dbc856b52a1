"""One page for many runs: how many published values each suite reproduces."""

from collections.abc import Sequence

import pandas as pd

from harness.analysis.published import compare_published
from harness.report import published_view
from harness.report.blocks import Block, Entry, Table, Text
from harness.store.results import FAILED, Results


def scoreboard(runs: Sequence[Results], unavailable: dict[str, str]) -> list[Block]:
    """`unavailable` gives the reason for each suite that could not be run."""
    tables = [compare_published(results) for results in runs]
    rows = []
    for results, table in zip(runs, tables, strict=True):
        counts = [int((table["verdict"] == verdict).sum()) for verdict in published_view.VERDICTS]
        counts.append(int(results.cells["status"].isin(FAILED).sum()))
        rows.append([Entry(results.manifest.name), *(Entry(str(count), count) for count in counts)])
    blocks: list[Block] = []
    if runs:
        everything = pd.concat(tables)
        blocks += published_view.tally(everything)
        blocks.append(Table("scoreboard", "By suite", ["suite", *published_view.VERDICTS, "failed cells"], rows))
        blocks += published_view.comparisons(everything[everything["verdict"] == "differs"])
    return blocks + [Text(f"{name} was not run. {reason}") for name, reason in unavailable.items()]
