"""What a report says, and in what order. Every format renders one of these two outlines."""

from collections.abc import Sequence
from dataclasses import replace

from harness.analysis import reading
from harness.analysis.published import compare_published
from harness.report import across_view, charts, dataset_view, published_view, suite_view, verdict_view
from harness.report.blocks import Block, Figure, Heading, Items, Section, Table, Text
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

# Each figure takes a tenth of a second, and nobody leafs through more.
_DATASETS_WITH_FIGURES = 16
_WIDEST_SUMMARY_GRID, _LARGEST_SUMMARY_GRID = 6, 200


def summary(results: Results) -> list[Block]:
    """For a terminal or a pull request. It ends with the verdict."""
    manifest, published = results.manifest, compare_published(results)
    blocks: list[Block] = [Heading(manifest.title)]
    if manifest.layout:
        blocks.append(suite_view.source_table(results, manifest.layout))
    if len(manifest.datasets) == 1:
        (dataset,) = manifest.datasets
        blocks += [
            *dataset_view.setup(dataset),
            dataset_view.ladder(results, dataset),
            *dataset_view.own_lifts(results, dataset),
            *dataset_view.metric_tables(results, dataset),
            dataset_view.fit_notes(results, dataset),
            dataset_view.checks(dataset),
        ]
    else:
        for family in suite_view.families(results):
            methods = len(suite_view.applying(results, family))
            if len(family) > 1 and len(family) * methods <= _LARGEST_SUMMARY_GRID:
                blocks.append(suite_view.means(results, family))
                if methods <= _WIDEST_SUMMARY_GRID:
                    blocks.append(suite_view.steps(results, family))
        blocks += across_view.summary_blocks(results)
        blocks += [suite_view.overview(results), suite_view.searches(results), suite_view.checks(results)]
    blocks += [
        published_view.claims(results, with_figures=False),
        published_view.comparison(published[published["verdict"] == "differs"], "Published values that differ"),
        *published_view.tally(published),
        *map(Text, manifest.notes),
        *suite_view.problems(results),
    ]
    if len(manifest.datasets) == 1:
        blocks += [
            Items("Reading", reading.advice(results, dataset)),
            *dataset_view.headlines(results, dataset),
        ]
    else:
        blocks += sorted(verdict_view.verdict(results), key=lambda block: isinstance(block, Text))
    return _without_empties(blocks)


def full(results: Results) -> list[Block]:
    """The verdict first, then the ladder, the checks, the figures, cost, published values and provenance."""
    manifest, published = results.manifest, compare_published(results)
    blocks = _one(results, manifest.datasets[0]) if len(manifest.datasets) == 1 else _many(results)
    if len(published) or manifest.claims or manifest.notes:
        blocks += [
            Heading("Published against ours"),
            *published_view.tally(published),
            *map(Text, manifest.notes),
            *published_view.quoted(results, published),
            published_view.claims(results, with_figures=True),
            Section("Value by value", published_view.comparisons(published)),
        ]
    if len(manifest.datasets) > 1:
        blocks.append(Heading("Each dataset"))
        blocks += [Section(dataset_view.title(d), _detail(results, d)) for d in manifest.datasets]
    return _without_empties([*blocks, Heading("Provenance"), *_provenance(results)])


def _one(results: Results, dataset: DatasetRecord) -> list[Block]:
    layout = results.manifest.layout
    return [
        *dataset_view.headlines(results, dataset),
        Text(results.manifest.description),
        Items("Reading", reading.advice(results, dataset)),
        *suite_view.problems(results),
        *([suite_view.source_table(results, layout)] if layout else []),
        Heading("The ladder"),
        dataset_view.ladder(results, dataset),
        *dataset_view.own_lifts(results, dataset),
        *map(Figure, charts.ladder(results)),
        dataset_view.checks(dataset),
        Heading("A closer look"),
        *map(Figure, charts.of_task(results, dataset)),
        *dataset_view.metric_tables(results, dataset),
        dataset_view.fit_notes(results, dataset),
        *map(Figure, charts.across_splits(results)),
        Heading("Cost against gain"),
        *map(Figure, charts.cost(results)),
        suite_view.searches(results),
        Heading("The data"),
        *dataset_view.setup(dataset),
        dataset_view.methods(dataset),
        Text(dataset.credit and f"Data: {dataset.credit}.", "note"),
    ]


def _many(results: Results) -> list[Block]:
    manifest = results.manifest
    families = [family for family in suite_view.families(results) if len(family) > 1]
    return [
        *verdict_view.verdict(results),
        Text(manifest.description),
        *suite_view.problems(results),
        *([suite_view.source_table(results, manifest.layout)] if manifest.layout else []),
        suite_view.overview(results),
        Heading("The ladder"),
        *map(Figure, charts.ladder(results)),
        *(view(results, family) for family in families for view in (suite_view.means, suite_view.steps)),
        *map(Figure, charts.across_splits(results)),
        suite_view.checks(results),
        Heading("Across datasets"),
        *across_view.blocks(results),
        Heading("Cost against gain"),
        *map(Figure, charts.cost(results)),
        *(suite_view.costs(results, family) for family in families),
        suite_view.searches(results),
    ]


def _detail(results: Results, dataset: DatasetRecord) -> list[Block]:
    drawn = results.manifest.datasets.index(dataset) < _DATASETS_WITH_FIGURES
    blocks = [
        *dataset_view.headlines(results, dataset),
        dataset_view.ladder(results, dataset),
        *dataset_view.own_lifts(results, dataset),
        dataset_view.checks(dataset),
        *(map(Figure, charts.of_task(results, dataset)) if drawn else ()),
        *dataset_view.metric_tables(results, dataset),
        dataset_view.fit_notes(results, dataset),
        *dataset_view.setup(dataset),
        Text(dataset.credit and f"Data: {dataset.credit}.", "note"),
    ]
    return [replace(b, name=f"{dataset.name}_{b.name}") if isinstance(b, Table) else b for b in blocks]


def _provenance(results: Results) -> list[Block]:
    manifest, made = results.manifest, results.manifest.provenance
    commit = made.git_commit and f"{made.git_commit[:12]}{', with uncommitted changes' * bool(made.git_dirty)}"
    facts = [
        f"Run {manifest.id}, made {made.created} in {made.seconds:,.1f} s on {made.jobs} cores",
        f"{len(results.cells):,} cells, of which {results.cells['cached'].sum():,} came from the cache",
        f"baseline-harness {made.harness}, Python {made.python}, {made.platform}",
        f"Git commit {commit}" if commit else "Not run in a git repository",
    ]
    hashes = [[d.name, str(d.options["seed"]), d.digest[:16], d.splits[0].digest[:16]] for d in manifest.datasets]
    versions = ", ".join(f"{name} {version}" for name, version in made.versions.items())
    table = Table("hashes", "Seeds and hashes", ["dataset", "seed", "data", "first split"], hashes, labels=4)
    return [Items("", facts), Section("Hashes and versions", [table, Text(versions, "note")])]


def _without_empties(blocks: Sequence[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in blocks:
        match block:
            case Section(title, inner):
                if inner := _without_empties(inner):
                    kept.append(Section(title, inner))
            case Text(text="") | Items(items=[]) | Table(rows=[]) | Table(header=[_]):
                continue
            case Heading() if kept and isinstance(kept[-1], Heading):
                kept[-1] = block
            case _:
                kept.append(block)
    return kept
