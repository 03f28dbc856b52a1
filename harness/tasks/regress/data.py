"""A table with a numeric target. A prediction is one column, `prediction`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.contract.data import Floats, Ints, Prediction, Source
from harness.contract.errors import UsageError
from harness.tasks.regress.options import Options
from harness.tasks.supervised.data import supervised_table
from harness.tasks.supervised.fold import SupervisedFold
from harness.tasks.tabular.columns import as_numbers, numbers
from harness.tasks.tabular.one_feature import quantity
from harness.tasks.tabular.table import Table

# Sums of squares of larger numbers overflow in the boosted trees' single precision.
_LARGEST = 1e18


@dataclass(frozen=True)
class Measured:
    table: Table
    target: Floats


@dataclass(frozen=True)
class Fold(SupervisedFold):
    test_units: Ints
    target_name: str

    @property
    def class_count(self) -> None:
        return None

    def prediction(self, output: Floats, **details: Any) -> Prediction:
        return Prediction({"prediction": np.asarray(output, dtype=float).ravel()}, details)

    def value_words(self, output: Floats) -> str:
        return quantity(float(output[0]))


def prepare(source: Source, options: Options) -> Measured:
    table = supervised_table(source, options)
    column = table.outcomes[options.target]
    fix = "Mend those rows, or use --task classify."
    target = as_numbers(column) if column.dtype.kind == "m" else numbers(column, fix)
    if wild := int((~(np.abs(target) < _LARGEST)).sum()):
        raise UsageError(
            f"{options.target!r} is infinite or beyond {_LARGEST:g} on {wild:,} rows. Empty or rescale them."
        )
    if not len(target) or not np.ptp(target):
        raise UsageError(
            f"{options.target!r} is the same on every row, so there is nothing to predict. Check --target."
        )
    return Measured(table, target)
