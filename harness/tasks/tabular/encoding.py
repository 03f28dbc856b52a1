"""Columns as the numbers that a model wants. Each function learns from the `fitted` rows and encodes all.

The results are those of scikit-learn's imputer, scaler and encoders, which `harness scaffold` writes out. Working
from codes that were made once for the whole table spares each split their passes over text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import fdtrc

from harness.contract.data import Flags, Floats, Ints

FEWEST_IN_A_LEVEL = 3
MOST_LINEAR_LEVELS = 1000
MOST_TREE_LEVELS = 255
MOST_INTEGER_LEVELS = 50
ROWS_FOR_A_LEVEL = 10
CURVED_BELOW = 0.001
_SPARSE_BELOW = 0.3
_SMALL_MATRIX = 100_000
_RARE = "(rare)"


@dataclass(frozen=True)
class Block:
    """One standardised column, or the indicators of one category as each row's position among them (-1: none)."""

    names: list[str]
    values: NDArray[Any]

    @property
    def indicators(self) -> bool:
        return self.values.dtype.kind == "i"


def pooled(
    codes: NDArray[Any], labels: Sequence[str], fitted: Ints, fewest: int, most: int
) -> tuple[NDArray[np.int32], list[str], Flags]:
    """For each code its new one, with the rare levels last as one; the new labels; and which codes were seen."""
    counts = np.bincount(codes[fitted], minlength=len(labels))[: len(labels)]
    common = counts >= fewest
    if common.sum() >= most:
        common[np.argsort(counts, kind="stable")[: 1 - most]] = False
    names = [labels[level] for level in np.flatnonzero(common).tolist()]
    rare = bool(counts[~common].any())
    renumbered = np.where(common, np.cumsum(common) - 1, len(names) if rare else -1).astype(np.int32)
    return renumbered, names + [_RARE] * rare, counts > 0


def tree_codes(codes: NDArray[Any], levels: Sequence[str], fitted: Ints) -> tuple[Floats, list[str]]:
    """NaN for what is missing or unseen."""
    codes = np.where(codes < 0, len(levels), codes)
    renumbered, names, seen = pooled(codes, levels, fitted, 1, MOST_TREE_LEVELS)
    return np.append(np.where(seen, renumbered, np.nan), np.nan)[codes], names


def one_hot(name: str, codes: NDArray[Any], levels: Sequence[str], fitted: Ints) -> list[Block]:
    """Missing is a level. An unseen level joins the rare ones."""
    codes = np.where(codes < 0, len(levels), codes)
    renumbered, names, _ = pooled(codes, [*levels, "(missing)"], fitted, FEWEST_IN_A_LEVEL, MOST_LINEAR_LEVELS)
    return [Block([f"{name} = {level}" for level in names], renumbered[codes])] if len(names) > 1 else []


def standardised(name: str, values: Floats, fitted: Ints) -> list[Block]:
    """The median stands in for what is missing, beside a column that says where."""
    missing = np.isnan(values)
    columns = {name: values}
    if missing.any():
        known = values[fitted][~missing[fitted]]
        if not len(known):
            return []
        columns = {name: np.where(missing, np.median(known), values), f"{name} is missing": missing.astype(float)}
    blocks = []
    for label, column in columns.items():
        seen = column[fitted]
        # Less spread than this is rounding error, which scaling would blow up.
        if (spread := seen.std()) > 1e-14 * abs(mean := seen.mean()):
            blocks.append(Block([label], (column - mean) / spread))
    return blocks


def curved_levels(values: Floats, target: NDArray[Any], classes: bool) -> Floats | None:
    """The levels of a whole-number column whose mean targets lie on no straight line, by the lack-of-fit F test.

    Codes for categories cannot always be told from counts by their look, but they can by this.
    """
    known = ~np.isnan(values)
    if not np.array_equal(values[:100], np.rint(values[:100]), equal_nan=True):
        return None
    levels, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if not 2 < len(levels) <= min(MOST_INTEGER_LEVELS, len(codes) / ROWS_FOR_A_LEVEL) or (levels % 1).any():
        return None
    if classes:
        kinds = int(target.max()) + 1
        sums = np.bincount(codes * kinds + target[known], minlength=len(levels) * kinds).reshape(-1, kinds)
        squares, free = len(codes), max(int(np.count_nonzero(sums.sum(axis=0))) - 1, 1)
    else:
        centred = target[known] - target[known].mean()
        sums, squares, free = np.bincount(codes, centred)[:, None], centred @ centred, 1
    offsets = levels - counts @ levels / len(codes)
    by_levels = (sums**2 / counts[:, None]).sum()
    by_line = (sums.sum(axis=0) ** 2).sum() / len(codes) + ((offsets @ sums) ** 2).sum() / (counts @ offsets**2)
    extra, left = (len(levels) - 2) * free, (len(codes) - len(levels)) * free
    ratio = (by_levels - by_line) / extra / (max(squares - by_levels, 1e-9 * squares, 1e-300) / left)
    return levels if fdtrc(extra, left, max(ratio, 0.0)) < CURVED_BELOW else None


def design_matrices(blocks: Sequence[Block], parts: Sequence[slice]) -> list[Any]:
    """The blocks side by side, for each range of rows: arrays, or sparse matrices where most would be zeros."""
    starts = np.cumsum([0, *(len(block.names) for block in blocks)])
    width = int(starts[-1])
    dense = len(blocks) >= _SPARSE_BELOW * width or len(blocks[0].values) * width <= _SMALL_MATRIX
    return [(_dense if dense else _sparse)(blocks, starts, part) for part in parts]


def _dense(blocks: Sequence[Block], starts: Ints, part: slice) -> Floats:
    columns = np.empty((starts[-1], part.stop - part.start))
    for block, start in zip(blocks, starts, strict=False):
        own = block.values[part]
        columns[start : start + len(block.names)] = (
            own == np.arange(len(block.names))[:, None] if block.indicators else own
        )
    return np.ascontiguousarray(columns.T)


def _sparse(blocks: Sequence[Block], starts: Ints, part: slice) -> Any:
    rows = part.stop - part.start
    values, places = np.empty((len(blocks), rows)), np.empty((len(blocks), rows), np.int32)
    for position, block in enumerate(blocks):
        own = block.values[part]
        values[position] = own >= 0 if block.indicators else own
        places[position] = starts[position] + (np.maximum(own, 0) if block.indicators else 0)
    pointers = np.arange(rows + 1) * len(blocks)
    return sparse.csr_matrix((values.T.ravel(), places.T.ravel(), pointers), (rows, starts[-1]))
