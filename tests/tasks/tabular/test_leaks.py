"""Whole runs in which a leak would show."""

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from tables import plain

import harness


def test_a_method_that_memorises_customers_gains_nothing_by_default():
    customers = plain(150, customer_id=np.arange(150)).assign(y=np.arange(150) % 2)
    frame = customers.loc[np.arange(900) % 150].reset_index(drop=True)
    frame["a"] += np.random.default_rng(1).normal(0, 0.001, 900)

    def auc(**options):
        methods = {"memory": KNeighborsClassifier(1)}
        run = harness.compare(frame, "y", methods=methods, baselines=["prior"], splits=3, jobs=1, **options)
        return run.scores.query("method == 'memory' and metric == 'roc_auc'")["value"].mean(), set(run.checks["code"])

    (honest, quiet), (flattered, warned) = auc(), auc(grouping=False)
    assert honest < 0.65 and flattered > 0.95
    assert warned - quiet >= {"overlap"}


def test_changing_test_labels_changes_no_prediction():
    random = np.random.default_rng(2)
    frame = plain(t=np.arange(400), k=random.integers(6, size=400), plan=random.choice(["basic", "pro"], 400))
    flipped = frame.assign(y=frame["y"].where(frame["t"] < 320, frame["k"] % 2))
    options = {"time_col": "t", "positive": 1, "rule": "a > ?", "jobs": 1, "cache": False}
    before, after = (harness.compare(own, "y", **options).predictions() for own in (frame, flipped))
    assert not before["target"].equals(after["target"])
    pd.testing.assert_frame_equal(before.drop(columns="target"), after.drop(columns="target"))


def test_the_command_names_a_column_that_copies_the_target(cli):
    frame = plain()
    frame.assign(status=frame["y"].map({0: "open", 1: "closed"})).to_csv("leaky.csv", index=False)
    arguments = ["--baseline", "linear", "--splits", 1, "--jobs", 1, "--json", "--no-report"]
    checks = cli("compare", "leaky.csv", "--target", "y", *arguments).json["checks"]
    assert {check["code"] for check in checks if check["column"] == "status"} == {"leaking_column", "high_score"}
