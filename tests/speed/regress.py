"""The regression ladder on one holdout with its intervals, beside a parallel scikit-learn script for the same job."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from racing import race

DRAWS = 1000


def table(rows):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(rows, 12)).round(4)).add_prefix("x")
    return frame.assign(y=(frame["x0"] + frame["x1"] * frame["x2"] + generator.normal(size=rows)).round(4))


def models():
    from sklearn.dummy import DummyRegressor
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.feature_selection import SelectKBest, f_regression
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.tree import DecisionTreeRegressor

    return {
        "boosted": HistGradientBoostingRegressor(random_state=0),
        "linear": make_pipeline(StandardScaler(), Ridge()),
        "one_feature": make_pipeline(SelectKBest(f_regression, k=1), DecisionTreeRegressor(max_leaf_nodes=10)),
        "median": DummyRegressor(strategy="median"),
        "mean": DummyRegressor(),
    }


def measures(actual, predicted):
    """For [draws, rows] of resampled rows. Vectorised, since scikit-learn's metrics are slow in a loop."""
    squared, absolute = ((predicted - actual) ** 2).mean(axis=1), abs(predicted - actual).mean(axis=1)
    return np.sqrt(squared), 1 - squared / actual.var(axis=1), absolute, absolute / abs(actual).mean(axis=1)


def rung(model, train, test, known, actual):
    predicted, generator = model.fit(train, known).predict(test), np.random.default_rng(0)
    samples = (generator.integers(len(actual), size=(20, len(actual))) for _ in range(DRAWS // 20))
    draws = np.hstack([measures(actual[rows], predicted[rows]) for rows in samples])
    return float(measures(actual[None], predicted[None])[0][0]), draws


def script(frame):
    from sklearn.model_selection import train_test_split

    parts = train_test_split(frame.drop(columns="y").to_numpy(), frame["y"].to_numpy(), test_size=0.2, random_state=0)
    found = dict(zip(models(), Parallel(-1)(delayed(rung)(model, *parts) for model in models().values()), strict=True))
    return {
        name: [rmse, np.percentile(draws - found["mean"][1], [2.5, 97.5], axis=1).tolist()]
        for name, (rmse, draws) in found.items()
    }


def agree(scores, theirs):
    ours = scores.query("metric == 'rmse'").set_index("method")["value"]
    for name in ("mean", "median", "linear", "boosted"):
        np.testing.assert_allclose(ours[name], theirs[name][0], rtol=1e-6)


if __name__ == "__main__":
    race("regress", table, script, agree, (5_000, 50_000), target="y", splits=1)
