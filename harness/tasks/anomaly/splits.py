"""Splits that are blind to the labels. These decide only which held-out rows can be scored."""

from dataclasses import replace

import numpy as np

from harness.contract.data import Protocol, Split
from harness.contract.errors import UsageError
from harness.tasks.anomaly.data import NumberedSplit, Screened
from harness.tasks.anomaly.options import Options
from harness.tasks.tabular.splits import fitted_part, split_table, uses_official


def split_rows(data: Screened, options: Options) -> Protocol:
    table = data.table
    asked = (options.splits, options.test_frac, options.time_col) != (None, None, None) or options.split != "auto"
    protocol = split_table(table, None, options) if asked or uses_official(table, options) else _halves(data, options)
    splits = [
        NumberedSplit(fitted_part(table, split).train, split.test[data.anomalous[split.test] >= 0], number=number)
        for number, split in enumerate(protocol.splits)
    ]
    scorable = [split for split in splits if len(np.unique(data.anomalous[split.test])) == 2]
    if not scorable:
        raise UsageError(
            f"No test part holds both an anomaly and a normal row; the table has {(data.anomalous == 1).sum():,} "
            f"where {data.meaning}. Label more rows, or hold out more with --test-frac or --test-from."
        )
    if len(scorable) == len(splits):
        return replace(protocol, splits=splits)
    left_out = f" {len(splits) - len(scorable)} of the {len(splits)} test parts hold one label only, and are left out."
    return replace(protocol, splits=scorable, description=protocol.description + left_out)


def _halves(data: Screened, options: Options) -> Protocol:
    """Anomalies are rare, so all of them are scored; and unstratified fifths would often hold none."""
    units = data.table.units
    count = int(units.max()) + 1
    if count < 4:
        raise UsageError(f"Two halves need at least 4 distinct rows or groups, and the table has {count}.")
    second = (np.random.default_rng(options.seed).permutation(count) % 2 == 1)[units]
    one, other = np.flatnonzero(~second), np.flatnonzero(second)
    whole = (
        f" Rows of one {data.table.group_col!r} stay together." if data.table.group_col and count < len(units) else ""
    )
    description = (
        f"Two random halves of {len(one):,} and {len(other):,} rows, drawn without the labels. Each is scored by "
        f"detectors fitted on the other, so every row is scored once.{whole}"
    )
    return Protocol([Split(one, other), Split(other, one)], "holdout", description)
