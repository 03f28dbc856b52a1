"""The recommendation ladder."""

from functools import partial

import numpy as np
from scipy import sparse

from harness.contract.data import Ints, Prediction
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.ranked.lists import drawn, first_allowed, joined
from harness.tasks.ranked.top import Lists, compressed, counted
from harness.tasks.recommend import graph, methods, neighbours
from harness.tasks.recommend.data import Log
from harness.tasks.recommend.fold import Fold
from harness.tasks.recommend.options import Options

_LATELY = 0.1


def random(fold: Fold, context: Context) -> Prediction:
    generator, size = np.random.default_rng(context.seed), len(fold.items)
    if fold.candidates is not None:
        return fold.prediction(fold.from_candidates(1 - generator.random(fold.candidates.nnz)))

    def shortlist(users: Ints, width: int) -> Lists:
        return drawn(generator, len(users), width, size)

    return fold.prediction(first_allowed(shortlist, np.arange(len(fold.asked)), fold.barred, fold.depth, size))


def popular(fold: Fold, context: Context) -> Prediction:
    return fold.prediction(fold.popular)


def popular_with_test(fold: Fold, context: Context, counts: Ints) -> Prediction:
    return fold.prediction(fold.from_scores(counts[fold.catalogue]))


def segment_popular(fold: Fold, context: Context) -> Prediction:
    assert fold.segments is not None
    users = np.flatnonzero(fold.segments >= 0)
    members = counted(fold.segments[users], users, (int(fold.segments.max(initial=0)) + 1, len(fold.users)))
    return fold.prediction(fold.filled(fold.from_table(members @ fold.train, fold.segments[fold.asked])))


def recent(fold: Fold, context: Context) -> Prediction:
    time = fold.columns["time"][fold.fitted]
    start = int(len(time) * (1 - _LATELY))
    lately = np.flatnonzero(fold.fitted)[time >= np.partition(time, start)[start]]
    pairs = counted(fold.user[lately], fold.item[lately], fold.train.shape)
    lists = fold.from_scores(np.bincount(pairs.indices, minlength=len(fold.items)))
    if not fold.exclude_seen:
        lists = joined(fold.from_table(_recency(fold), fold.asked), lists, depth=fold.depth)
    return fold.prediction(fold.filled(lists))


def _recency(fold: Fold) -> sparse.csr_array:
    """Users by items: the place in the user's history at which each item was last met, from 1."""
    pairs = fold.user.astype(np.int64) * len(fold.items) + fold.item
    last = len(pairs) - 1 - np.unique(pairs[::-1], return_index=True)[1]
    places = last - np.searchsorted(fold.user, np.arange(len(fold.users)))[fold.user[last]] + 1
    return compressed(places, fold.item[last], np.bincount(fold.user[last], minlength=len(fold.users)), len(fold.items))


def ladder(log: Log, options: Options) -> Ladder[Fold]:
    rungs: list[Baseline[Fold]] = [
        Baseline("random", random, "items at random", cost=0.05),
        Baseline("popular", popular, "the items with the most users", cost=0.05),
    ]
    if "segment" in log.columns:
        rungs.append(Baseline("segment_popular", segment_popular, "the same within the user's segment", cost=0.1))
    if "time" in log.columns:
        own = "" if log.exclude_seen else "the user's own items, latest first; then "
        text = f"{own}the items with the most users in the latest {_LATELY:.0%} of the training log"
        rungs.append(Baseline("recent", recent, text, cost=0.1))
    knn, walk = options.item_knn, options.rp3beta
    rungs += [
        Baseline(
            "item_knn",
            partial(neighbours.item_knn, **knn.model_dump()),
            f"cosine ItemKNN ({knn.neighbours} neighbours, shrink {knn.shrink:g}{', TF-IDF' * knn.tf_idf})",
        ),
        Baseline(
            "rp3beta",
            partial(neighbours.rp3beta, **walk.model_dump()),
            f"RP3beta ({walk.neighbours} neighbours, alpha {walk.alpha:g}, beta {walk.beta:g})",
        ),
    ]
    if log.sequential:
        rungs.append(Baseline("transitions", graph.transitions, "what most often followed the last item", cost=0.2))
        rungs += _graph_rungs(log)
    if options.count_test_items:
        counted_in_all = partial(popular_with_test, counts=np.bincount(log.item, minlength=len(log.items)))
        text = "popularity that also counts the held-out items: a leak, kept to match a published row"
        rungs.append(Baseline("popular_with_test", counted_in_all, text, cost=0.05))
    given = {name: methods.made_elsewhere(table, name, log, options) for name, table in options.predictions.items()}
    return Ladder(rungs, floor="random", simple="popular", strong="item_knn", given=given)


def _graph_rungs(log: Log) -> list[Baseline[Fold]]:
    if log.vectors is None:
        return []
    variant = sparse.issparse(log.vectors)
    text = "a variant of TGH-{} (Han et al. 2026), with item attributes in place of embeddings"
    return [
        Baseline(
            f"tgh{sources}{'_variant' * variant}",
            partial(graph.transition_graph, sources=sources),
            (text if variant else "the transition-graph heuristic TGH-{} (Han et al. 2026)").format(sources),
            cost=3,
        )
        for sources in (1, 2)
    ]
