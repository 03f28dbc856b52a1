"""Users' scores: from a function, or from a file."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from harness.contract.data import Columns, Floats, Protocol, Split
from harness.contract.estimators import is_function, parameters
from harness.tasks.scorers.options import ScorerOptions
from harness.tasks.tabular import given
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.table import Table


def checked_scores(values: Any, rows: int) -> Floats:
    return given.finite(values, (rows,), "The method's score")


def is_score_function(method: Any) -> bool:
    return is_function(method) and len(parameters(method, required=True)) == 1


def made_elsewhere(table: Table, options: ScorerOptions, splitting: Callable[[], Protocol], column: str) -> Any:
    """The methods of `--predictions`. `column` is the task's name for a score."""

    def read(frame: pd.DataFrame, split: Split) -> Columns:
        return {column: checked_scores(numbers(given.output_column(frame, (column, "score"))), len(frame))}

    return given.given_methods(options.predictions, table, splitting, read)
