"""Checks that every task on a table shares."""

import numpy as np
import pandas as pd

from harness.contract.data import Check, Protocol
from harness.tasks.tabular.table import Table


def table_checks(table: Table, protocol: Protocol) -> list[Check]:
    """What was changed or left out in preparing the table, and rows that sit on both sides of a split."""
    checks = list(table.checks)
    if protocol.scheme != "in_sample":
        hashes = pd.util.hash_pandas_object(table.features.join(table.outcomes), index=False).to_numpy()
        split = protocol.splits[0]
        if copies := int(np.isin(hashes[split.test], hashes[split.train]).sum()):
            message = f"{copies} of the first split's {len(split.test)} test rows are copies of training rows."
            checks.append(Check("overlap", message))
    return checks
