"""The anomaly ladder. Every score is higher for a more anomalous row."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from harness.contract.data import Floats, Prediction
from harness.contract.errors import Skip
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.anomaly.data import Fold, Screened
from harness.tasks.unsupervised.space import sample

NEIGHBOURS = 5
_MAD_TO_SIGMA = 1.4826
_MOST_DISTANCES = 2 * 10**9
_FEWEST_REFERENCES = 4_000
_MOST_FOREST_ROWS = 100_000


def random(fold: Fold, context: Context) -> Prediction:
    # Drawn for the whole table, so that a row's score does not depend on which others have labels.
    scores = np.random.default_rng([context.seed, fold.split.number, 1]).random(len(fold.table.rows))
    return Prediction({"score": scores[fold.split.test]})


def rule(fold: Fold, context: Context) -> Prediction:
    assert fold.process is not None
    values = fold.process.values[fold.split.test]
    return Prediction({"decision" if fold.process.only_alerts else "score": values})


def robust_z(fold: Fold, context: Context) -> Prediction:
    def distance(train: Floats, test: Floats) -> Floats:
        median = np.median(train)
        return np.asarray(np.abs(test - median) / _spread(_MAD_TO_SIGMA * np.median(np.abs(train - median)), train))

    return _farthest_column(fold, distance)


def iqr(fold: Fold, context: Context) -> Prediction:
    def distance(train: Floats, test: Floats) -> Floats:
        low, high = np.quantile(train, [0.25, 0.75])
        return np.asarray(np.maximum(low - test, test - high) / _spread(high - low, train))

    return _farthest_column(fold, distance)


def knn(fold: Fold, context: Context) -> Prediction:
    from sklearn.neighbors import NearestNeighbors

    train, test = fold.points.train, fold.points.test
    references = train[sample(len(train), max(_FEWEST_REFERENCES, _MOST_DISTANCES // len(test)), context.seed)]
    # A tree is exact even on ties, but loses to matrix products once there are many rows of many columns.
    by_tree = train.shape[1] <= 6 or len(references) * len(test) < 2 * 10**6
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(references)), algorithm="kd_tree" if by_tree else "brute")
    distances, _ = search.fit(references).kneighbors(test)
    sampled = f"neighbours are sought among a random {len(references):,} of the {len(train):,} training rows"
    return Prediction({"score": distances[:, -1]}, {"summary": sampled} if len(references) < len(train) else {})


def isolation_forest(fold: Fold, context: Context) -> Prediction:
    from sklearn.ensemble import IsolationForest

    # Each tree draws 256 rows, so drawing them from a large sample changes nothing but the time.
    train = fold.points.train[sample(len(fold.points.train), _MOST_FOREST_ROWS, context.seed)]
    generator = np.random.RandomState(context.seed + fold.split.number)
    if fold.shared_generator:
        generator.permutation(len(fold.table.rows))
    forest = IsolationForest(random_state=generator).fit(train)
    return Prediction({"score": -forest.score_samples(fold.points.test)})


def _spread(robust: float, train: Floats) -> float:
    """A column that is mostly one value has no robust spread, and a constant one has none at all."""
    return float(robust or (train.std() if np.ptp(train) else 1.0))


def _farthest_column(fold: Fold, distance: Callable[[Floats, Floats], Floats]) -> Prediction:
    """A row is as anomalous as its most extreme number. A missing number is not extreme."""
    scores = np.full(len(fold.split.test), -np.inf)
    names: list[str] = []
    culprits = np.zeros(len(scores), dtype=np.int64)
    for each in fold.table.inputs:
        if each.form != "number":
            continue
        values = fold.table.values(each)
        train = values[fold.split.train]
        if len(train := train[~np.isnan(train)]):
            own = distance(train, values[fold.split.test])
            culprits[own > scores] = len(names)
            scores = np.fmax(scores, own)
            names.append(each.name)
    if not names:
        raise Skip("no column holds numbers")
    top = np.argsort(-scores, kind="stable")[: len(scores) // 20 + 1]
    usual = ", ".join(names[column] for column, _ in Counter(culprits[top].tolist()).most_common(3))
    return Prediction({"score": scores}, {"summary": f"its highest scores come mostly from {usual}"})


def ladder(data: Screened) -> Ladder[Fold]:
    rungs: list[Baseline[Fold]] = [
        Baseline("random", random, "a random score", cost=0.01),
        Baseline("robust_z", robust_z, "the largest distance from a column's median, in robust units", cost=0.05),
        Baseline("iqr", iqr, "the largest distance beyond a column's quartiles, in IQRs", cost=0.05),
        Baseline("knn", knn, f"the distance to the {NEIGHBOURS}th nearest training row"),
        Baseline("isolation_forest", isolation_forest, "an isolation forest with default settings"),
    ]
    if data.process:
        rungs.insert(1, Baseline("rule", rule, data.process.words, cost=0.01))
    return Ladder(rungs, "random", "robust_z", process="rule" if data.process else None, strong="isolation_forest")
