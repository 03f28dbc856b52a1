"""The uplift ladder, its inputs, its checks, users' methods and the suite."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklift.models import ClassTransformation, SoloModel, TwoModels

import harness
from harness.adapters.trials import campaign
from harness.api.compare import request_for
from harness.contract.data import Source
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.tasks.uplift.options import Options
from harness.tasks.uplift.task import TASK

CONTEXT = Context(seed=0, threads=1)


@pytest.fixture
def customers():
    return campaign(2000, effect=0.3).table.drop(columns="true_effect")


class Study:
    """A prepared table with its first split."""

    def __init__(self, frame, **options):
        self.options = Options.parse({"target": "bought", "treatment_col": "offer", "splits": 1} | options, "test")
        self.data = TASK.prepare(Source(frame), self.options)
        self.protocol = TASK.protocol(self.data, self.options)
        self.split = self.protocol.splits[0]
        self.rungs = {rung.name: rung for rung in TASK.ladder(self.data, self.options).rungs}
        self.fold = TASK.fold(self.data, self.split)

    def checks(self):
        return {(check.code, check.column) for check in TASK.describe(self.data, self.protocol, self.options).checks}

    def rung(self, name):
        return self.rungs[name].predict(self.fold, CONTEXT).columns["uplift"]

    def method(self, method):
        return TASK.predict(method, self.fold, CONTEXT).columns["uplift"]


def test_compare_from_the_command_line(cli):
    table = campaign(6000, effect=0.3).table
    table.drop(columns="true_effect").assign(sent=table["offer"]).to_csv("trial.csv", index=False)
    done = cli(
        *("compare", "trial.csv", "--target", "bought", "--treatment-col", "offer", "--test-frac", 0.5, "--jobs", 1),
        *("--rule", "days_idle > ?", "--score-col", "sent", "--treatment-cost", 0.2, "--json", "--no-report"),
    )
    assert done.code == 0, done.err
    scores = {(row["method"], row["metric"]): row["value"] for row in done.json["scores"]}
    assert [scores[name, "qini"] for name in ("treat_none", "treat_all", "random", "score_col")] == [0, 0, 0, None]
    verdicts = {(row["method"], row["over"], row["metric"]): row["verdict"] for row in done.json["lifts"]}
    for name in ("rule", "one_feature", "two_models", "class_transform"):
        assert verdicts[name, "random", "qini"] == verdicts[name, "response", "qini"] == "better"
        assert verdicts[name, "treat_all", "policy_value"] == "better"
    (check,) = done.json["checks"]
    assert check["code"] == "empty_arm"
    assert "score_col ranks no row of the control arm (0) in the top 30%" in check["message"]
    qini, deciles = harness.load("results/trial").results.charts["trial"]
    curve, chord = qini.panels[-1].series
    assert curve.y[25] > curve.low[25] > chord.y[-1] / 2
    assert deciles.panels[-1].series[0].y[0] > 0.2 > 0.1 > deciles.panels[-1].series[0].y[-1]


def test_unequal_arms_give_no_false_effect():
    table = campaign(8000, treated_share=0.85, effect=0).table.drop(columns="true_effect")
    study = Study(table.assign(bought=table["bought"] * (table.index % 2)))
    for name in ("one_feature", "two_models", "class_transform"):
        assert abs(study.rung(name).mean()) < 0.04
    assert not study.checks()
    with pytest.warns(UserWarning, match="assumes equal arms, but 85%"):
        assert study.method(ClassTransformation(LogisticRegression(max_iter=500))).mean() < -0.1


def test_stratified_folds_do_not_hide_the_noise_in_the_average_effect():
    table = campaign(2000, effect=0).table
    run = harness.compare(table, "bought", treatment_col="offer", baselines=["treat_none", "treat_all"], jobs=1)
    lift = run.lifts.query("method == 'treat_none' and metric == 'policy_value'").iloc[0]
    error = np.hypot(*table.groupby("offer")["bought"].sem())
    assert lift["high"] - lift["estimate"] == pytest.approx(1.96 * error, rel=0.1)


@pytest.mark.parametrize(
    "outcome",
    [
        lambda frame: 1000 + frame["age"] / 10 + 5 * frame["offer"] * (frame["days_idle"] > 60),
        lambda frame: 1 + frame["bought"],
        lambda frame: frame["offer"] * (frame["days_idle"] > 60) * frame["bought"],
    ],
    ids=["continuous", "two numbers", "control never responds"],
)
def test_other_outcomes(customers, outcome):
    study = Study(customers.assign(bought=outcome))
    idle = customers["days_idle"].iloc[study.split.test] > 60
    assert np.isfinite(study.rung("response")).all()
    for name in ("one_feature", "two_models", "class_transform"):
        assert np.corrcoef(study.rung(name), idle)[0, 1] > 0.5


def test_test_outcomes_and_arms_change_no_prediction(customers):
    study, changed = Study(customers, rule="age > ?"), customers.copy()
    changed.loc[study.split.test, ["bought", "offer"]] = 1
    other = TASK.fold(TASK.prepare(Source(changed), study.options), study.split)
    for name, rung in study.rungs.items():
        np.testing.assert_array_equal(rung.predict(other, CONTEXT).columns["uplift"], study.rung(name))


def test_splits_keep_arms_and_outcomes(customers):
    splits = Study(customers, splits=5).protocol.splits
    kinds = 2 * customers["offer"] + customers["bought"]
    assert np.ptp([np.bincount(kinds.iloc[split.test]) for split in splits], axis=0).max() <= 1


@pytest.mark.parametrize(
    ("arms", "options"),
    [
        ((False, True), {}),
        (("Control", "email"), {}),
        (("usual", "treatment"), {}),
        ((2, 1), {"treated": "1"}),
        (("b", "a"), {"control": "B"}),
    ],
)
def test_arm_codings(customers, arms, options):
    study = Study(customers.assign(offer=[arms[arm] for arm in customers["offer"]]), **options)
    np.testing.assert_array_equal(study.data.treated, customers["offer"] == 1)


def test_several_arms_and_a_bad_outcome(customers):
    frame = customers.assign(offer=np.resize(["none", "call", "mail", None], 2000)).astype({"bought": np.uint8})
    study = Study(frame, treated="mail", control="none", positive=0)
    np.testing.assert_array_equal(study.data.table.rows, np.arange(0, 2000, 2))
    np.testing.assert_array_equal(study.data.outcome, 1 - frame["bought"][::2])
    assert study.checks() == {("other_arms", None), ("missing_target", "offer")}


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"offer": 1}, {}, "fewer than two arms"),
        ({"offer": lambda frame: frame["offer"] + 1}, {}, "arms 1, 2.*--treated and --control"),
        ({"offer": lambda frame: frame["channel"]}, {"treated": "web"}, "--treated and --control"),
        ({}, {"treated": "mail"}, "Unknown value of 'offer'"),
        ({}, {"treated": 1, "control": 1}, "two different arms"),
        ({}, {"treatment_col": "ofer"}, "Did you mean 'offer'"),
        ({}, {"treatment_col": "past_spend"}, "cannot be the treatment column"),
        ({"bought": 0}, {}, "does not vary"),
        ({"bought": lambda frame: frame["channel"]}, {}, "--positive"),
        ({"bought": lambda frame: 1 / frame["bought"]}, {}, "infinite"),
        ({"bought": lambda frame: frame["bought"].where(frame["offer"] == 1)}, {}, "No row of the arm '0'"),
        ({"offer": lambda frame: frame.index > 0}, {}, "none from the arm 'False'"),
        ({}, {"rule": "offer = 1"}, "offer"),
        ({}, {"budget": 30}, "budget"),
    ],
)
def test_refusals(customers, change, options, message):
    with pytest.raises(UsageError, match=message):
        Study(customers.assign(**change), **options)


def test_assignment_that_is_not_random(customers):
    coin = np.random.default_rng(1).random(2000)
    by_age = customers.assign(offer=coin < np.where(customers["age"].between(35, 60), 0.7, 0.3))
    assert Study(by_age).checks() == {("not_randomised", "age")}
    assert "age" in Study(by_age, numeric="age").data.table.features
    assert "age" in Study(by_age[["age", "offer", "bought"]]).data.table.features
    crossed = (customers["age"] > 48) ^ (customers["days_idle"] > 59)
    assert Study(customers.assign(offer=coin < np.where(crossed, 0.85, 0.15))).checks() == {("not_randomised", None)}


def test_columns_that_follow_the_treatment_are_no_features(customers):
    rng = np.random.default_rng(3)
    opened = customers["offer"] * (rng.random(2000) < 0.3)
    minutes = customers["bought"] + customers["offer"] / 2 + rng.normal(size=2000)
    study = Study(customers.assign(opened=opened, minutes=minutes))
    assert study.data.table.with_role("differs by arm") == ["opened", "minutes"]
    assert study.checks() == {("not_randomised", "opened")}


def test_true_copies_stay_on_one_side(customers):
    study = Study(pd.concat([customers, customers[:500]], ignore_index=True))
    assert not set(study.split.train % 2000) & set(study.split.test % 2000)


def test_second_outcomes_are_no_features(customers):
    rng = np.random.default_rng(2)
    frame = customers.assign(has_app=1 * (rng.random(2000) < 0.8))
    frame["bought"] *= frame["has_app"]
    frame["basket"] = frame["bought"] * rng.lognormal(size=2000) * (rng.random(2000) < 0.3)
    frame["visited"] = np.maximum(frame["bought"], rng.random(2000) < 0.1 + 0.2 * frame["offer"])
    study = Study(frame)
    assert study.checks() == {("second_outcome", "basket"), ("second_outcome", "visited")}
    assert set(frame) - set(study.data.table.features) == {"offer", "bought", "basket", "visited"}
    assert "basket" in Study(frame, numeric="basket").data.table.features
    with pytest.raises(UsageError, match="basket"):
        Study(frame, rule="basket > 0")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_users_methods(customers):
    study = Study(customers)
    train, test = customers.iloc[study.split.train], customers.iloc[study.split.test]

    def by_name(model):
        return make_pipeline(make_column_transformer(("passthrough", ["days_idle"])), model)

    def two_models():
        return TwoModels(LogisticRegression(), LogisticRegression())

    expected = two_models().fit(train[["days_idle"]], train["bought"], train["offer"]).predict(test[["days_idle"]])
    np.testing.assert_allclose(study.method(by_name(two_models())), expected)
    np.testing.assert_allclose(study.method(TwoModels(*(by_name(LogisticRegression()) for _ in "ab"))), expected)
    assert np.corrcoef(study.method(two_models), expected)[0, 1] > 0.7
    np.testing.assert_array_equal(study.method(lambda rows: rows["age"]), test["age"])
    with pytest.warns(UserWarning, match="drop the column 'treatment'"):
        study.method(SoloModel(by_name(LogisticRegression())))
    with pytest.raises(ValueError, match="missing or infinite"):
        study.method(lambda rows: rows["age"] * np.nan)
    with pytest.raises(Skip):
        study.method(LogisticRegression())


def test_broockman_reproduces():
    run = harness.bench("uplift", only="broockman", jobs=1)
    assert list(run.published["verdict"]) == ["reproduced"] * 4
    value = run.scores.query("metric == 'policy_value'").groupby("method")["value"].mean()
    assert value["treat_all"] - value["treat_none"] == pytest.approx(-0.266, abs=0.001)


@pytest.mark.public_data
def test_hillstrom_reproduces():
    run = harness.compare("hillstrom", rule="womens = 1", split="in_sample", baselines=["rule"], jobs=1)
    assert run.scores.query("metric == 'qini'")["value"].item() == pytest.approx(0.0640155, abs=5e-8)
    table = request_for("hillstrom", None, {}).source.table
    outcomes = {"visit", "conversion", "spend"}
    for arm, rate in {"Womens E-Mail": 0.151400, "Mens E-Mail": 0.182757}.items():
        for target in outcomes:
            data = Study(table, target=target, treatment_col="segment", treated=arm, control="No E-Mail").data
            assert set(table) - set(data.table.features) == {"segment", *outcomes}
            assert data.table.copies is None
            assert len(np.unique(data.table.units)) == len(data.outcome)
            if target == "visit":
                rates = pd.Series(data.outcome).groupby(data.treated).mean()
                assert list(rates) == pytest.approx([0.106167, rate], abs=1e-6)


def test_a_treated_share_that_drifts_is_found_even_when_time_is_no_feature(customers):
    timed = customers.assign(day=np.arange(2000) // 10)
    waves = np.random.default_rng(1).random(2000) < np.where(timed["day"] // 40 % 2, 0.8, 0.4)
    assert Study(timed.assign(offer=waves), time_col="day", drop="day").checks() == {("share_drifts", "day")}
    assert Study(timed, time_col="day", drop="day").checks() == set()
