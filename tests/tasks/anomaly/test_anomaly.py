from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.covariance import EllipticEnvelope
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

import harness
from harness.adapters import outliers
from harness.contract.data import Source, Truth
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.tasks.anomaly import baselines
from harness.tasks.anomaly.task import TASK

CONTEXT = Context(seed=0, threads=1)


def table(rows=300):
    generator = np.random.default_rng(0)
    odd = np.arange(rows) % 15 == 0
    values = generator.normal(size=(rows, 3))
    values[odd] *= 8 / np.linalg.norm(values[odd], axis=1, keepdims=True)
    return pd.DataFrame(values, columns=["a", "b", "c"]).assign(odd=odd.astype(int))


def first_split(frame, **given):
    options = TASK.options.parse({"target": "odd", **given}, "test")
    data = TASK.prepare(Source(frame), options)
    split = TASK.protocol(data, options).splits[0]
    return TASK.fold(data, split), TASK.truth(data, split, options), TASK.ladder(data, options)


def values(truth, prediction, weights):
    queue, options = TASK.scorable(truth, prediction), TASK.options(target="odd", alert_budget=0.1)
    return {m.info.name: m.compute(truth, queue, weights)[0] for m in TASK.metrics(options, truth)}


def test_metrics_under_weights_match_scikit_learn():
    generator = np.random.default_rng(1)
    target, weights = (generator.random(200) < 0.2).astype(int), generator.poisson(1, 200)
    score = np.round(generator.normal(size=200) + target, 1)
    truth = Truth({"target": target}, np.arange(200), {"classes": np.arange(2)})
    found = values(truth, {"score": score}, weights[None].astype(float))
    cut = np.sort(score)[-20]
    flagged = np.where(score == cut, (20 - (score > cut).sum()) / (score == cut).sum(), score > cut)
    assert found == pytest.approx(
        {
            "roc_auc": roc_auc_score(target, score, sample_weight=weights),
            "pr_auc": average_precision_score(target, score, sample_weight=weights),
            "precision_at_budget": np.average(target, weights=weights * flagged),
            "recall_at_budget": np.average(flagged, weights=weights * target),
        }
    )


def test_tied_scores_catch_the_base_rate_whatever_the_row_order():
    truth = Truth({"target": np.repeat([1, 0], [10, 90])}, np.arange(100), {"classes": np.arange(2)})
    found = values(truth, {"score": np.zeros(100)}, np.ones((1, 100)))
    assert (found["roc_auc"], found["precision_at_budget"]) == pytest.approx((0.5, 0.1))


def test_rungs_match_their_definitions():
    frame = table()
    fold, _, _ = first_split(frame)
    train, test = (frame[["a", "b", "c"]].to_numpy()[rows] for rows in (fold.split.train, fold.split.test))
    low, high = np.percentile(train, [25, 75], axis=0)
    expected = {
        baselines.robust_z: (abs(test - np.median(train, 0)) / stats.median_abs_deviation(train, scale="normal")).max(
            1
        ),
        baselines.iqr: (np.maximum(low - test, test - high) / stats.iqr(train, axis=0)).max(1),
        baselines.knn: np.sort(cdist(test, train, "seuclidean", V=train.var(axis=0)))[:, 4],
    }
    for rung, scores in expected.items():
        np.testing.assert_allclose(rung(fold, CONTEXT).columns["score"], scores, rtol=1e-5)


def test_labels_change_no_role_split_or_score():
    frame = table()
    shuffled = frame.assign(odd=frame["odd"].sample(frac=1, random_state=0).to_numpy().astype(float))
    shuffled.loc[:40, "odd"] = np.nan
    (one, _, ladder), (other, _, _) = (first_split(each, rule="a > 3") for each in (frame, shuffled))
    assert one.table.roles == other.table.roles and "odd" not in one.table.features.join(one.table.aside)
    assert np.array_equal(one.split.train, other.split.train)
    assert not np.isin(one.split.test, one.split.train).any()
    labelled = np.isin(one.split.test, other.split.test)
    for rung in ladder.rungs:
        (ours,), (theirs,) = (rung.predict(fold, CONTEXT).columns.values() for fold in (one, other))
        np.testing.assert_allclose(ours[labelled], theirs)


def test_awkward_columns_are_all_scored_and_time_is_no_anomaly():
    frame = table().assign(kind=["x", "y", None] * 100, flat=1.0, when=pd.date_range("2024-01-01", periods=300))
    frame.loc[::7, "a"], frame.loc[299, "b"], frame.loc[298, "kind"] = np.nan, 1e300, "unseen"
    fold, truth, ladder = first_split(frame, time_col="when")
    assert fold.split.train.max() < fold.split.test.min()
    for rung in ladder.rungs[1:]:
        scores = rung.predict(fold, CONTEXT).columns["score"]
        assert roc_auc_score(truth.columns["target"], scores) > 0.9, rung.name


def test_knn_samples_its_references_and_says_so(monkeypatch):
    monkeypatch.setattr(baselines, "_MOST_DISTANCES", 1)
    monkeypatch.setattr(baselines, "_FEWEST_REFERENCES", 60)
    fold, truth, _ = first_split(table())
    found = baselines.knn(fold, CONTEXT)
    assert "60 of the 150" in found.details["summary"]
    assert roc_auc_score(truth.columns["target"], found.columns["score"]) > 0.95


class Undeclared:
    def fit(self, X, y=None):
        return self

    def decision_function(self, X):
        return np.linalg.norm(X, axis=1)


class LikePyod(Undeclared):
    def fit(self, X, y=None):
        self.decision_scores_ = self.decision_function(X)
        return self


class FlagsOnes(Undeclared):
    def predict(self, X):
        return (np.linalg.norm(X, axis=1) > 5).astype(int)


class FlagsMinusOnes(Undeclared):
    def decision_function(self, X):
        return 5 - np.linalg.norm(X, axis=1)

    def predict(self, X):
        return np.sign(self.decision_function(X))


@pytest.mark.parametrize(
    "method",
    [
        EllipticEnvelope(random_state=0),
        make_pipeline(StandardScaler(), OneClassSVM()),
        LocalOutlierFactor(),
        make_pipeline(StandardScaler(), LocalOutlierFactor(novelty=True)),
        GaussianMixture(),
        LikePyod,
        FlagsOnes(),
        FlagsMinusOnes(),
        lambda train, test: (test**2).sum(axis=1),
    ],
)
def test_each_interface_scores_anomalies_higher(method):
    fold, truth, _ = first_split(table())
    assert roc_auc_score(truth.columns["target"], TASK.predict(method, fold, CONTEXT).columns["score"]) > 0.95


@pytest.mark.parametrize(
    ("method", "raised"),
    [
        (LogisticRegression(), Skip),
        (KMeans(), Skip),
        (lambda history, horizon: history, Skip),
        (Undeclared(), ValueError),
        (lambda train, test: np.full(len(test), np.nan), ValueError),
    ],
)
def test_other_tasks_methods_are_skipped_and_broken_ones_fail(method, raised):
    with pytest.raises(raised):
        TASK.predict(method, first_split(table())[0], CONTEXT)


@pytest.mark.parametrize(
    ("labels", "given", "rate"),
    [
        ([-1, 1], {}, 1 / 15),
        ([0, 1], {}, 1 / 15),
        (["bad", "ok"], {"positive": "ok"}, 14 / 15),
        ([2.0, 1.0], {"normal": 1}, 1 / 15),
    ],
)
def test_the_anomalous_label(labels, given, rate):
    frame = table()
    frame["odd"] = np.where(frame["odd"] == 1, *labels)
    data = TASK.prepare(Source(frame), TASK.options.parse({"target": "odd", **given}, "test"))
    assert data.anomalous.mean() == pytest.approx(rate)


@pytest.mark.parametrize(
    ("change", "given", "named"),
    [
        ({}, {"rule": "a > ?"}, "would need the labels"),
        ({}, {"rule": "odd == 1"}, "odd"),
        ({}, {"group_col": "odd"}, "only score"),
        ({"odd": 0}, {}, "only '0'"),
        ({"odd": [0, 1, 2] * 100}, {}, "--positive.*--normal"),
        ({"today": "high"}, {"score_col": "today"}, "must hold numbers"),
        ({"odd": [1] + [0] * 299, "t": range(300)}, {"time_col": "t"}, "No test part"),
    ],
)
def test_refusals(change, given, named):
    with pytest.raises(UsageError, match=named):
        first_split(table().assign(**change), **given)


def test_a_rule_is_compared_at_its_own_alert_volume(cli):
    frame = table()
    frame.to_csv("t.csv", index=False)
    Path("mine.py").write_text("def backwards(train, test):\n    return -(test**2).sum(axis=1)\n")
    flags = ("--task", "anomaly", "--rule", "a > 2", "--method", "mine=mine.py:backwards", "--out", "runs")
    done = cli("compare", "t.csv", "--target", "odd", *flags, "--jobs", 1, "--no-report", "--json")
    assert done.code == 0
    scores = pd.DataFrame(done.json["scores"]).set_index(["method", "metric", "split"])["value"]
    fold, _, _ = first_split(frame)
    assert scores["rule", "precision_at_budget", 0] == pytest.approx(
        frame.iloc[fold.split.test].query("a > 2")["odd"].mean()
    )
    assert np.isnan(scores["rule", "roc_auc", 0])
    lifts = pd.DataFrame(done.json["lifts"]).set_index(["method", "over", "metric"])["verdict"]
    assert (lifts["robust_z", "random", "roc_auc"], lifts["mine", "rule", "recall_at_budget"]) == ("better", "worse")
    assert "backwards_scores" in [check["code"] for check in done.json["checks"]]


def test_a_pickle_in_a_data_file_is_refused():
    np.savez("set.npz", X=np.array([{}], dtype=object), y=[0])
    with pytest.raises(UsageError, match="plain arrays"):
        outliers.adbench(Path("set.npz"))


@pytest.mark.public_data
def test_the_published_values_reproduce():
    published = harness.bench("anomaly", jobs=1).published
    ran = published[published["method"].isin(["knn", "isolation_forest"])]
    assert ran["verdict"].value_counts().to_dict() == {"reproduced": 23, "approximate": 1}
