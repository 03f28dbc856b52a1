"""Labels leave the table before anything reads it, so they cannot shape a role, a split or a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from harness.contract.data import Check, Ints, Source
from harness.contract.errors import UsageError, unknown
from harness.tasks.tabular.columns import as_categories
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.table import Table, prepare_table


@dataclass(frozen=True)
class Labels:
    codes: Ints
    """For each row of the table, its position in `names`, or -1 if it has no label."""
    names: list[str]


def without_labels(
    source: Source, options: TableOptions, target: str | None, aside: Mapping[str, str] | None = None
) -> tuple[Table, Labels | None]:
    """Rows with no label stay in the table: leaving them out would let the labels choose the training rows."""
    if target is None:
        return prepare_table(source, options, {}, aside), None
    if target not in source.table:
        raise unknown("column", target, source.table.columns)
    if target in (*options.drop, *options.numeric, options.group_col, options.time_col, *(aside or ())):
        raise UsageError(f"{target!r} holds the labels, which only score. Give it to --target alone.")
    features = options.model_copy(update={"categorical": tuple(set(options.categorical) - {target})})
    table = prepare_table(replace(source, table=source.table.drop(columns=target)), features, {}, aside)
    codes, names = as_categories(source.table[target].iloc[table.rows])
    if len(names) < 2:
        held = f"only {names[0]!r}" if names else "no values"
        raise UsageError(f"{target!r} has {held}, and scoring needs two labels or more. An empty cell is no label.")
    checks = list(table.checks)
    if lacking := int((codes < 0).sum()):
        message = f"{target!r} is empty in {lacking:,} of the rows. They are fitted on, but not scored against labels."
        checks.insert(0, Check("missing_target", message, target))
    roles = {name: table.roles.get(name, "target") for name in source.table}
    return replace(table, roles=roles, checks=checks), Labels(codes.astype(np.int64), names)
