from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from harness.analysis.reading import advice, headline, subjects
from harness.contract.data import Check
from harness.contract.metric import MetricInfo
from harness.store.manifest import DatasetRecord, MethodRecord, SplitRecord
from harness.store.results import Results

METRICS = [
    MetricInfo(name="roc_auc", label="ROC AUC", floor="prior"),
    MetricInfo(name="accuracy", label="accuracy", percent=True),
]
FLOORS = {"majority": (0.5, 0.55), "prior": (0.5, 0.55)}


def run_of(scores, wobbles=None, **fields):
    """Five folds around these (AUC, accuracy) means. A difference of 0.01 is a tie, and one of 0.08 is clear."""
    scores = FLOORS | {name: own if isinstance(own, tuple) else (own, own) for name, own in scores.items()}
    record = {
        "name": "d",
        "methods": [MethodRecord(name=name, baseline=name != "mine", description="") for name in scores],
        "splits": [SplitRecord(train=8000, test=2000, digest="")] * 5,
        "scheme": "kfold",
        "folds": 5,
        "effective_units": 5000,
        "metrics": METRICS,
        "primary": "roc_auc",
        "floor": "majority",
        "simple": "linear",
        "process": "rule",
        "strong": "boosted",
        "options": {"tune": False},
        "checks": [],
    }
    dataset = DatasetRecord.model_construct(**record | fields)
    rng, rows = np.random.default_rng(0), []
    for method, means in scores.items():
        wobble = rng.permutation(np.linspace(-0.02, 0.02, 5)) * (wobbles or {}).get(method, 1)
        rows += [
            ("d", method, s, m.name, mean + wobble[s]) for m, mean in zip(METRICS, means, strict=True) for s in range(5)
        ]
    table = pd.DataFrame(rows, columns=["dataset", "method", "split", "metric", "value"])
    cells = table.drop_duplicates(["method", "split"])
    cells = cells.assign(status="ok", details=np.where(cells["method"] == "boosted_tuned", '{"search": 1}', "{}"))
    return Results(SimpleNamespace(dataset=lambda name: dataset), cells, table, pd.DataFrame(), {}), dataset


def test_the_headline_gives_each_score_and_verdict():
    run = run_of({"rule": (np.nan, 0.72), "mine": (0.8, 0.73)}, primary="accuracy")
    assert headline(*run, "mine") == (
        "mine: 73.0% accuracy, against 55.0% for the majority class and 72.0% for the rule; "
        "better than the majority class; cannot tell it apart from the rule."
    )


def test_a_rule_with_no_primary_score_is_compared_on_a_metric_that_it_has():
    run = run_of({"rule": (np.nan, 0.72), "linear": 0.9, "mine": (0.8, 0.73)})
    assert headline(*run, "mine") == (
        "mine: 0.800 ROC AUC, against 0.500 for the prior and 0.900 for the linear model; better than the prior; worse "
        "than the linear model. 73.0% accuracy, against 55.0% for the majority class and 72.0% for the rule; cannot "
        "tell it apart from the rule."
    )


def test_a_method_with_no_primary_score_is_read_on_another():
    assert headline(*run_of({"mine": (np.nan, 0.7)}), "mine").startswith("mine has no ROC AUC, but 70.0% accuracy")


def test_with_no_method_of_the_users_the_subject_is_the_best_baseline():
    assert subjects(*run_of({"rule": (np.nan, 0.99), "linear": 0.8, "boosted": 0.7})) == ["linear"]


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ({"linear": 0.51, "boosted": 0.5}, "Revisit the data"),
        (
            {"linear": 0.8, "boosted": 0.81},
            "No baseline clearly beats the linear model (the lift of boosted is +0.010 ±",
        ),
        ({"stump": 0.8, "linear": 0.8, "boosted": 0.81}, "Even the stump"),
        ({"rule": (np.nan, 0.8), "linear": 0.8, "boosted": 0.81}, "No baseline clearly beats the rule"),
        ({"rule": (np.nan, 0.7), "linear": 0.8, "boosted": 0.9}, "add --tune"),
        ({"linear": 0.7, "boosted": 0.8, "boosted_tuned": 0.81}, "tuning adds nothing clear: ship boosted"),
        ({"linear": 0.7, "boosted": 0.8, "boosted_tuned": 0.9}, "Tuning pays"),
        ({"stump": 0.9, "linear": 0.7, "boosted": 0.7}, "Ship the stump."),
        ({"linear": 0.8, "mine": 0.4}, "mine loses to the prior: it may be misconfigured"),
        ({"linear": 0.8, "mine": 0.9}, "mine clears the bar"),
        ({"linear": 0.8, "mine": 0.81}, "has not shown a gain"),
        ({"linear": 0.8, "mine": 0.7}, "mine is under the bar"),
    ],
)
def test_the_next_step(scores, expected):
    lines = advice(*run_of(scores))
    assert lines[0].startswith("The bar is")
    assert expected in " ".join(lines)


def test_a_leak_comes_before_any_advice():
    assert "leaking_column" in advice(*run_of({"linear": 0.99}, checks=[Check("leaking_column", "")]))[0]


def test_in_sample_scores_earn_no_verdict():
    run = run_of({"linear": 0.9}, scheme="in_sample")
    assert (headline(*run, "linear"), advice(*run)) == ("linear: 0.900 ROC AUC, against 0.500 for the prior.", [])


def test_the_headline_names_a_low_rung_that_beats_the_method():
    run = run_of({"stump": 0.95, "linear": 0.6, "boosted": 0.7, "mine": 0.8})
    assert headline(*run, "mine").endswith("and boosted; worse than the stump.")


@pytest.mark.parametrize("linear", [0.5, 0.8])
def test_no_other_step_is_advised_once_a_method_clears_the_bar(linear):
    bar, standing = advice(*run_of({"linear": linear, "mine": 0.95}))
    assert bar.startswith("The bar is") and standing.startswith("mine clears the bar")


def test_a_rung_that_loses_to_any_baseline_is_not_shipped():
    run = run_of({"linear": 0.7, "stump": 0.8, "boosted": 0.81}, wobbles={"boosted": 8})
    assert advice(*run)[1].startswith("Ship the stump")


def test_a_rule_that_is_no_better_than_the_floor_is_not_shipped_for_being_noisy():
    run = run_of({"rule": (np.nan, 0.55), "linear": (0.8, 0.6)}, wobbles={"rule": 8})
    assert advice(*run)[1].endswith("so ship the linear model.")
