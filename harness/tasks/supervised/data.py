"""A table with one target, and what is said of it before any fit."""

from harness.contract.data import Check, Protocol, Source
from harness.contract.errors import UsageError
from harness.contract.phrasing import counted
from harness.contract.task import Description
from harness.tasks.supervised.options import LadderOptions
from harness.tasks.tabular.checks import table_checks
from harness.tasks.tabular.given import export_splits
from harness.tasks.tabular.table import Table, prepare_table


def supervised_table(source: Source, options: LadderOptions) -> Table:
    if options.score_col == options.target:
        raise UsageError(f"--score-col names the target, {options.target!r}. Name the column of existing scores.")
    return prepare_table(source, options, {options.target: "target"}, options.aside)


def described(
    table: Table, protocol: Protocol, options: LadderOptions, target: str, checks: list[Check]
) -> Description:
    """This is where the splits are first known and settled, so it is also where they are exported."""
    if options.export_splits:
        export_splits(options.export_splits, table, protocol)
    rows, columns = table.features.shape
    summary = f"{rows:,} rows and {counted(columns, 'feature')}; {target}."
    return Description(summary, rows * columns, table.roles, [*table_checks(table, protocol), *checks])
