"""The article's comparison on one split as a plain scikit-learn script. Prints each search's winner as JSON."""

import json
import sys
from pathlib import Path

import pandas as pd
from scipy.stats import loguniform, randint
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import RandomizedSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ADULT = [
    "workclass",
    "education",
    "marital-status",
    "occupation",
    "relationship",
    "race",
    "sex",
    "native-country",
]
DATASETS = {
    "adult": (0, ADULT),
    "churn": (1, ["state", "area code", "international plan", "voice mail plan"]),
    "spambase": (1, []),
    "magic": (1, []),
    "hypothyroid": (0, []),
    "phoneme": (1, []),
}
SPACE = {
    "learning_rate": loguniform(0.01, 0.3),
    "max_leaf_nodes": randint(8, 128),
    "min_samples_leaf": randint(5, 100),
    "l2_regularization": loguniform(0.001, 10),
    "max_iter": randint(100, 500),
}

results = {}
for name, (positive, categorical) in DATASETS.items():
    table = pd.read_csv(Path(sys.argv[1], name, f"{name}.tsv.gz"), sep="\t")
    y = (table.pop("target") == positive).astype(int)
    X = table.drop(columns="phone number", errors="ignore").astype(dict.fromkeys(categorical, "category"))
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), categorical), remainder=StandardScaler())
    trees = HistGradientBoostingClassifier(random_state=0)
    search = RandomizedSearchCV(trees, SPACE, n_iter=40, cv=5, scoring="roc_auc", random_state=0, n_jobs=-1)
    models = {
        "majority": DummyClassifier(strategy="most_frequent"),
        "linear": make_pipeline(encoder, LogisticRegression(max_iter=2000)),
        "boosted": trees,
        "boosted_tuned": search,
    }
    results[name] = {}
    for method, model in models.items():
        probability = model.fit(X_train, y_train).predict_proba(X_test)[:, 1]
        results[name][method] = [
            accuracy_score(y_test, probability > 0.5),
            roc_auc_score(y_test, probability),
        ]
    results[name]["winner"] = int(search.best_index_)
print(json.dumps(results))
