"""One split's features in each form that a model wants. Everything is learned from the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Floats, Split
from harness.tasks.tabular.table import Table

T = TypeVar("T")
_MOST_TREE_CATEGORIES = 255


@dataclass(frozen=True)
class Parts(Generic[T]):
    train: T
    test: T


@dataclass(frozen=True)
class Coded(Parts[Floats]):
    """Numbers as they are and categories as codes, with NaN for what is missing or unseen."""

    names: list[str]
    categorical: NDArray[np.bool_]


class Features:
    def __init__(self, table: Table, split: Split) -> None:
        self.raw: Parts[pd.DataFrame] = Parts(table.features.iloc[split.train], table.features.iloc[split.test])
        self.aside: Parts[pd.DataFrame] = Parts(table.aside.iloc[split.train], table.aside.iloc[split.test])
        self._numeric, self._categorical = table.with_role("numeric"), table.with_role("categorical")

    @cached_property
    def linear(self) -> Parts[Any]:
        """Standardised numbers and one-hot categories, with nothing missing: an array, or a sparse matrix."""
        from sklearn.compose import make_column_transformer
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import OneHotEncoder, StandardScaler

        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), self._categorical),
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), self._numeric),
        )
        return Parts(encoder.fit_transform(self.raw.train), encoder.transform(self.raw.test))

    @cached_property
    def trees(self) -> Coded:
        train, test = self.raw.train, self.raw.test
        names = [name for name in train if name in (*self._numeric, *self._categorical) and train[name].notna().any()]
        train, test = train[names].copy(), test[names].copy()
        for name in set(names) & set(self._categorical):
            levels = train[name].value_counts().index[:_MOST_TREE_CATEGORIES].sort_values()
            for part in (train, test):
                codes = levels.get_indexer(part[name])
                part[name] = np.where(codes < 0, np.nan, codes)
        return Coded(train.to_numpy(float), test.to_numpy(float), names, np.isin(names, self._categorical))
