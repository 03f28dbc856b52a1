from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import harness
from harness.contract.data import Source
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.scoring.scores import score
from harness.tasks.cluster import baselines, data, task
from harness.tasks.cluster.metrics import Contingency
from harness.tasks.cluster.task import TASK

CONTEXT = Context(seed=0, threads=1)


def blobs(spread=0.5):
    points, groups = make_blobs([40, 60, 100], centers=[[0, 0], [6, 0], [3, 6]], cluster_std=spread, random_state=0)
    return pd.DataFrame(points, columns=["x", "y"]).assign(group=groups)


def fitted(frame, method, **given):
    options = TASK.options.parse({"target": "group", **given}, "test")
    prepared = TASK.prepare(Source(frame), options)
    (split,) = TASK.protocol(prepared, options).splits
    fold, truth = TASK.fold(prepared, split), TASK.truth(prepared, split, options)
    rung = getattr(baselines, method) if isinstance(method, str) else None
    found = rung(fold, CONTEXT) if rung else TASK.predict(method, fold, CONTEXT)
    metrics = TASK.metrics(options, truth)
    return found, {
        m.info.name: s.value for m, s in zip(metrics, score(TASK, metrics, truth, found.columns), strict=True)
    }


def test_scores_match_scikit_learn():
    frame = blobs(spread=2.5)
    frame.loc[:9, "group"] = np.nan
    found, scores = fitted(frame, "kmeans", clusters=4)
    clusters, refits = found.columns["cluster"], found.columns["refits"].T
    assert scores == pytest.approx(
        {
            "ari": adjusted_rand_score(frame["group"][10:], clusters[10:]),
            "ami": adjusted_mutual_info_score(frame["group"][10:], clusters[10:]),
            "silhouette": silhouette_score(scale(frame[["x", "y"]]), clusters),
            "stability": np.mean([adjusted_rand_score(clusters[own >= 0], own[own >= 0]) for own in refits]),
        }
    )


def test_a_weight_is_a_repeated_row():
    generator = np.random.default_rng(0)
    one, weights = generator.integers(4, size=300), generator.poisson(1, 300)
    other = np.where(generator.random(300) < 0.6, one, 7)
    crossed, repeated = Contingency(one, other), (np.repeat(one, weights), np.repeat(other, weights))
    assert crossed.adjusted_rand(weights[None] * 1.0) == pytest.approx(adjusted_rand_score(*repeated))
    # Only the chance term, which is small, is that of the plain rows.
    assert crossed.adjusted_information(weights[None] * 1.0) == pytest.approx(
        adjusted_mutual_info_score(*repeated), abs=0.003
    )


@pytest.mark.parametrize(("rows", "clusters"), [(12, 5), (300, 150), (5000, 2), (5000, 40)])
def test_ami_matches_scikit_learn_for_small_and_large_clusters(rows, clusters):
    generator = np.random.default_rng(0)
    one, other = generator.integers(clusters, size=rows), generator.geometric(0.6, size=rows)
    found = Contingency(one, other).adjusted_information(np.ones((1, rows)))
    assert found == pytest.approx(adjusted_mutual_info_score(one, other), abs=1e-9)


def test_the_trivial_rungs():
    (kmeans, best), (random, chance) = (fitted(blobs(), rung, clusters=3) for rung in ("kmeans", "random"))
    assert np.array_equal(*(np.bincount(found.columns["cluster"]) for found in (kmeans, random)))
    assert (best["ari"], best["stability"]) == (1, 1)
    assert max(map(abs, chance.values())) < 0.1
    _, single = fitted(blobs(), "one_cluster")
    assert single == pytest.approx({"ari": 0, "ami": 0, "silhouette": np.nan, "stability": np.nan}, nan_ok=True)


def test_labels_never_choose_the_number_of_clusters():
    right, _ = fitted(blobs(), "kmeans")
    wrong, _ = fitted(blobs().assign(group=np.arange(200) % 7), "kmeans")
    assert right.details["clusters"] == 3
    assert np.array_equal(right.columns["cluster"], wrong.columns["cluster"])


@pytest.mark.parametrize(
    "method",
    [
        make_pipeline(StandardScaler(), AgglomerativeClustering(3)),
        lambda: GaussianMixture(3, random_state=0),
        DBSCAN(eps=1.5),
        lambda rows: np.select([rows["y"] > 3, rows["x"] > 3], ["top", "right"], "left"),
    ],
)
def test_users_clusterers(method):
    _, scores = fitted(blobs(), method)
    assert (scores["ari"], scores["stability"]) == (1, 1)


@pytest.mark.parametrize(
    ("method", "raised"),
    [(IsolationForest(), Skip), (LinearRegression(), Skip), (lambda rows: rows["x"], ValueError)],
)
def test_other_tasks_methods_are_skipped_and_broken_ones_fail(method, raised):
    with pytest.raises(raised):
        fitted(blobs(), method)


def test_large_tables_are_sampled(monkeypatch):
    monkeypatch.setattr(task, "MOST_SCORED", 150)
    monkeypatch.setattr(data, "MOST_SILHOUETTES", 80)
    monkeypatch.setattr(baselines, "_MOST_FITTED", 100)
    found, scores = fitted(blobs(), "kmeans", clusters=3)
    assert (len(found.columns["cluster"]), np.isfinite(found.columns["silhouette"]).sum()) == (150, 80)
    assert "random 100 rows" in found.details["summary"] and scores["ari"] == 1


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"clusters": 150}, "lower --clusters"),
        ({"test_frac": 0.2}, "clustered together"),
        ({"target": "Group"}, "mean"),
    ],
)
def test_refusals(given, named):
    with pytest.raises(UsageError, match=named):
        fitted(blobs(), "kmeans", **given)


def test_without_labels_the_silhouette_leads_and_one_cloud_is_called_weak(cli):
    pd.DataFrame(np.random.default_rng(0).normal(size=(200, 8))).add_prefix("x").to_csv("t.csv", index=False)
    done = cli("compare", "t.csv", "--clusters", 3, "--jobs", 1, "--json")
    assert done.code == 0
    lift = next(each for each in done.json["lifts"] if (each["method"], each["over"]) == ("kmeans", "random"))
    assert (lift["metric"], lift["verdict"]) == ("silhouette", "better")
    assert [check["code"] for check in done.json["checks"]] == ["weak_clusters"]
    assert list(Path("reports").rglob("clusters.*"))


@pytest.mark.public_data
def test_the_published_values_reproduce():
    assert harness.bench("clustering", jobs=1).published["verdict"].tolist() == ["reproduced"] * 6


@pytest.mark.parametrize(("apart", "weak"), [(0, True), (6, False)])
def test_a_flat_cloud_is_called_weak_though_its_silhouette_is_not_low(cli, apart, weak):
    points = np.random.default_rng(0).normal(size=(600, 2)) + apart * np.eye(3, 2).repeat(200, axis=0)
    pd.DataFrame(points).add_prefix("x").to_csv("t.csv", index=False)
    done = cli("compare", "t.csv", "--task", "cluster", "--jobs", 1, "--no-report")
    assert ("Settle the weak_clusters check" in done.out) == weak
