"""scikit-learn's boosted trees, with the guards that they need on real tables."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from harness.contract.data import Flags, Floats, Ints

_STOPS_EARLY_ABOVE = 10_000
# With fewer, the rows that early stopping sets aside can hold all of a class, or all of a column's values.
_FEWEST_TO_SET_ASIDE = 10


@dataclass(frozen=True)
class Problem:
    features: Floats
    target: NDArray[Any]
    categorical: Flags
    classify: bool
    seed: int

    def subset(self, rows: Ints) -> "Problem":
        return replace(self, features=self.features[rows], target=self.target[rows])

    @property
    def _rarest(self) -> int:
        return int(np.unique(self.target, return_counts=True)[1].min()) if self.classify else len(self.target)

    @property
    def stops_early(self) -> bool:
        """scikit-learn's own rule, except where its validation split would fail."""
        return len(self.target) > _STOPS_EARLY_ABOVE and self._rarest >= _FEWEST_TO_SET_ASIDE

    @property
    def defaults(self) -> dict[str, Any]:
        """scikit-learn's own, except that a multiclass fit with a tiny class can diverge without a penalty."""
        fragile = self.classify and self._rarest < _FEWEST_TO_SET_ASIDE and len(np.unique(self.target)) > 2
        return {"l2_regularization": 1.0} if fragile else {}

    def fit(self, settings: Mapping[str, Any]) -> Any:
        kind = HistGradientBoostingClassifier if self.classify else HistGradientBoostingRegressor
        model = kind(
            categorical_features=self.categorical if self.categorical.any() else None,
            early_stopping=self.stops_early,
            random_state=self.seed,
            **{**self.defaults, **settings},
        )
        # A column with no value crashes the fit; as a constant it is simply never split on.
        present = (~np.isnan(self.features)).sum(axis=0)
        empty = present < (_FEWEST_TO_SET_ASIDE if model.early_stopping else 1)
        return model.fit(np.where(empty, 0.0, self.features) if empty.any() else self.features, self.target)
