"""The clustering ladder."""

import warnings
from typing import Any

import numpy as np

from harness.contract.data import Floats, Ints, Prediction
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.cluster.data import Fold
from harness.tasks.unsupervised.space import sample

# scikit-learn's default of one start often ends in a poor optimum.
STARTS = 10
MOST_CHOSEN = 12
_MOST_FITTED = 50_000
_ROWS_FOR_CHOOSING = 2_000
_ROWS_IN_A_CLOUD = 1_000


def one_cluster(fold: Fold, context: Context) -> Prediction:
    return fold.prediction(lambda rows, fit: np.zeros(len(rows), dtype=np.int64))


def random(fold: Fold, context: Context) -> Prediction:
    labels, _ = _on_all_rows(fold, context.seed)
    generator = np.random.default_rng([context.seed, 1])
    return fold.prediction(lambda rows, fit: generator.permutation(labels)[rows])


def kmeans(fold: Fold, context: Context) -> Prediction:
    labels, details = _on_all_rows(fold, context.seed)

    def clusterer(rows: Ints, fit: int) -> Ints:
        return _kmeans(fold.points, rows, details["k"], context.seed + fit) if fit else labels

    cloud = _of_one_cloud(fold.points, details["k"], context.seed)
    return fold.prediction(clusterer, **details, cloud_silhouette=cloud)


def _of_one_cloud(points: Floats, k: int, seed: int) -> float:
    """The silhouette that k-means gets on no groups: even points with these principal axes, as in the gap statistic."""
    from sklearn.metrics import silhouette_score

    points = points[sample(len(points), _ROWS_IN_A_CLOUD, seed)]
    spreads = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    cloud = np.random.default_rng(seed).random((len(points), len(spreads))) * spreads
    labels = _kmeans(cloud, np.arange(len(cloud)), k, seed, starts=3)
    return float(silhouette_score(cloud, labels)) if 1 < len(np.unique(labels)) < len(cloud) else 0.0


def _on_all_rows(fold: Fold, seed: int) -> tuple[Ints, dict[str, Any]]:
    if seed not in fold.kmeans:
        rows = np.arange(len(fold.points))
        k = fold.rows.clusters or _by_silhouette(fold.points[sample(len(rows), _ROWS_FOR_CHOOSING, seed)], seed)
        summary = f"{k} clusters" + ("" if fold.rows.clusters else f", the best silhouette from 2 to {MOST_CHOSEN}")
        if len(rows) > _MOST_FITTED:
            summary += f"; centres are fitted on a random {_MOST_FITTED:,} rows"
        fold.kmeans[seed] = _kmeans(fold.points, rows, k, seed), {"k": k, "summary": summary}
    return fold.kmeans[seed]


def _kmeans(points: Floats, rows: Ints, k: int, seed: int, starts: int = STARTS) -> Ints:
    from sklearn.cluster import KMeans

    fitted = rows[sample(len(rows), _MOST_FITTED, seed)]
    with warnings.catch_warnings():
        # With fewer distinct rows than k there are fewer clusters, and the details give their number.
        warnings.filterwarnings("ignore", "Number of distinct clusters")
        model = KMeans(min(k, len(fitted)), n_init=starts, random_state=seed).fit(points[fitted])
    return np.asarray(model.labels_ if len(fitted) == len(rows) else model.predict(points)[rows])


def _by_silhouette(points: Floats, seed: int) -> int:
    from sklearn.metrics import pairwise_distances, silhouette_score

    distances, rows = pairwise_distances(points), np.arange(len(points))

    def merit(k: int) -> float:
        labels = _kmeans(points, rows, k, seed, starts=3)
        return float(silhouette_score(distances, labels, metric="precomputed")) if np.ptp(labels) else -1.0

    return max(range(2, min(MOST_CHOSEN, len(points) // 2) + 1), key=merit)


LADDER: Ladder[Fold] = Ladder(
    [
        Baseline("one_cluster", one_cluster, "all rows in one cluster", cost=0.01),
        Baseline("random", random, "random clusters of the sizes that k-means finds", cost=0.5),
        Baseline("kmeans", kmeans, f"k-means, best of {STARTS} starts"),
    ],
    floor="random",
    simple="kmeans",
)
