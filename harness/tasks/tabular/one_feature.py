"""Models of a single column: its bins, the best binned column, and the best if-statement.

All of them read columns as `Features.trees` has them, and learn from the training rows alone.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Floats, Ints
from harness.tasks.tabular.features import Coded

BINS = 10
_SCREENING_BINS = 256
_MOST_TOTALS = 2**22
# Each bin's mean is shrunk as if it also held this many average rows, so that no probability is 0 or 1.
_PRIOR_ROWS = 1.0


@dataclass(frozen=True)
class Bins:
    """Numbers fall into (edge, next edge]; each category is a bin. The last bin is for missing and unseen values."""

    edges: Floats | None
    """None for categories."""
    count: int
    values: Floats | None = None
    """Where each bin of numbers holds one value, those values."""

    @classmethod
    def learn(cls, train: Floats, categorical: bool, most: int = BINS) -> "Bins":
        """Up to `most` bins of about equal size, or one for each value where there are no more than that."""
        present = train[~np.isnan(train)]
        if categorical:
            return cls(None, int(present.max(initial=-1)) + 2)
        present.sort()
        edges = present[:-1][present[:-1] != present[1:]]
        if len(edges) < most:
            return cls(edges, len(edges) + 2, np.append(edges, present[-1:]))
        edges = np.unique(np.minimum(present[np.arange(1, most) * len(present) // most - 1], edges[-1]))
        return cls(edges, len(edges) + 2)

    def of(self, values: Floats) -> Ints:
        """Each value's bin."""
        found = values if self.edges is None else np.searchsorted(self.edges, values)
        return np.where(np.isnan(values) | (found >= self.count), self.count - 1, found).astype(np.int64)

    def words(self, index: int, levels: Any = None) -> str:
        """A bin's values. `levels` gives the name of each category code."""
        if index == self.count - 1:
            return "missing"
        if self.edges is None:
            return str(index if levels is None else levels[index])
        if self.values is not None:
            return quantity(self.values[index])
        if index == len(self.edges):
            return f"over {quantity(self.edges[-1])}"
        return f"{quantity(self.edges[index - 1]) if index else 'up'} to {quantity(self.edges[index])}"


def roundest(kept: float, excluded: float) -> float:
    """The number with the fewest digits from `kept` up to, or down to, just short of `excluded`."""
    kept, excluded = float(kept), float(excluded)
    first = -int(np.log10(max(abs(kept), abs(excluded)))) - 1
    rounded = (round(near, digits) for digits in range(first, first + 18) for near in ((kept + excluded) / 2, kept))
    return next((cut + 0.0 for cut in rounded if cut == kept or min(kept, excluded) < cut < max(kept, excluded)), kept)


def quantity(value: float) -> str:
    """Four significant digits, or all those before the point."""
    return f"{value:{',' if abs(value) >= 10_000 else ''}.0f}" if abs(value) >= 1000 else f"{value:.4g}"


@dataclass(frozen=True)
class Target:
    """What is predicted: numbers, or codes of `classes` classes, which stand for their 0/1 indicators."""

    values: NDArray[Any]
    classes: int | None = None

    def totals(self, bins: Ints, count: int) -> tuple[Floats, Floats]:
        """Rows as [bins, 1], and sums as [bins, classes or 1]."""
        if self.classes is None:
            rows = np.bincount(bins, minlength=count)[:, None].astype(float)
            return rows, np.bincount(bins, self.values, count)[:, None].astype(float)
        cells = np.bincount(bins * self.classes + self.values, minlength=count * self.classes)
        sums = cells.reshape(count, self.classes).astype(float)
        return sums.sum(axis=1, keepdims=True), sums

    def means(self, bins: Ints, count: int) -> Floats:
        """Shrunk towards the overall mean, which is also what an empty bin gets."""
        rows, sums = self.totals(bins, count)
        means: Floats = (sums + _PRIOR_ROWS * sums.sum(axis=0) / rows.sum()) / (rows + _PRIOR_ROWS)
        return means

    def centred(self) -> "Target":
        """Sums of squares lose their digits on numbers that are far from zero."""
        return self if self.classes else Target(self.values - self.values.mean())


@dataclass(frozen=True)
class Binned:
    """One column, with a bin for each training row and each test row."""

    column: int
    bins: Bins
    train: Ints
    test: Ints


def binned(coded: Coded, column: int, most: int = BINS) -> Binned:
    bins = Bins.learn(coded.train[:, column], bool(coded.categorical[column]), most)
    return Binned(column, bins, bins.of(coded.train[:, column]), bins.of(coded.test[:, column]))


def best_binned(coded: Coded, target: Target) -> Binned:
    """The column whose bin means have the least leave-one-out squared error, so that many levels earn nothing."""
    target = target.centred()

    def error(column: int) -> float:
        values = np.ascontiguousarray(coded.train[:, column])
        bins = Bins.learn(values, bool(coded.categorical[column]))
        found = bins.of(values)
        rows, sums = target.totals(found, bins.count)
        squares = sums if target.classes else np.bincount(found, target.values**2, bins.count)[:, None]
        size, total = rows + _PRIOR_ROWS, sums + _PRIOR_ROWS * sums.sum(axis=0) / rows.sum()
        errors = size**2 * squares - 2 * size * sums * total + rows * total**2
        return float((errors / np.maximum(size - 1, _PRIOR_ROWS) ** 2).sum())

    return binned(coded, min(range(len(coded.names)), key=error))


@dataclass(frozen=True)
class Question:
    """An if-statement's condition on one column."""

    column: int
    operator: str
    """`<=`, `>`, `==` or `is missing`. The first three are false for a missing value."""
    value: float
    gain: float

    def answers(self, rows: Floats) -> Ints:
        values = rows[:, self.column]
        tests: dict[str, np.ufunc] = {"<=": np.less_equal, ">": np.greater, "==": np.equal}
        found = tests[self.operator](values, self.value) if self.operator in tests else np.isnan(values)
        return np.asarray(found, dtype=np.int64)


def best_question(coded: Coded, target: Target) -> Question:
    """The condition that most reduces squared error (for classes, Gini impurity).

    Columns are screened at 255 quantiles, and the winner is then searched value by value.
    """
    target = target.centred()
    screened = (_question(coded, column, target, _SCREENING_BINS) for column in range(len(coded.names)))
    column = max(screened, key=lambda question: question.gain).column
    return _question(coded, column, target, max(_SCREENING_BINS, _MOST_TOTALS // (target.classes or 1)))


def _question(coded: Coded, column: int, target: Target, most: int) -> Question:
    values = np.ascontiguousarray(coded.train[:, column])
    bins = Bins.learn(values, bool(coded.categorical[column]), most)
    rows, sums = target.totals(bins.of(values), bins.count)
    size = rows.sum()
    cells = np.hstack([rows, sums - rows * sums.sum(axis=0) / size])
    if bins.edges is None:
        candidates = {"==": (np.arange(bins.count - 1.0), cells[:-1])}
    else:
        below = np.cumsum(cells[:-2], axis=0)
        candidates = {">": (bins.edges, cells[:-1].sum(axis=0) - below)}
        if rows[-1, 0]:
            candidates["<="] = bins.edges, below
    candidates["is missing"] = np.zeros(1), cells[-1:]
    questions = []
    for operator, (cuts, yes) in candidates.items():
        gains = (yes[:, 1:] ** 2).sum(axis=1) / np.maximum(yes[:, 0] * (size - yes[:, 0]), 1)
        if len(gains):
            best = int(gains.argmax())
            cut = float(cuts[best])
            if bins.values is not None and operator != "is missing":
                cut = roundest(cut, bins.values[best + 1])
            questions.append(Question(column, operator, cut, float(gains[best])))
    return max(questions, key=lambda question: question.gain)
