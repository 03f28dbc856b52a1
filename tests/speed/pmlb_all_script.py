"""The untuned ladder on many PMLB datasets, as a loop over `cross_validate(n_jobs=-1)`. Prints mean scores as JSON.

Its one argument is a JSON file with each dataset's path, task, columns and test rows, so that the fits are the same.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

warnings.simplefilter("ignore")
SHARED = ["neg_log_loss", "neg_brier_score", "accuracy", "balanced_accuracy", "f1_macro"]
BINARY = {name: name for name in [*SHARED, "roc_auc", "average_precision", "precision", "recall", "f1"]}
MULTICLASS = {name: name for name in [*SHARED, "roc_auc_ovr", "average_precision"]}
REGRESSION = {
    **{name: name for name in ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]},
    "wape": make_scorer(lambda y, predicted: np.abs(y - predicted).sum() / np.abs(y).sum()),
}


def models(task, categorical):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), categorical), remainder=numbers)
    if task == "regress":
        return {
            "mean": DummyRegressor(),
            "median": DummyRegressor(strategy="median"),
            "random": DummyRegressor(),
            "one_feature": make_pipeline(SelectKBest(f_regression, k=1), DecisionTreeRegressor(max_leaf_nodes=10)),
            "linear": make_pipeline(encoder, Ridge()),
            "boosted": HistGradientBoostingRegressor(categorical_features=categorical or None, random_state=0),
        }
    return {
        "majority": DummyClassifier(strategy="most_frequent"),
        "prior": DummyClassifier(),
        "random": DummyClassifier(strategy="stratified", random_state=0),
        "stump": DecisionTreeClassifier(max_depth=1),
        "one_feature": make_pipeline(SelectKBest(f_classif, k=1), DecisionTreeClassifier(max_leaf_nodes=10)),
        "linear": make_pipeline(encoder, LogisticRegression(max_iter=2000)),
        "boosted": HistGradientBoostingClassifier(categorical_features=categorical or None, random_state=0),
    }


results = {}
for name, about in json.loads(Path(sys.argv[1]).read_text()).items():
    table = pd.read_csv(about["path"], sep="\t")
    X, y = table[about["features"]].to_numpy(float), table["target"].to_numpy()
    categorical = [about["features"].index(column) for column in about["categorical"]]
    scoring, headline = REGRESSION, "test_r2"
    if about["task"] == "classify":
        classes, y = np.unique(y, return_inverse=True)
        scoring, headline = BINARY if len(classes) == 2 else MULTICLASS, "test_accuracy"
    splits = [(np.setdiff1d(np.arange(len(y)), test), np.array(test)) for test in about["tests"]]
    results[name] = {
        method: cross_validate(model, X, y, cv=splits, scoring=scoring, n_jobs=-1)[headline].mean()
        for method, model in models(about["task"], categorical).items()
    }
print(json.dumps(results))
