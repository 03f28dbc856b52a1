"""The classification ladder."""

from functools import partial

import numpy as np

from harness.contract.data import Prediction
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.classify.data import Fold
from harness.tasks.classify.options import Options


def majority(fold: Fold, context: Context) -> Prediction:
    commonest = np.bincount(fold.target).argmax(axis=0, keepdims=True)
    return fold.prediction(np.ones((len(fold.features.raw.test), 1)), commonest)


def linear(fold: Fold, context: Context) -> Prediction:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(max_iter=2000).fit(fold.features.linear.train, fold.target)
    return fold.prediction(model.predict_proba(fold.features.linear.test), model.classes_)


def boosted(fold: Fold, context: Context, search: str | None = None) -> Prediction:
    from harness.tasks.tabular.boosting import Problem
    from harness.tasks.tabular.search import tune

    coded = fold.features.trees
    problem = Problem(coded.train, fold.target, coded.categorical, classify=True, seed=context.seed)
    settings, details = tune(problem, search, context.threads) if search else ({}, {})
    model = problem.fit(settings)
    return fold.prediction(model.predict_proba(coded.test), model.classes_, **details)


def ladder(options: Options) -> Ladder[Fold]:
    tuned = partial(boosted, search=options.search)
    rungs: list[Baseline[Fold]] = [
        Baseline("majority", majority, "always the commonest class", cost=0.01),
        Baseline("linear", linear, "logistic regression", cost=0.3),
        Baseline("boosted", boosted, "boosted trees with default settings"),
        Baseline("boosted_tuned", tuned, "boosted trees, best of 40 settings", cost=100, default=options.tune),
    ]
    return Ladder(rungs, floor="majority", simple="linear", strong="boosted")
