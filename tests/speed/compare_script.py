"""The job of `harness compare`, as a competent scikit-learn user would write it, on every core."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

NUMBERS, CATEGORIES = [f"x{n}" for n in range(16)], [f"c{n}" for n in range(4)]


def table(rows):
    """Twenty features, some with gaps, and a target that is partly non-linear in them."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(rows, len(NUMBERS))).round(4), columns=NUMBERS)
    for name, levels in zip(CATEGORIES, (2, 4, 8, 12), strict=True):
        frame[name] = rng.choice([f"level {n}" for n in range(levels)], rows)
    odds = frame["x0"] + frame["x1"] * frame["x2"] + frame["x3"] / 2 + (frame["c1"] == "level 0") - 1.5
    frame.loc[rng.random(rows) < 0.05, "x3"] = np.nan
    return frame.assign(y=(rng.logistic(size=rows) < odds).astype(int))


class OneFeature(ClassifierMixin, BaseEstimator):
    def fit(self, features, target):
        self.classes_, self.rate_, least = np.unique(target), target.mean(), np.inf
        for name, column in features.items():
            edges = None if name in CATEGORIES else column.quantile(np.arange(1, 10) / 10).to_numpy()
            groups = target.groupby(self._bins(column, edges), observed=True)
            if (error := ((target - groups.transform("mean")) ** 2).mean()) < least:
                least, self.best_ = error, (name, edges, groups.mean())
        return self

    def _bins(self, column, edges):
        return column.to_numpy() if edges is None else np.searchsorted(edges, column)

    def predict_proba(self, features):
        name, edges, rates = self.best_
        positive = rates.reindex(self._bins(features[name], edges)).fillna(self.rate_).to_numpy()
        return np.column_stack([1 - positive, positive])


def models():
    scaled = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoded = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), CATEGORIES), (scaled, NUMBERS))
    codes = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    coded = make_column_transformer((codes, CATEGORIES), remainder="passthrough")
    return {
        "majority": DummyClassifier(strategy="most_frequent"),
        "prior": DummyClassifier(),
        "random": DummyClassifier(strategy="stratified", random_state=0),
        "stump": make_pipeline(coded, DecisionTreeClassifier(max_depth=1)),
        "one_feature": OneFeature(),
        "linear": make_pipeline(encoded, LogisticRegression(max_iter=2000)),
        "boosted": make_pipeline(
            coded, HistGradientBoostingClassifier(categorical_features=[0, 1, 2, 3], random_state=0)
        ),
    }


def scores(name, target, positive):
    """One confusion matrix gives all the threshold metrics."""
    (tn, fp), (fn, tp) = metrics.confusion_matrix(target, positive > 0.5, labels=[0, 1])
    found = {
        "roc_auc": metrics.roc_auc_score(target, positive),
        "pr_auc": metrics.average_precision_score(target, positive),
        "accuracy": (tp + tn) / len(target),
        "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
        "macro_f1": tp / (2 * tp + fp + fn) + tn / (2 * tn + fp + fn),
        "precision": tp / (tp + fp) if tp + fp else np.nan,
        "recall": tp / (tp + fn),
    }
    if name not in ("majority", "random"):
        found |= {"log_loss": metrics.log_loss(target, positive), "brier": metrics.brier_score_loss(target, positive)}
    return found


def holdout(frame):
    """The test labels, and each model's probabilities."""
    features, target = frame.drop(columns="y"), frame["y"]
    train, test, known, actual = train_test_split(features, target, test_size=0.2, stratify=target, random_state=0)
    fit = delayed(lambda model: model.fit(train, known).predict_proba(test)[:, 1])
    slowest_first = dict(reversed(models().items()))
    return actual.to_numpy(), dict(zip(slowest_first, Parallel(-1)(map(fit, slowest_first.values())), strict=True))


def resampled(actual, predictions, resamples):
    def one(seed):
        rows = np.random.default_rng(seed).integers(len(actual), size=len(actual))
        return {name: scores(name, actual[rows], positive[rows]) for name, positive in predictions.items()}

    return Parallel(-1)(map(delayed(one), range(resamples)))


def over_folds(frame):
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=1, random_state=0)
    return {
        name: cross_validate(
            model,
            frame.drop(columns="y"),
            frame["y"],
            cv=folds,
            scoring=lambda model, test, actual, name=name: scores(name, actual, model.predict_proba(test)[:, 1]),
            n_jobs=-1,
        )
        for name, model in models().items()
    }
