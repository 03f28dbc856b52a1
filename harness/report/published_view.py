"""Published values and claims, beside ours."""

import math

import pandas as pd

from harness.analysis import wording
from harness.analysis.claims import check_claims
from harness.report.blocks import Block, Entry, Items, Table, Text
from harness.store.results import Results

VERDICTS = ("reproduced", "approximate", "differs", "quoted")


def tally(published: pd.DataFrame) -> list[Block]:
    counts = published["verdict"].value_counts()
    parts = [f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts]
    text = ", ".join(parts).replace("differs", "differ")
    return [Text(f"Published values: {text}.", "lead")] if parts else []


def comparison(published: pd.DataFrame, title: str) -> Table:
    rows = []
    for row in published.itertuples():
        digits = max(wording.decimals(row.published) + 1, 1 - math.floor(math.log10(row.tolerance or 1)))
        rows.append(
            [
                *(row.dataset, row.method, row.metric),
                Entry(f"{row.published:.10g}", row.published),
                Entry(wording.MISSING) if math.isnan(row.ours) else Entry(f"{row.ours:.{digits}f}", row.ours),
                Entry(f"{row.tolerance:g}", row.tolerance, "quiet"),
                Entry(row.verdict, tone="bad" if row.verdict == "differs" else "good"),
            ]
        )
    header = ["dataset", "method", "metric", "published", "ours", "tolerance", "verdict"]
    return Table("published", title, header, rows, " ".join(published["note"].unique()).strip(), labels=3)


def comparisons(published: pd.DataFrame) -> list[Block]:
    """A table for each source and note, so that a caveat stands under the values that it is about."""
    compared = published[published["verdict"] != "quoted"]
    return [
        comparison(rows, f"Source: {source}") for (source, _), rows in compared.groupby(["source", "note"], sort=False)
    ]


def quoted(results: Results, published: pd.DataFrame) -> list[Block]:
    """Methods that we do not run, beside the baselines that we do, with one table for each metric."""
    tables: list[Block] = []
    for metric, rows in published[published["verdict"] == "quoted"].groupby("metric", sort=False):
        datasets = [results.manifest.dataset(name) for name in rows["dataset"].unique()]
        values = {(row.dataset, f"{row.method} (quoted)"): row.published for row in rows.itertuples()}
        ours = {
            (dataset.name, method): results.score(dataset, method, metric)
            for dataset in datasets
            if metric in [known.name for known in dataset.metrics]
            for method in dataset.method_names
        }
        values = ours | values
        methods, names = list(dict.fromkeys(method for _, method in values)), [d.name for d in datasets]
        grid = [[_plain(values.get((name, method))) for name in names] for method in methods]
        corner, down, across = "method", methods, names
        if len(names) > len(methods):
            corner, down, across, grid = "dataset", names, methods, list(map(list, zip(*grid, strict=True)))
        note = " ".join([f"Quoted from {'; '.join(rows['source'].unique())}.", *rows["note"].unique()]).strip()
        body = [[Entry(label), *row] for label, row in zip(down, grid, strict=True)]
        tables.append(Table(f"quoted_{metric}", f"Ours beside quoted values: {metric}", [corner, *across], body, note))
    return tables


def _plain(value: float | None) -> Entry:
    if value is None or math.isnan(value):
        return Entry("" if value is None else wording.MISSING, tone="quiet")
    return Entry(f"{value:.{wording.decimals(value) + (abs(value) < 1)}f}", value)


def claims(results: Results, with_figures: bool) -> Items:
    lines = [
        f"{row.verdict.capitalize()}: {row.claim}"
        + f" Ours: {row.ours}." * (with_figures or row.verdict == "does not hold")
        for row in check_claims(results).itertuples()
    ]
    return Items("The source's claims (they do not set the exit code)", lines)
