"""Random splits that keep each unit whole. They are scikit-learn's own, made over units in place of rows."""

import math
import warnings
from collections.abc import Callable
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from harness.contract.data import Ints, Split
from harness.contract.digest import digest
from harness.store import memo

FOLDS = 5
_MOST_ROWS_REMEMBERED = 100_000
_MOST_SPLITS_REMEMBERED = 25


def unit_strata(units: Ints, strata: Ints) -> Ints:
    """Each unit counts as the rarest stratum among its rows, so that rare ones are spread evenly."""
    by_rarity = np.argsort(np.bincount(strata), kind="stable")
    rarest = np.full(units.max() + 1, len(by_rarity) - 1)
    np.minimum.at(rarest, units, np.argsort(by_rarity)[strata])
    return by_rarity[rarest]


def holdout_strata(units: Ints, strata: Ints | None, share: float) -> Ints | None:
    """A stratum of one unit cannot be divided, so it joins the largest. None if a side cannot hold them all."""
    if strata is None:
        return None
    own = unit_strata(units, strata)
    sizes, tested = np.bincount(own), math.ceil(share * len(own))
    own = np.where(sizes[own] < 2, sizes.argmax(), own)
    return own if len(np.unique(own)) <= min(tested, len(own) - tested) else None


def kfold_strata(units: Ints, strata: Ints | None, folds: int) -> Ints | None:
    """None if no stratum could reach every fold."""
    own = None if strata is None else unit_strata(units, strata)
    return own if own is not None and np.bincount(own).max() >= folds else None


def remembered(make: Callable[..., list[Split]], units: Ints, *settings: Any) -> list[Split]:
    """`make(units, *settings)`, from the cache if it can be: importing scikit-learn is a third of a rerun."""
    if len(units) > _MOST_ROWS_REMEMBERED:
        return make(units, *settings)
    code = Path(__file__).read_bytes(), make.__name__, metadata.version("scikit-learn"), np.__version__
    key = digest(code, units, settings)
    if kept := memo.recall("splits", key):
        return [Split(kept[f"train {n}"].copy(), kept[f"test {n}"].copy()) for n in range(len(kept) // 2)]
    splits = make(units, *settings)
    if len(splits) <= _MOST_SPLITS_REMEMBERED:
        parts = {f"{part} {n}": getattr(split, part) for n, split in enumerate(splits) for part in ("train", "test")}
        memo.remember("splits", key, parts)
    return splits


def holdouts(units: Ints, strata: Ints | None, share: float, count: int, seed: int) -> list[Split]:
    """Where each row is a unit, these are the rows of `train_test_split` with seeds `seed`, `seed + 1`, ..."""
    from sklearn.model_selection import train_test_split

    everyone, own = np.arange(units.max() + 1), holdout_strata(units, strata, share)
    seeds = range(seed, seed + count)
    return [_rows(units, *train_test_split(everyone, test_size=share, stratify=own, random_state=s)) for s in seeds]


def kfolds(units: Ints, strata: Ints | None, folds: int, count: int, seed: int) -> list[Split]:
    """The first `count` splits of repeated k-fold."""
    from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

    own = kfold_strata(units, strata, folds)
    kind = RepeatedKFold if own is None else RepeatedStratifiedKFold
    return _made_by(kind(n_splits=folds, n_repeats=math.ceil(count / folds), random_state=seed), units, own, count)


def selection_folds(units: Ints, strata: Ints | None, seed: int, *, in_row_order: bool) -> list[tuple[Ints, Ints]]:
    """Up to five folds of a training part. `in_row_order` stratifies unshuffled, as scikit-learn's searches do."""
    from sklearn.model_selection import StratifiedKFold

    _, first, units = np.unique(units, return_index=True, return_inverse=True)
    if len(first) == len(units):
        units = np.arange(len(units))
    folds = min(FOLDS, len(first))
    if folds < 2:
        return []
    own = kfold_strata(units, strata, folds) if in_row_order else None
    if own is None:
        splits = kfolds(units, strata, folds, folds, seed)
    else:
        splits = _made_by(StratifiedKFold(folds), units, own, folds)
    return [(split.train, split.test) for split in splits]


def _made_by(splitter: Any, units: Ints, strata: Ints | None, count: int) -> list[Split]:
    with warnings.catch_warnings():
        # Tasks name their rare classes themselves.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return [_rows(units, *pair) for pair in islice(splitter.split(np.arange(units.max() + 1), strata), count)]


def _rows(units: Ints, train: Ints, test: Ints) -> Split:
    if len(train) + len(test) == len(units):
        row_of = np.argsort(units, kind="stable")
        return Split(row_of[train], row_of[test])
    tested = np.isin(units, test)
    return Split(np.flatnonzero(~tested), np.flatnonzero(tested))
