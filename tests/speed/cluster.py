"""The clustering ladder with its intervals, beside a parallel scikit-learn script for the same job."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from racing import race

K = 5
DRAWS = 1000


def table(rows):
    generator = np.random.default_rng(0)
    groups = generator.integers(K, size=rows)
    values = generator.normal(size=(K, 10))[groups] + generator.normal(size=(rows, 10))
    return pd.DataFrame(values.round(4)).add_prefix("x").assign(group=groups)


def agreement(one, other):
    """ARI and normalised mutual information from one bincount, since scikit-learn's metrics are slow in a loop."""
    cells = np.bincount(one * K + other, minlength=K * K).reshape(K, K)
    parts = cells, cells.sum(axis=0), cells.sum(axis=1)
    both, left, right = ((part * (part - 1.0)).sum() for part in parts)
    chance = left * right / (len(one) * (len(one) - 1))
    joint, first, second = (-(p := part[part > 0] / len(one)) @ np.log(p) for part in parts)
    return (both - chance) / ((left + right) / 2 - chance), 2 * (first + second - joint) / (first + second)


def rung(points, groups, shuffled):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_samples

    generator, rows = np.random.default_rng(0), len(points)
    labels = KMeans(K, n_init=10, random_state=0).fit_predict(points)
    labels = generator.permutation(labels) if shuffled else labels
    refits = np.full((3, rows), -1)
    for seed, refit in enumerate(refits, 1):
        part = generator.choice(rows, int(0.8 * rows), replace=False)
        again = None if shuffled else KMeans(K, n_init=10, random_state=seed).fit_predict(points[part])
        refit[part] = generator.permutation(labels)[part] if shuffled else again
    silhouettes = np.full(rows, np.nan)
    silhouettes[:5000] = silhouette_samples(points[:5000], labels[:5000])

    def measures(drawn):
        own = labels[drawn]
        stability = np.mean([agreement(own[again >= 0], again[again >= 0])[0] for again in refits[:, drawn]])
        return *agreement(groups[drawn], own), np.nanmean(silhouettes[drawn]), stability

    resampler = np.random.default_rng(1)
    return measures(np.arange(rows)), np.array([measures(resampler.integers(rows, size=rows)) for _ in range(DRAWS)])


def script(frame):
    values = frame.drop(columns="group").to_numpy()
    points = (values - values.mean(axis=0)) / values.std(axis=0)
    jobs = (delayed(rung)(points, frame["group"].to_numpy(), shuffled) for shuffled in (False, True))
    (scores, draws), (_, chance) = Parallel(-1)(jobs)
    interval = np.percentile(draws - chance, [2.5, 97.5], axis=0).tolist()
    return dict(zip(("ari", "ami", "silhouette", "stability"), scores, strict=True)), interval


def agree(scores, theirs):
    for row in scores.query("method == 'kmeans'").itertuples():
        assert abs(row.value - theirs[0][row.metric]) < 0.02, (row, theirs)


if __name__ == "__main__":
    race("cluster", table, script, agree, (5_000, 50_000), target="group", clusters=K)
