"""The contract check."""

from pathlib import Path

import pytest
from sklearn.datasets import load_iris

import harness
from harness.api.check import _starter_card
from harness.catalog.loading import card
from harness.tasks import BUILT_IN
from harness.testing import assert_contract

METHODS = """
import numpy as np
from sklearn.naive_bayes import GaussianNB
print("loading")

class Short(GaussianNB):
    def predict_proba(self, X):
        return super().predict_proba(X)[:-1]

class Reversed(GaussianNB):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1] * 0.99 + np.random.default_rng().dirichlet([1, 1], len(X)) * 0.01

class Choosy(GaussianNB):
    def fit(self, X, y):
        import harness
        raise harness.Skip("needs text")
"""


def statuses(result):
    return {finding["code"]: finding["status"] for finding in result["findings"]}


def test_a_sound_method_passes_on_the_starter_data_and_nothing_is_left_behind(cli):
    done = cli("check", "--method", "sklearn.naive_bayes:GaussianNB", "--task", "classify")
    assert done.code == 0
    assert "Passed: the classify contract, on wdbc." in done.out
    assert "note" not in done.out
    assert list(Path().iterdir()) == []


def test_faults_are_told_apart_on_the_users_data(cli):
    Path("mine.py").write_text(METHODS)
    load_iris(as_frame=True).frame.query("target > 0").to_csv("data.csv", index=False)
    methods = [f"--method=mine.py:{name}" for name in ("Short", "Reversed")]
    done = cli("check", "data.csv", "--target", "target", *methods, "--json")
    assert (done.code, done.json["passed"]) == (1, False)
    short, backwards = done.json["methods"].values()
    assert statuses(short) == {"fits": "failed"}
    assert backwards["passed"]
    assert statuses(backwards).items() >= {"repeatable": "note", "direction": "note", "cached": "ok"}.items()


def test_a_method_that_does_not_apply_fails_the_helper():
    Path("mine.py").write_text(METHODS)
    with pytest.raises(AssertionError, match=r"does not apply here\. needs text"):
        assert_contract("mine.py:Choosy", task="classify")


@pytest.mark.parametrize("task", BUILT_IN)
def test_every_task_has_a_dataset_to_check_on(task):
    assert card(_starter_card(task)).task == task


def test_wrong_usage_is_refused(cli):
    assert "Name the method" in cli("check", "--task", "classify").err
    assert "--task" in cli("check", "--method", "m.py:f").err
    with pytest.raises(harness.UsageError, match="Did you mean 'classify'"):
        harness.check(object, task="clasify")
