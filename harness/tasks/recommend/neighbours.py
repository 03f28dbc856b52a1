"""Item-to-item models, as Ferrari Dacrema et al. define them."""

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Ints, Prediction
from harness.contract.task import Context
from harness.tasks.ranked.top import Sparse, top_of, top_of_product
from harness.tasks.recommend.fold import Fold


def item_knn(fold: Fold, context: Context, neighbours: int, shrink: float, tf_idf: bool) -> Prediction:
    """An item's score is its summed cosine to those of its nearest neighbours that the user has."""
    size, matrix = len(fold.items), fold.train
    if tf_idf:
        matrix = _rows_times(matrix, np.log(np.maximum(size / (1 + np.diff(matrix.indptr)), 1)))
    lengths = np.sqrt(np.bincount(matrix.indices, matrix.data**2, size)).astype(np.float32)

    def cosines(block: Sparse, items: Ints) -> Sparse:
        scale = np.repeat(lengths[items], np.diff(block.indptr))
        scale *= lengths.take(block.indices)
        scale += np.float32(shrink + 1e-6)
        block.data /= scale
        return _without_self(block, items)

    nearest = top_of_product(matrix.T.tocsr(), matrix, min(neighbours, size), context.threads, cosines)
    lists = fold.from_weights(nearest.matrix(size).T.tocsr(), context.threads)
    return fold.prediction(fold.filled(lists))


def rp3beta(fold: Fold, context: Context, neighbours: int, alpha: float, beta: float) -> Prediction:
    """The chance of a walk from item to user to item, divided by the last item's popularity to the power beta."""
    size, kept = len(fold.items), min(neighbours, len(fold.items))
    to_items = _rows_times(fold.train, np.maximum(np.diff(fold.train.indptr), 1.0) ** -alpha)
    to_items.data *= (np.maximum(fold.popularity, 1.0) ** -beta).astype(np.float32)[to_items.indices]
    # The first step's chance is the same along a row, and rows are normalised next, so it is left out.
    walks = top_of_product(fold.train.T.tocsr(), to_items, kept, context.threads, _without_self).matrix(size)
    totals = walks.sum(axis=1)
    walks = _rows_times(walks, 1 / np.where(totals > 0, totals, 1))
    lists = fold.from_weights(top_of(walks.T.tocsr(), kept).matrix(size).T.tocsr(), context.threads)
    return fold.prediction(fold.filled(lists))


def _rows_times(matrix: Sparse, factors: NDArray[np.floating]) -> Sparse:
    scaled = matrix.copy()
    scaled.data *= np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return scaled


def _without_self(block: Sparse, items: Ints) -> Sparse:
    block.data[block.indices == np.repeat(items.astype(np.int32), np.diff(block.indptr))] = 0
    return block
