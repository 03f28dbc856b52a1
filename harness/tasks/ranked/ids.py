"""The ids of users, items, queries and documents, and the numbers that stand for them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Ints
from harness.tasks.tabular.columns import label


@dataclass(frozen=True)
class Ids:
    """Distinct ids: whole numbers from 0 up, or text. An id's position is its number, and -1 is no id."""

    values: NDArray[Any]

    def __len__(self) -> int:
        return len(self.values)

    def named(self, numbers: NDArray[Any]) -> NDArray[Any]:
        named: NDArray[Any] = np.append(self.values, np.array([blank(self.values)], self.values.dtype))[numbers]
        return named

    def locate(self, values: Any) -> Ints:
        """The number of each value. 7, 7.0 and "7" are one id."""
        codes, distinct = _factorized(values)
        own = self.values
        if own.dtype != distinct.dtype:
            own, distinct = as_text(own), as_text(distinct)
        numbers: Ints = np.append(pd.Index(own).get_indexer(distinct), -1)[codes]
        return numbers

    def hashes(self) -> NDArray[np.uint64]:
        # The hash of 0 is 0, which would put that id first.
        values = self.values if self.values.dtype == object else ~self.values
        hashes: NDArray[np.uint64] = pd.util.hash_array(values, categorize=False)
        return hashes


def numbered(*columns: Any, by_id: bool = False) -> tuple[Ids, list[Ints]]:
    """The ids in these columns, and each column as numbers, with -1 where a value is missing.

    Ties go to the lower number, so ids are numbered in the order of their hashes. The order of rows and the ids
    themselves often tell which items are new or relevant, and a hash tells nothing.
    """
    codes, distinct = zip(*map(_factorized, columns), strict=True)
    if len({own.dtype for own in distinct if len(own)}) > 1:
        distinct = tuple(map(as_text, distinct))
    values = pd.unique(np.concatenate([own for own in distinct if len(own)] or distinct))
    values = values[values != blank(values)]
    ids = Ids(values[np.argsort(values if by_id else Ids(values).hashes())])
    index = pd.Index(ids.values)
    return ids, [np.append(index.get_indexer(own), -1)[code] for code, own in zip(codes, distinct, strict=True)]


def blank(values: NDArray[Any]) -> int | str:
    """What fills the empty places of a stored list."""
    return "" if values.dtype == object else -1


def as_text(values: NDArray[Any]) -> NDArray[Any]:
    return np.array(
        [(value if type(value) is str else label(value)).strip() for value in values.tolist()], dtype=object
    )


def _factorized(values: Any) -> tuple[Ints, NDArray[Any]]:
    codes, found = pd.factorize(values if hasattr(values, "dtype") else pd.Series(values, dtype=object))
    distinct = pd.Series(np.asarray(found)).infer_objects().to_numpy()
    kind = distinct.dtype.kind
    whole = kind in "iu" or (kind == "f" and bool(np.all(distinct == np.floor(distinct))))
    if whole and np.all((distinct >= 0) & (distinct < 2**63)):
        return codes, distinct.astype(np.int64)
    return codes, as_text(np.asarray(found, dtype=object))
