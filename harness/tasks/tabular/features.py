"""One split's features in each form that a model wants. Everything is learned from the training rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Flags, Floats, Ints, Split
from harness.contract.errors import Skip
from harness.tasks.tabular import encoding
from harness.tasks.tabular.columns import Input, label
from harness.tasks.tabular.folds import FOLDS, selection_folds
from harness.tasks.tabular.periods import expanding_folds
from harness.tasks.tabular.table import Table

T = TypeVar("T")
_NO_COLUMN = "no column that the baselines can read varies in the training rows"


@dataclass(frozen=True)
class Parts(Generic[T]):
    train: T
    test: T


@dataclass(frozen=True)
class Coded(Parts[Floats]):
    """Numbers as they are and categories as codes, with NaN for what is missing or unseen."""

    names: list[str]
    categorical: Flags
    levels: Mapping[str, list[str]] = field(default_factory=dict)
    """For each categorical column, the labels of codes 0, 1, 2..."""


class Features:
    """`target` is that of the training rows: class numbers, or floats. It decides only which are `leveled`."""

    def __init__(self, table: Table, split: Split, target: NDArray[Any] | None = None) -> None:
        self._features, self._aside, self._pinned = table.features, table.aside, table.pinned
        self._inputs = [(each, table.values(each)) for each in table.inputs]
        self._split, self._target = split, target
        self.units: Ints = table.units[split.train]
        self.time = None if table.time is None else Parts(table.time[split.train], table.time[split.test])
        self._validating = None if split.validation is None else np.isin(split.train, split.validation)
        self.refit_rows: Ints = np.arange(len(split.train))
        """Positions within the training rows for final fits: all, unless the validation period is left out."""
        if self._validating is not None and not table.refit:
            self.refit_rows = np.flatnonzero(~self._validating)

    @cached_property
    def raw(self) -> Parts[pd.DataFrame]:
        return Parts(self._features.take(self._split.train), self._features.take(self._split.test))

    @cached_property
    def aside(self) -> Parts[pd.DataFrame]:
        return Parts(self._aside.take(self._split.train), self._aside.take(self._split.test))

    @property
    def linear(self) -> Parts[Any]:
        """Standardised numbers and one-hot categories, with nothing missing: an array, or a sparse matrix."""
        return self._linear[0]

    @property
    def linear_names(self) -> list[str]:
        return self._linear[1]

    @property
    def leveled(self) -> list[str]:
        """Whole-number columns that also have an indicator for each level in `linear`."""
        return list(self._curved)

    @cached_property
    def trees(self) -> Coded:
        columns = np.empty((len(self._inputs), self._ranges[1].stop))
        names: list[str] = []
        levels: dict[str, list[str]] = {}
        for each, values in self._in_order():
            if each.levels is not None:
                values, labels = encoding.tree_codes(values, each.levels, self.refit_rows)
            if not np.isnan(values[self.refit_rows]).all():
                columns[len(names)] = values
                names.append(each.name)
                levels |= {} if each.levels is None else {each.name: labels}
        if not names:
            raise Skip(_NO_COLUMN)
        train, test = (columns[: len(names), part].T for part in self._ranges)
        return Coded(train, test, names, np.array([name in levels for name in names]), levels)

    def inner_folds(self, strata: Ints | None, seed: int = 0) -> list[tuple[Ints, Ints]]:
        """(train, held out) positions within the training rows, for choosing among candidates.

        They mirror the outer split: the declared validation period, or else five folds by time or by group.
        Tiny data gets fewer, or none. `strata` are the training rows'.
        """
        if self._validating is not None:
            return [(np.flatnonzero(~self._validating), np.flatnonzero(self._validating))]
        if self.time is not None:
            return expanding_folds(self.time.train, FOLDS)
        return selection_folds(self.units, strata, seed, in_row_order=self._pinned)

    @property
    def _ranges(self) -> tuple[slice, slice]:
        train, test = len(self._split.train), len(self._split.test)
        return slice(0, train), slice(train, train + test)

    def _in_order(self) -> Iterator[tuple[Input, NDArray[Any]]]:
        """Each input's values on the training rows, and then on the test rows."""
        rows = np.concatenate([self._split.train, self._split.test])
        return ((each, values[rows]) for each, values in self._inputs)

    @cached_property
    def _curved(self) -> dict[str, Floats]:
        if self._target is None or self._pinned:
            return {}
        counted = self.refit_rows
        if self.time is None:
            # Rows of one unit are no independent evidence, and indicators would only memorise the units.
            counted = counted[np.sort(np.unique(self.units[counted], return_index=True)[1])]
        target, rows = self._target[counted], self._split.train[counted]
        tested = {
            each.name: encoding.curved_levels(values[rows], target, classes=target.dtype.kind != "f")
            for each, values in self._inputs
            # The next levels of a column that rises with time, such as the year, are never among the training rows.
            if each.levels is None and (self.time is None or not (np.diff(values[rows]) >= 0).all())
        }
        found = {name: levels for name, levels in tested.items() if levels is not None}
        # Indicators must not swamp the rows, so the columns with fewest levels go first.
        names = sorted(found, key=lambda name: len(found[name]))
        needed = np.cumsum([len(found[name]) for name in names]) * encoding.ROWS_FOR_A_LEVEL
        return {name: found[name] for name, own in zip(names, needed, strict=True) if own <= len(rows)}

    @cached_property
    def _linear(self) -> tuple[Parts[Any], list[str]]:
        if self._pinned:
            return self._textbook_linear()
        blocks = []
        for each, values in self._in_order():
            if each.levels is not None:
                blocks += encoding.one_hot(each.name, values, each.levels, self.refit_rows)
                continue
            blocks += encoding.standardised(each.name, values, self.refit_rows)
            if each.name in self._curved:
                levels = pd.Index(self._curved[each.name])
                labels = [*map(label, levels), "(unseen)"]
                codes = np.where(np.isnan(values), -1, levels.get_indexer(values) % len(labels))
                blocks += encoding.one_hot(each.name, codes, labels, self.refit_rows)
        if not blocks:
            raise Skip(_NO_COLUMN)
        names = [name for block in blocks for name in block.names]
        return Parts(*encoding.design_matrices(blocks, self._ranges)), names

    def _textbook_linear(self) -> tuple[Parts[Any], list[str]]:
        """The recipe that published tables use, which better defaults must never move."""
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        categorical = [each.column for each, _ in self._inputs if each.levels is not None]
        numeric = [each.column for each, _ in self._inputs if each.levels is None]
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), categorical),
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numeric),
        )
        parts = Parts(encoder.fit_transform(self.raw.train), encoder.transform(self.raw.test))
        return parts, [name.partition("__")[2] for name in encoder.get_feature_names_out()]
