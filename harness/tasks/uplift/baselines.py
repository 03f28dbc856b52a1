"""The uplift ladder."""

from functools import partial
from typing import Any, Self

import numpy as np

from harness.contract.data import Floats, Prediction
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.scorers.rungs import best_column, extremes, process, steady
from harness.tasks.tabular.one_feature import Target
from harness.tasks.uplift.data import Fold, Trial
from harness.tasks.uplift.options import Options

# An effect is a difference of two noisy means, so it bears fewer bins and larger leaves than an outcome does.
_BINS = 5
_LEAF_SHARE = 0.03


class _Unvarying:
    """Stands in for logistic regression, which refuses an arm whose outcomes are all alike."""

    def fit(self, features: Any, labels: Any) -> Self:
        self._rate = float(labels[0])
        return self

    def predict_proba(self, features: Any) -> Floats:
        return np.tile([1 - self._rate, self._rate], (features.shape[0], 1))


def _linear_model(fold: Fold, treated: bool) -> Any:
    from sklearn.linear_model import LogisticRegression, Ridge

    if not fold.binary:
        return Ridge()
    return LogisticRegression(max_iter=2000) if np.ptp(fold.outcome[fold.treated == treated]) else _Unvarying()


def same_for_all(fold: Fold, context: Context, treat: bool) -> Prediction:
    return Prediction({"uplift": np.zeros(fold.rows), "treat": np.full(fold.rows, treat)})


def random(fold: Fold, context: Context) -> Prediction:
    """One tie across all rows scores as the average of every random order, with none of the noise of one."""
    return fold.ranked(np.zeros(fold.rows))


def response(fold: Fold, context: Context) -> Prediction:
    linear = fold.features.linear
    model = _linear_model(fold, treated=True).fit(linear.train[fold.treated], fold.labels[fold.treated])
    return fold.ranked(steady(model.predict_proba(linear.test)[:, 1] if fold.binary else _centred(model, fold)))


def _centred(model: Any, fold: Fold) -> Floats:
    return np.asarray(model.predict(fold.features.linear.test) - fold.outcome.mean())


def one_feature(fold: Fold, context: Context) -> Prediction:
    best = best_column(fold, _BINS)
    control, treated = (
        Target(fold.outcome[arm]).means(best.train[arm], best.bins.count)[:, 0] for arm in (~fold.treated, fold.treated)
    )
    effects = treated - control
    return fold.ranked(effects[best.test], **extremes(fold.features.trees, best, effects, "the effect"))


def two_models(fold: Fold, context: Context) -> Prediction:
    from sklift.models import TwoModels

    linear = fold.features.linear
    # TwoModels takes any outcome of two whole values for classes, and would ask Ridge for probabilities.
    labels = fold.labels if fold.binary or len(np.unique(fold.outcome)) > 2 else fold.outcome + 0.5
    model = TwoModels(_linear_model(fold, treated=True), _linear_model(fold, treated=False))
    return fold.ranked(steady(model.fit(linear.train, labels, 1 * fold.treated).predict(linear.test)))


def class_transform(fold: Fold, context: Context) -> Prediction:
    from sklearn.linear_model import Ridge

    from harness.tasks.tabular.boosting import Problem

    linear, coded = fold.features.linear, fold.features.trees
    # The penalty keeps a wide table from fitting the very effect that is sought.
    guess = Ridge(alpha=linear.train.shape[1]).fit(linear.train, fold.outcome).predict(linear.train)
    problem = Problem(coded.train, fold.transformed(guess), coded.categorical, classify=False, seed=context.seed)
    leaf = int(np.clip(_LEAF_SHARE * len(guess), 20, 2000))
    model = problem.fit({"max_depth": 3, "learning_rate": 0.05, "max_iter": 60, "min_samples_leaf": leaf})
    return fold.ranked(model.predict(coded.test))


def ladder(trial: Trial, options: Options, given: Any) -> Ladder[Fold]:
    today, _ = process(trial.table, options)
    linear = "ridge regression" if trial.wanted is None else "logistic regression"
    rungs: list[Baseline[Fold]] = [
        Baseline("treat_none", partial(same_for_all, treat=False), "treats nobody", cost=0.01),
        Baseline("treat_all", partial(same_for_all, treat=True), "treats everyone, whatever the budget", cost=0.01),
        Baseline("random", random, "spends the budget at random", cost=0.01),
        *today,
        Baseline("response", response, f"targets the best outcome under treatment, by {linear}", cost=0.2),
        Baseline("one_feature", one_feature, "the effect in each bin of the best single column", cost=0.1),
        Baseline("two_models", two_models, f"the difference between a {linear} for each arm", cost=0.3),
        Baseline(
            "class_transform", class_transform, "boosted trees on an outcome transformed to have the effect as mean"
        ),
    ]
    return Ladder(rungs, "random", "response", process="rule" if today else None, strong="class_transform", given=given)
