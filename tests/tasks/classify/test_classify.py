from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import harness
from harness.contract.data import Source
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.tasks.classify.options import Options
from harness.tasks.classify.task import TASK

RULE = "calls >= 3 or plan == basic"
CHEAP = ["majority", "prior", "rule", "linear"]


@pytest.fixture
def churn():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "calls": rng.poisson(1.5, 400),
            "idle": rng.uniform(0, 60, 400).round(1),
            "plan": rng.choice(["basic", "plus", "pro"], 400),
        }
    )
    odds = 0.9 * frame["calls"] + 1.5 * (frame["plan"] == "basic") + 0.03 * frame["idle"] - 3.2
    return frame.assign(churned=np.where(rng.logistic(size=400) < odds, "yes", "no"))


def first_split(frame, **options):
    """The fold, its test rows, and a function that runs a rung on it."""
    options = Options(**{"target": frame.columns[-1], "splits": 1, **options})
    data = TASK.prepare(Source(frame), options)
    split = TASK.protocol(data, options).splits[0]
    fold, rungs = TASK.fold(data, split), {rung.name: rung for rung in TASK.ladder(data, options).rungs}
    return fold, frame.iloc[split.test], lambda name: rungs[name].predict(fold, Context(0, 1))


def means(run):
    return run.scores.groupby(["method", "metric"])["value"].mean()


def pipeline(model=None):
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    return make_pipeline(encoder, model or LogisticRegression(max_iter=500))


def test_a_file_a_rule_and_a_pipeline_end_in_one_verdict(cli, churn):
    churn.to_csv("churn.csv", index=False)
    Path("mine.py").write_text(
        "from sklearn.compose import make_column_transformer as columns\n"
        "from sklearn.linear_model import LogisticRegression\n"
        "from sklearn.pipeline import make_pipeline\n"
        "def build(): return make_pipeline(columns(('passthrough', ['calls'])), LogisticRegression())\n"
    )
    done = cli(
        "compare", "churn.csv", "--target", "churned", "--rule", RULE, "--method", "mine=mine.py:build", "--splits", 1
    )
    text = " ".join(done.out.split())
    assert done.code == 0, done.err
    assert "the positive class of churned is yes" in text
    assert "Threshold metrics, positive above a probability of 0.5" in text
    closing = text.rpartition("mine: ")[2]
    assert "ROC AUC, against 0.500 for the prior" in closing
    assert "accuracy, against" in closing
    assert closing.endswith(" the rule.")
    run = harness.load("results/churn")
    assert list(run.scores["method"].unique()) == [
        *("majority", "prior", "random", "rule", "stump", "one_feature", "linear", "boosted", "mine")
    ]
    assert {chart.name for chart in run.results.charts["churn"]} == {"curves", "calibration"}


def test_a_rule_is_compared_at_its_own_volume_and_thresholds_refit_nothing(churn):
    settings = {"rule": RULE, "splits": 1, "baselines": CHEAP}
    run = harness.compare(churn, "churned", **settings)
    linear, found = run.predictions(method="linear"), means(run)
    flagged = churn.iloc[linear["row"]].eval("calls >= 3 or plan == 'basic'")
    assert found["rule"][["roc_auc", "pr_auc", "log_loss", "brier"]].isna().all()
    assert found["rule", "precision_at_rule"] == pytest.approx(reference.precision_score(linear["target"], flagged))
    assert found["linear", "precision_at_rule"] == pytest.approx(
        linear.nlargest(flagged.sum(), "score")["target"].mean()
    )
    again = harness.compare(churn, "churned", threshold="costs:1,4", metric="cost", **settings)
    assert again.counts["ran"] == 0
    assert means(again)["linear", "recall"] == pytest.approx(
        reference.recall_score(linear["target"], linear["score"] > 0.2)
    )
    assert harness.compare(churn, "churned", **settings | {"rule": "calls > 1"}).counts["ran"] == 1


@pytest.mark.parametrize(("event", "other"), [(0, 1), ("left", "stayed")])
def test_the_majority_guess_finds_no_event_however_it_is_coded(event, other):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(100), "y": [event] * 14 + [other] * 86})
    run = harness.compare(frame, "y", baselines=["majority"], splits=1)
    assert f"the positive class of y is {event} (14.0%)" in " ".join(str(run).split())
    assert means(run)["majority", "recall"] == 0


def test_a_rule_needs_positive_where_1_is_the_normal_case():
    frame = pd.DataFrame({"x": np.arange(100) % 7, "y": [0] * 14 + [1] * 86})
    with pytest.raises(UsageError, match="--positive 1 or --positive 0"):
        harness.compare(frame, "y", rule="x > 3")


def test_a_rule_that_points_at_the_other_class_is_named(churn):
    run = harness.compare(churn, "churned", rule=RULE, positive="no", splits=1, baselines=["rule"])
    assert "rule_inverted" in set(run.checks["code"])


def test_a_class_of_one_row_is_named_and_padded():
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(21), "y": ["a"] * 10 + ["b"] * 10 + ["c"]})
    run = harness.compare(frame, "y", splits=5)
    assert run.ok
    assert "c (1)" in run.checks.set_index("code")["message"]["rare_class"]
    linear = run.predictions(method="linear")
    assert linear.filter(like="probability_").sum(axis=1).to_numpy() == pytest.approx(1)
    assert linear.loc[linear["target"] == 2, "probability_2"].tolist() == [0]


def test_a_target_of_99_zeros_and_a_one_is_never_dropped():
    run = harness.compare(pd.DataFrame({"x": np.random.default_rng(0).random(100), "y": [0] * 99 + [1]}), "y", splits=5)
    assert run.ok
    assert run.results.manifest.datasets[0].roles["y"] == "target"
    assert means(run)["majority", "accuracy"] == pytest.approx(0.99)


def test_four_rows_in_five_folds_are_refused_with_both_numbers():
    with pytest.raises(UsageError, match=r"(?s)(?=.*\b4\b)(?=.*\b5\b)"):
        harness.compare(pd.DataFrame({"x": [0.1, 0.5, 0.2, 0.9], "y": [0, 1, 0, 1]}), "y", splits=5)


class YesFirst:
    def fit(self, features, target):
        assert list(features) == ["calls", "idle", "plan"]
        assert set(target) == {"yes", "no"}
        features["calls"] = -1
        self.classes_ = ["yes", "no"]

    def predict_proba(self, features):
        return np.tile([0.9, 0.1], (len(features), 1))


@pytest.mark.parametrize(("positive", "expected"), [("yes", 0.9), ("no", 0.1)])
def test_a_users_classes_are_aligned_by_label(churn, positive, expected):
    fold, _, _ = first_split(churn, positive=positive)
    assert TASK.predict(YesFirst, fold, Context(0, 1)).columns["score"] == pytest.approx(expected)
    assert fold.features.raw.train["calls"].min() == 0


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_classifier_without_probabilities_is_ranked_by_its_margin(churn, positive):
    fold, test, _ = first_split(churn, positive=positive)
    columns = TASK.predict(pipeline(RidgeClassifier()), fold, Context(0, 1)).columns
    assert set(columns) == {"decision", "score"}
    np.testing.assert_array_equal(columns["decision"], columns["score"] > 0)
    assert reference.roc_auc_score(test["churned"] == positive, columns["score"]) > 0.7


@pytest.mark.parametrize("method", [pipeline(LinearRegression()), OneHotEncoder, lambda history, horizon: history])
def test_a_method_for_another_task_is_skipped(churn, method):
    with pytest.raises(Skip, match="classifier"):
        TASK.predict(method, first_split(churn)[0], Context(0, 1))


def test_an_open_cut_off_and_the_stump_are_learnt_and_printed(churn):
    frame = churn.assign(churned=churn["idle"].round() > 40, idle=churn["idle"].round())
    _, test, run = first_split(frame, rule="idle > ?")
    assert run("rule").details["summary"].startswith("True if idle > 40; else False")
    np.testing.assert_array_equal(run("rule").columns["decision"], test["churned"])
    assert run("stump").details["summary"].startswith("if idle > 40 then P(True) = 99.")
    assert run("one_feature").details["summary"].startswith("idle in 10 bins")


def test_test_labels_change_no_prediction(churn):
    options = Options(target="churned", rule="idle > ?", splits=1)
    data = TASK.prepare(Source(churn), options)
    split = TASK.protocol(data, options).splits[0]

    def predictions():
        rungs, fold = [r for r in TASK.ladder(data, options).rungs if r.default], TASK.fold(data, split)
        return [dict(rung.predict(fold, Context(0, 1)).columns) for rung in rungs]

    before = predictions()
    data.target[split.test] ^= 1
    np.testing.assert_equal(predictions(), before)


def test_keywords_in_a_dropped_column_give_classes():
    topics = {"billing": "a Refund please", "account": "lost my password", "other": "hello"}
    frame = pd.DataFrame(
        [(f"{text} {n}", topic) for n in range(20) for topic, text in topics.items()], columns=["text", "y"]
    )
    rule = "text contains (refund, invoice) -> billing; text contains password -> account"
    run = harness.compare(frame, "y", rule=rule, splits=1)
    assert run.ok
    assert means(run)["rule", "accuracy"] == 1
    with pytest.raises(UsageError, match="must say which"):
        harness.compare(frame, "y", rule="text contains refund")


def test_a_rule_may_read_a_dropped_column_but_not_the_target(churn):
    _, test, run = first_split(churn, rule="calls > 1", drop=("calls",))
    np.testing.assert_array_equal(run("rule").columns["decision"], test["calls"] > 1)
    with pytest.raises(UsageError, match="what it should predict"):
        first_split(churn, rule="churned == yes")


@pytest.mark.parametrize(
    ("old", "columns", "sign"),
    [
        ("calls / 10", {"probability", "score"}, 1),
        ("calls * 5", {"decision", "score"}, 1),
        ("800 - calls", {"decision", "score"}, -1),
    ],
)
def test_an_existing_score_is_a_rung_and_no_feature(churn, old, columns, sign):
    churn.insert(0, "old", churn.eval(old))
    fold, test, run = first_split(churn, score_col="old")
    assert "old" not in fold.features.raw.train
    assert set(run("rule").columns) == columns
    np.testing.assert_allclose(run("rule").columns["score"], sign * test["old"])


def test_predictions_made_on_exported_splits_score_as_the_method_does(cli, churn):
    churn.to_csv("churn.csv", index=False)
    common = (
        "compare",
        "churn.csv",
        "--target",
        "churned",
        "--splits",
        2,
        "--baseline",
        "prior",
        "--no-report",
        "--json",
    )
    assert cli(*common, "--export-splits", "splits.csv").code == 0
    parts = []
    for _, split in pd.read_csv("splits.csv").groupby("split"):
        train, test = (split[split["part"] == part] for part in ("train", "test"))
        model = pipeline().fit(churn.iloc[train["row"], :3], churn["churned"].iloc[train["row"]])
        parts.append(test.assign(probability=model.predict_proba(churn.iloc[test["row"], :3])[:, 1]))
    made = pd.concat(parts).sample(frac=1, random_state=0)
    made.to_csv("made.csv", index=False)
    scores = pd.DataFrame(cli(*common, "--predictions", "outside=made.csv").json["scores"])
    expected = [reference.log_loss(churn["churned"].iloc[part["row"]], part["probability"]) for part in parts]
    assert scores.query("method == 'outside' and metric == 'log_loss'")["value"].tolist() == pytest.approx(expected)

    faults = {
        "have no prediction": made.iloc[1:],
        "more than one": pd.concat([made, made]),
        "no `row` column": made.drop(columns="row"),
        "between 0 and 1": made.assign(probability=made["probability"] * 100),
    }
    for message, frame in faults.items():
        with pytest.raises(UsageError, match=message):
            harness.compare("churn.csv", "churned", splits=2, predictions={"outside": frame})
    refused = cli(*common, "--export-splits", "made.csv")
    assert (refused.code, len(pd.read_csv("made.csv"))) == (2, 400)


def test_the_search_selects_on_a_declared_validation_period(churn, monkeypatch):
    monkeypatch.setattr("harness.tasks.supervised.tuning.ParameterSampler", lambda *_, **__: [SETTINGS] * 40)
    churn.insert(0, "day", np.arange(400))
    _, test, run = first_split(churn, time_col="day", valid_from="240", test_from="320", splits=None)
    details = run("boosted_tuned").details
    assert (len(test), details["held_out"]["rows"]) == (80, 80)
    assert "and 40 scikit-learn fits" in details["summary"]


SETTINGS = {"learning_rate": 0.1, "max_leaf_nodes": 4, "min_samples_leaf": 5, "l2_regularization": 1, "max_iter": 3}
