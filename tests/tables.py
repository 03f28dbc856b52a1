"""Small seeded tables, and the shortest way from one to its roles, splits and features."""

import numpy as np
import pandas as pd

from harness.contract.data import Source
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.splits import split_table
from harness.tasks.tabular.table import prepare_table


def plain(rows=400, seed=0, **columns):
    """Two measurements and a binary `y` that depends on the first."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.normal(size=rows), "b": random.normal(size=rows), **columns})
    return frame.assign(y=(frame["a"] + random.normal(size=rows) > 0.5).astype(int))


def table_of(frame, extras=None, **options):
    return prepare_table(Source(frame, extras or {}), TableOptions.parse(options, "options"), {"y": "target"})


def split(frame, extras=None, stratify=True, **options):
    table = table_of(frame, extras, **options)
    strata = table.outcomes["y"].to_numpy(int) if stratify else None
    names = [str(code) for code in range(strata.max() + 1)] if stratify else None
    return table, split_table(table, strata, TableOptions.parse(options, "options"), names)


def codes(checks):
    return {(check.code, check.column) for check in checks}
