"""What a method may see of one split."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Floats, Ints, Prediction, Split
from harness.contract.digest import digest
from harness.tasks.tabular import one_feature as single
from harness.tasks.tabular.features import Coded, Features

Learner = Callable[[Any, NDArray[Any], Any], Floats]
"""(training features, their target, features to predict) -> [rows, classes or 1]"""


@dataclass(frozen=True)
class SupervisedFold(ABC):
    features: Features
    split: Split
    target: NDArray[Any]
    """Of the training rows, a declared validation period included."""
    pinned: bool

    @property
    @abstractmethod
    def class_count(self) -> int | None: ...

    @abstractmethod
    def prediction(self, output: Floats, **details: Any) -> Prediction:
        """From a learner's output."""

    @abstractmethod
    def value_words(self, output: Floats) -> str:
        """One row of a learner's output, for a summary."""

    @property
    def key(self) -> str:
        return digest(self.split)

    @property
    def test_rows(self) -> int:
        return len(self.split.test)

    def fitting(self, train: Any) -> Any:
        """The rows of a training array or frame that a final fit may use."""
        rows = self.features.refit_rows
        return train if len(rows) == len(self.target) else train.iloc[rows] if hasattr(train, "iloc") else train[rows]

    @cached_property
    def known(self) -> single.Target:
        return single.Target(self.fitting(self.target), self.class_count)

    @cached_property
    def average(self) -> Floats:
        """The training mean, or the class rates."""
        rows, sums = self.known.totals(np.zeros(len(self.known.values), dtype=np.int64), 1)
        average: Floats = sums[0] / rows[0]
        return average

    @cached_property
    def coded(self) -> Coded:
        return replace(self.features.trees, train=self.fitting(self.features.trees.train))

    def inner_folds(self, seed: int) -> Sequence[tuple[Ints, Ints]]:
        return self.features.inner_folds(self.target if self.class_count else None, seed)

    def held_out(self, learner: Learner, train: Any, seed: int) -> dict[str, Any]:
        """A learner's Brier score or RMSE on the inner folds, as details for the `holdout_gap` check."""
        errors, rows = [], 0
        for fitted, held in self.inner_folds(seed):
            output = np.array(learner(train[fitted], self.target[fitted], train[held]), dtype=float)
            if self.class_count:
                output[np.arange(len(held)), self.target[held]] -= 1
                errors.append((output**2).sum(axis=1).mean() / (2 if self.class_count == 2 else 1))
            else:
                errors.append(np.sqrt(np.mean((output[:, 0] - self.target[held]) ** 2)))
            rows += len(held)
        metric = "brier" if self.class_count else "rmse"
        return {"held_out": {"metric": metric, "value": float(np.mean(errors)), "rows": rows}} if errors else {}

    def validated(self, learner: Learner, train: Any, seed: int) -> dict[str, Any]:
        """The same where it costs one fit, which is on a declared validation period."""
        return {} if self.split.validation is None else self.held_out(learner, train, seed)

    def learnt(self, learner: Learner, train: Any, test: Any, seed: int, **details: Any) -> Prediction:
        output = learner(self.fitting(train), self.known.values, test)
        return self.prediction(output, **(self.validated(learner, train, seed) | details))
