"""Rungs on the graph of which item follows which."""

import numpy as np
from scipy import sparse

from harness.contract.data import Ints, Prediction
from harness.contract.task import Context
from harness.tasks.ranked.lists import first_allowed, joined
from harness.tasks.ranked.top import Lists, Sparse, counted, top_of, top_of_dense
from harness.tasks.recommend.fold import Fold

_EDGE_BONUS = 0.5
_SIMILARITIES_IN_A_BLOCK = 2**22


def transitions(fold: Fold, context: Context) -> Prediction:
    counts = _counts(fold)
    lists = fold.filled(fold.from_table(counts, fold.last_items()))
    return fold.prediction(lists, edges=counts.nnz, summary=f"{counts.nnz:,} distinct transitions")


def transition_graph(fold: Fold, context: Context, sources: int) -> Prediction:
    """The transition-graph heuristic of Han et al. 2026: TGH-1 with one source item, TGH-2 with two."""
    depth, count = fold.depth, len(fold.asked)
    last = np.concatenate([fold.last_items(back) for back in range(sources)])
    rings = _rings(fold, np.tile(np.arange(count), sources), last)
    near, two_away, far = rings[:, :count]
    if sources == 1:
        lists = joined(near[:, :7], two_away[:, :2], far[:, :1], near, two_away, far, depth=depth)
    else:
        first = joined(near[:, :5], two_away[:, :1], near, two_away, far, depth=6)
        new = [joined(first, ring, depth=6 + depth)[:, 6:] for ring in rings[:, count:]]
        second = joined(new[0][:, :3], new[1][:, :1], *new, depth=4)
        lists = joined(first, second, near, two_away, far, depth=depth)
    return fold.prediction(fold.filled(lists))


def _counts(fold: Fold) -> Sparse:
    user, item = fold.user[fold.fitted], fold.item[fold.fitted]
    consecutive = user[1:] == user[:-1]
    return counted(item[:-1][consecutive], item[1:][consecutive], (len(fold.items),) * 2)


def _rings(fold: Fold, users: Ints, sources: Ints) -> Lists:
    """[ring, user, place]: the items one step, two steps and further from each source, most similar first."""
    order, size = fold.by_popularity, len(fold.items)
    # From here on, items are numbered by popularity, which then settles ties.
    bonus, vectors = _counts(fold)[order][:, order], fold.vectors[order]  # type: ignore[index]
    bonus.data = np.log1p(bonus.data)
    bonus.data *= _EDGE_BONUS / np.repeat(bonus.max(axis=1).toarray(), np.diff(bonus.indptr))
    sources = np.append(np.argsort(order), -1)[sources]
    by_source = np.argsort(sources)
    distinct = np.unique(sources[sources >= 0])
    seen, item_of = np.diff(fold.history.indptr), np.append(order, np.int32(-1))
    rings = np.full((3, len(users), fold.depth), -1, np.int32)
    step = max(1, _SIMILARITIES_IN_A_BLOCK // size)
    for first in range(0, len(distinct), step):
        block = distinct[first : first + step]
        low, high = np.searchsorted(sources, [block[0], block[-1] + 1], sorter=by_source)
        asked = by_source[low:high]
        row = np.searchsorted(block, sources[asked])
        width = min(size, fold.depth + int(seen[users[asked]].max()))
        shortlists = _shortlists(bonus, vectors, block, width)
        for ring, best, barred in zip(rings, shortlists, (fold.barred, fold.barred, fold.history), strict=True):
            ring[asked] = _allowed(item_of[best], row, users[asked], barred, fold.depth)
    return rings


def _allowed(shortlists: Lists, row: Ints, users: Ints, barred: Sparse, depth: int) -> Lists:
    return first_allowed(lambda some, width: shortlists[row[some], :width], users, barred, depth, shortlists.shape[1])


def _shortlists(bonus: Sparse, vectors: Sparse, block: Ints, width: int) -> list[Lists]:
    own = vectors[block]
    similarity = (own @ vectors.T).toarray() if sparse.issparse(own) else own @ vectors.T
    # Only positive scores are ranked, and a cosine may be -1.
    similarity += 2
    one_step = bonus[block]
    two_steps = one_step @ bonus
    two_steps.data[:] = 0
    shortlists = []
    for ring in (one_step, two_steps):
        at = np.repeat(np.arange(len(block)), np.diff(ring.indptr)), ring.indices
        ring.data += similarity[at]
        shortlists.append(top_of(ring, width).columns)
        # What a nearer ring holds is in no further one, and neither is the source.
        similarity[at] = similarity[np.arange(len(block)), block] = 0
    return [*shortlists, top_of_dense(similarity, width).columns]
