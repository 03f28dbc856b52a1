"""How well each column predicts the target by itself, through a look-up table or its order. No model is fitted."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Floats, Ints
from harness.tasks.tabular.table import Table

_SAMPLE = 4_000
_MOST_BINS = 100
_ROWS_IN_A_BIN = 10
# With fewer rows, or fewer of a class, some column is perfect by luck.
_FEWEST_ROWS = 20
_FEWEST_OF_A_CLASS = 5


class LoneScore(NamedTuple):
    column: str
    metric: str
    value: float


def lone_scores(table: Table, target: NDArray[Any], classes: bool) -> list[LoneScore]:
    """One for each feature column, best first. A look-up table is scored on the half that it was not made from."""
    rows = _sample(target, classes)
    if len(rows) < _FEWEST_ROWS or np.ptp(target[rows]) == 0:
        return []
    target = target[rows]
    target = np.asarray(pd.factorize(target)[0] if classes else target - target.mean())
    metric = "R2" if not classes else "ROC AUC" if target.max() == 1 else "balanced accuracy"
    columns = [(each.column, table.values(each)[rows], each.levels is None) for each in table.inputs]
    # That there is a cancellation note at all can be the leak.
    columns += [(name, table.features[name].notna().to_numpy()[rows], False) for name in table.with_role("text")]
    best: dict[str, float] = {}
    for name, values, ordered in columns:
        ranks = pd.Series(values).rank().to_numpy() if ordered else None
        bins = pd.factorize(values)[0] if ranks is None else _bins(ranks)
        scores = [_classes_by_look_up(bins, target) if classes else _numbers_by_look_up(bins, target)]
        if ranks is not None and metric == "ROC AUC":
            scores.append(_auc_by_order(ranks, target))
        elif ranks is not None and metric == "R2":
            scores.append(_r2_by_order(values, ranks, target))
        best[name] = max(*scores, best.get(name, -np.inf))
    return sorted((LoneScore(name, metric, value) for name, value in best.items()), key=lambda own: -own.value)


def _sample(target: NDArray[Any], classes: bool) -> Ints:
    """Shuffled rows, class by class, so that alternate ones make two like halves. Rare classes are kept whole."""
    rows = np.random.default_rng(0).permutation(len(target))
    if not classes:
        return rows[:_SAMPLE]
    shuffled, kinds = target[rows], np.flatnonzero(np.bincount(target) >= _FEWEST_OF_A_CLASS)
    each = max(_SAMPLE // max(len(kinds), 1), 2 * _ROWS_IN_A_BIN)
    return np.concatenate([rows[:0], *(rows[shuffled == kind][:each] for kind in kinds)])


def _bins(ranks: Floats) -> Ints:
    """Each value where they are few, and otherwise quantiles. Missing is a bin."""
    codes, levels = pd.factorize(ranks)
    if len(levels) <= min(_MOST_BINS, len(ranks) / 4):
        return np.asarray(codes + 1)
    count = min(_MOST_BINS, len(ranks) // _ROWS_IN_A_BIN)
    return np.where(codes < 0, count, (ranks - 1) * count // len(ranks)).astype(np.int64)


def _classes_by_look_up(bins: Ints, target: Ints) -> float:
    size, kinds = bins.max() + 1, target.max() + 1
    cells = bins * kinds + target
    halves = [np.bincount(cells[half::2], minlength=size * kinds).reshape(size, kinds) for half in (0, 1)]
    shares = [counts / counts.sum(axis=0) for counts in halves]
    scores = []
    for learned, tested in (shares, shares[::-1]):
        if kinds > 2:
            scores.append(tested[np.arange(size), learned.argmax(axis=1)].sum() / kinds)
            continue
        steps = np.unique((learned[:, 1] + 1e-9) / (learned.sum(axis=1) + 2e-9), return_inverse=True)[1]
        negatives, positives = (np.bincount(steps, own) for own in tested.T)
        scores.append(positives @ (np.cumsum(negatives) - negatives / 2))
    return float(np.mean(scores))


def _numbers_by_look_up(bins: Ints, target: Floats) -> float:
    error, size = 0.0, bins.max() + 1
    for half in (0, 1):
        learned = bins[half::2]
        means = np.bincount(learned, target[half::2], size) / np.maximum(np.bincount(learned, minlength=size), 1)
        error += ((target[1 - half :: 2] - means[bins[1 - half :: 2]]) ** 2).sum()
    return float(1 - error / (target @ target))


def _auc_by_order(ranks: Floats, target: Ints) -> float:
    """In whichever direction is better. A pair with a missing value counts as a tie."""
    known = ~np.isnan(ranks)
    positive = known & (target == 1)
    lead = ranks[positive].sum() - positive.sum() * (known.sum() + 1) / 2
    return float(0.5 + abs(lead) / (target.sum() * (len(target) - target.sum())))


def _r2_by_order(values: Floats, ranks: Floats, target: Floats) -> float:
    """That of a straight line; or 1 where the column orders the rows just as the target does, like its logarithm."""
    known = ~np.isnan(values)
    if known.sum() < _FEWEST_ROWS or not np.ptp(values[known]) or not np.ptp(target[known]):
        return 0.0
    own = target[known]
    if known.all() and abs(np.corrcoef(ranks, pd.Series(own).rank())[0, 1]) > 1 - 1e-6:
        return 1.0
    return float(np.corrcoef(values[known], own)[0, 1] ** 2 * own.var() * len(own) / (target @ target))
