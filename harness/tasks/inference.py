"""Which task a user means, when they do not say."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from harness.contract.errors import UsageError, unknown
from harness.tasks import options_of, task_names

_MOST_CLASSES = 10


def infer_task(table: pd.DataFrame, options: Mapping[str, Any]) -> str:
    implied = [name for name in task_names() if set(options_of(name).implied_by) & set(options)]
    if len(implied) > 1:
        raise UsageError(f"These options fit the tasks {' and '.join(implied)}. Choose one with --task.")
    if implied:
        return implied[0]
    if "target" not in options:
        raise UsageError(f"Name the column to predict with --target, or a --task: {', '.join(task_names())}.")
    if options["target"] not in table:
        raise unknown("column", options["target"], table.columns)
    target = table[options["target"]].dropna()
    numeric = pd.api.types.is_numeric_dtype(target)
    return "regress" if numeric and target.nunique() > _MOST_CLASSES else "classify"
