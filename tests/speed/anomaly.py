"""The anomaly ladder with its intervals, beside a parallel script for the same job."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from racing import race

DRAWS = 1000


def table(rows):
    generator = np.random.default_rng(0)
    odd = generator.random(rows) < 0.02
    values = generator.normal(size=(rows, 10)) * np.where(odd, 1.8, 1)[:, None]
    return pd.DataFrame(values.round(4)).add_prefix("x").assign(odd=odd.astype(int))


def detectors(train, test):
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(train)
    train, test = scaler.transform(train), scaler.transform(test)
    low, median, high = np.percentile(train, [25, 50, 75], axis=0)
    return {
        "random": np.random.default_rng(0).random(len(test)),
        "robust_z": (abs(test - median) / (1.4826 * np.median(abs(train - median), axis=0))).max(axis=1),
        "iqr": (np.maximum(low - test, test - high) / (high - low)).max(axis=1),
        "knn": NearestNeighbors(algorithm="brute").fit(train).kneighbors(test)[0][:, -1],
        "isolation_forest": -IsolationForest(random_state=0).fit(train).score_samples(test),
    }


def measures(target, scores):
    """For [draws, rows] of resampled rows. Vectorised, since scikit-learn's metrics are slow in a loop."""
    hits = np.take_along_axis(target, np.argsort(-scores, axis=1), axis=1)
    caught, ranks = hits.cumsum(axis=1), np.arange(1, target.shape[1] + 1)
    positives, alerts = caught[:, -1], round(0.05 * len(ranks))
    area = (caught * (1 - hits)).sum(axis=1) / (positives * (len(ranks) - positives))
    top = caught[:, alerts - 1]
    return area, (hits * caught / ranks).sum(axis=1) / positives, top / alerts, top / positives


def half(values, target, tested):
    found, target = detectors(values[~tested], values[tested]), target[tested]
    generator, draws = np.random.default_rng(0), {name: [] for name in found}
    for _ in range(DRAWS // 20):
        rows = generator.integers(len(target), size=(20, len(target)))
        for name, scores in found.items():
            draws[name].append(measures(target[rows], scores[rows]))
    return {name: measures(target[None], scores[None])[0][0] for name, scores in found.items()}, draws


def script(frame):
    values, target = frame.drop(columns="odd").to_numpy(), frame["odd"].to_numpy()
    second = np.random.default_rng(0).permutation(len(frame)) % 2 == 1
    halves = Parallel(-1)(delayed(half)(values, target, tested) for tested in (second, ~second))
    lifts = {
        name: np.percentile(np.mean([np.subtract(d[name], d["random"]) for _, d in halves], 0), [2.5, 97.5], (0, 2))
        for name in halves[0][1]
    }
    return {name: np.mean([areas[name] for areas, _ in halves]) for name in lifts}


def agree(scores, theirs):
    ours = scores.query("metric == 'roc_auc'").groupby("method")["value"].mean()
    for name in ("robust_z", "iqr", "knn", "isolation_forest"):
        assert abs(ours[name] - theirs[name]) < 0.02, (name, ours[name], theirs[name])


if __name__ == "__main__":
    race("anomaly", table, script, agree, (3_000, 30_000), target="odd")
