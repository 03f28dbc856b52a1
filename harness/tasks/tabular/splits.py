"""Splits of a table's rows."""

import numpy as np

from harness.contract.data import Ints, Protocol, Split
from harness.contract.errors import UsageError
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.table import Table


def split_table(table: Table, strata: Ints | None, options: TableOptions) -> Protocol:
    """`strata` are codes whose shares each part should keep: classes, events, or arms by outcome."""
    rows = np.arange(len(table.rows))
    if options.split == "in_sample":
        return Protocol([Split(rows, rows)], "in_sample", "Scored on the training rows, so no lift is given.")
    if options.split == "official":
        if table.official is None:
            raise UsageError("This source has no official splits.")
        return table.official
    from sklearn.model_selection import train_test_split

    share = options.test_frac or 0.2
    seeds = range(options.seed, options.seed + (options.splits or 4))
    splits = [Split(*train_test_split(rows, test_size=share, stratify=strata, random_state=seed)) for seed in seeds]
    kind = "random" if strata is None else "stratified random"
    sizes = f"{len(splits[0].train):,} training and {len(splits[0].test):,} test rows"
    if len(splits) == 1:
        return Protocol(splits, "holdout", f"One {kind} split: {sizes}.")
    return Protocol(splits, "repeated", f"{len(splits)} {kind} splits, each of {sizes}.")
