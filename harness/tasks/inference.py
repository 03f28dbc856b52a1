"""Which task a user means, when they do not say."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from harness.contract.errors import UsageError, unknown
from harness.tasks import implied_by, task_names
from harness.tasks.tabular.columns import as_categories, as_numbers
from harness.tasks.tabular.names import names_class

_MOST_CLASSES = 10
_MOST_NAMED_CLASSES = 100
_FEWEST_TO_JUDGE = 20


def infer_task(table: pd.DataFrame, options: Mapping[str, Any]) -> str:
    implied = implied_by(options)
    if len(implied) > 1:
        raise UsageError(f"These options fit the tasks {' and '.join(implied)}. Choose one with --task.")
    if implied:
        return implied[0]
    if "target" not in options:
        raise UsageError(f"Name the column to predict with --target, or a --task: {', '.join(task_names())}.")
    name = options["target"]
    if not isinstance(name, str) or name not in table:
        raise unknown("column", name, table.columns)
    if "positive" in options or _lists(options.get("categorical"), name):
        return "classify"
    return "regress" if _lists(options.get("numeric"), name) else _by_values(table[name].dropna())


def _lists(given: Any, name: str) -> bool:
    return name in given if isinstance(given, list | tuple | set) else given == name


def _by_values(target: pd.Series) -> str:
    if types.is_datetime64_any_dtype(target):
        raise UsageError(f"The target {target.name!r} holds dates. Turn it into a number, such as the days until then.")
    if types.is_numeric_dtype(target) or types.is_timedelta64_dtype(target):
        return _by_numbers(str(target.name), as_numbers(target))
    labels = pd.Series(as_categories(target)[1], dtype=object)
    numbers = ~np.isnan(as_numbers(labels))
    if len(labels) > _MOST_CLASSES and target.dtype == object and not labels.str.match(r"0\d").any():
        if numbers.all():
            return _by_numbers(str(target.name), as_numbers(target))
        if numbers.mean() > 0.8:
            raise UsageError(
                f"The target {target.name!r} is mostly numbers, but also holds {labels[~numbers].iloc[0]!r}. Empty or "
                "mend those cells; if the values are classes, give --task classify."
            )
    if len(labels) > max(_FEWEST_TO_JUDGE, len(target) / 2):
        raise UsageError(
            f"The target {target.name!r} is text with {len(labels):,} different values in {len(target):,} rows, such "
            f"as {labels.iloc[0]!r}. If they are amounts, write plain numbers; if classes, give --task classify."
        )
    return "classify"


def _by_numbers(name: str, values: Any) -> str:
    """A few whole numbers that repeat are classes."""
    levels = np.unique(values)
    most = min(_MOST_NAMED_CLASSES if names_class(name) else _MOST_CLASSES, len(values) / 2)
    return "classify" if len(levels) <= 2 or (len(levels) <= most and (levels == np.rint(levels)).all()) else "regress"
