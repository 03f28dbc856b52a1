import numpy as np
import pytest
from scipy.stats import randint
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import RandomizedSearchCV

from harness.tasks.supervised import tuning
from harness.tasks.supervised.stand_in import StandIn
from harness.tasks.tabular.boosting import Problem


def problem(features, target, classify=True):
    return Problem(features, target, np.zeros(features.shape[1], bool), classify, seed=0)


def test_exhaustive_is_randomized_search_and_the_race_picks_one_of_its_best(monkeypatch):
    monkeypatch.setitem(tuning.SPACE, "max_iter", randint(2, 6))
    features, target = make_classification(400, 6, n_informative=4, random_state=0)
    trees = HistGradientBoostingClassifier(random_state=0)
    theirs = RandomizedSearchCV(trees, tuning.SPACE, n_iter=40, scoring="roc_auc", random_state=0).fit(features, target)
    means = theirs.cv_results_["mean_test_score"]

    settings, details = tuning.tune(problem(features, target), "exhaustive", threads=1)
    assert (settings, details["fits"]) == (theirs.best_params_, 200)
    assert details["validation"] == pytest.approx(means)

    _, details = tuning.tune(problem(features, target), "raced", threads=1)
    assert "40 LightGBM and 72 scikit-learn fits" in details["summary"]
    assert means[details["winner"]] >= np.quantile(means, 0.9)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_stand_in_starts_with_scikit_learns_own_trees(classes):
    """Later trees drift apart, because LightGBM estimates a leaf's size from its hessian."""
    if classes:
        features, target = make_classification(11_000, 5, n_informative=3, n_classes=classes, random_state=0)
    else:
        features, target = make_regression(11_000, 5, random_state=0)
    features[::50, 0] = np.nan
    training = problem(features[500:], target[500:], classify=bool(classes))
    settings = dict(learning_rate=0.1, max_leaf_nodes=8, min_samples_leaf=20, l2_regularization=1.0, max_iter=3)  # noqa: C408
    model = training.fit(settings)
    theirs = (model.predict_proba if classes else model.predict)(features[:500])
    (ours,) = StandIn(training, features[:500]).predict_each([settings], threads=1)
    assert np.abs(ours - theirs).mean() < 0.01 * theirs.std()


@pytest.mark.parametrize(
    ("rows", "fits"), [(20_000, "54 LightGBM fits"), (2_500, "40 LightGBM and 26 scikit-learn fits")]
)
def test_quieter_scores_get_fewer_exact_fits(monkeypatch, rows, fits):
    monkeypatch.setitem(tuning.SPACE, "max_iter", randint(2, 6))
    settings, details = tuning.tune(
        problem(*make_regression(rows, 3, noise=50, random_state=0), classify=False), "raced", 1
    )
    assert fits in details["summary"]
    # With so few rounds, only a large step gets anywhere.
    assert settings["learning_rate"] > 0.15


def test_one_validation_period_is_fitted_again_for_the_finalists(monkeypatch):
    monkeypatch.setitem(tuning.SPACE, "max_iter", randint(2, 6))
    whole = problem(*make_regression(2500, 3, noise=50, random_state=0), classify=False)
    folds = [(np.arange(2000), np.arange(2000, 2500))]
    raced, exhaustive = (tuning.tune(whole, search, 1, folds)[1] for search in ("raced", "exhaustive"))
    assert (raced["fits"], raced["winner"]) == (52, exhaustive["winner"])
    assert raced["validation"][raced["winner"]] == max(exhaustive["validation"])


def test_a_hurried_stand_in_lands_near_the_slow_fit():
    features, target = make_regression(3000, 3, noise=5, random_state=0)
    training = problem(features[500:], target[500:], classify=False)
    settings = dict(learning_rate=0.01, max_leaf_nodes=8, min_samples_leaf=20, l2_regularization=1.0, max_iter=100)  # noqa: C408
    theirs = training.fit(settings).predict(features[:500])
    (ours,) = StandIn(training, features[:500], rough=True).predict_each([settings], threads=1)
    assert np.abs(ours - theirs).mean() < 0.1 * theirs.std()


def test_the_race_is_the_same_on_any_number_of_threads(monkeypatch):
    monkeypatch.setitem(tuning.SPACE, "max_iter", randint(2, 6))
    stops_early = problem(*make_regression(20_000, 3, noise=50, random_state=0), classify=False)
    assert tuning.tune(stops_early, "raced", 4) == tuning.tune(stops_early, "raced", 1)
