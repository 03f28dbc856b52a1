"""What a method may see of one split."""

from abc import ABC, abstractmethod
from typing import Any

from harness.contract.data import Floats, Prediction, Split
from harness.contract.digest import digest
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.splits import fitted_part
from harness.tasks.tabular.table import Table


class RankingFold(ABC):
    score_name: str
    """The column of a prediction that holds its score."""

    def __init__(self, table: Table, split: Split) -> None:
        self._table, self._whole_split, self._split = table, split, fitted_part(table, split)
        self.rows = len(split.test)

    @property
    def key(self) -> str:
        return digest(self._whole_split)

    @property
    @abstractmethod
    def features(self) -> Features: ...

    @property
    @abstractmethod
    def gain(self) -> Floats:
        """For each training row, evidence that it belongs near the top. Its mean is 0."""

    def ranked(self, score: Floats, **details: Any) -> Prediction:
        return Prediction({self.score_name: score}, details)
