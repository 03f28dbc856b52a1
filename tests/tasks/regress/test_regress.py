import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

import harness
from harness.contract.data import Source, Truth
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.tasks.regress.metrics import METRICS
from harness.tasks.regress.options import Options
from harness.tasks.regress.task import TASK


@pytest.fixture
def houses():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"area": rng.uniform(30, 200, 300), "age": rng.uniform(0, 80, 300)})
    return frame.assign(price=3 * frame["area"] - frame["age"] + rng.normal(0, 5, 300))


def first_split(frame, **options):
    options = Options(**{"target": "price", "splits": 1, **options})
    data = TASK.prepare(Source(frame), options)
    split = TASK.protocol(data, options).splits[0]
    fold, rungs = TASK.fold(data, split), {rung.name: rung for rung in TASK.ladder(data, options).rungs}
    return fold, frame.iloc[data.table.rows[split.test]], lambda name: rungs[name].predict(fold, Context(0, 1))


@pytest.mark.parametrize("offset", [0, 1e9])
def test_every_metric_agrees_with_scikit_learn_under_weights(offset):
    rng = np.random.default_rng(0)
    target = rng.normal(offset, 1, 200)
    estimate, weights = target + rng.normal(0, 0.5, 200), np.vstack([np.ones(200), rng.poisson(1, (3, 200))])
    truth = Truth({"target": target}, np.arange(200))
    expected = {
        "rmse": lambda w: reference.root_mean_squared_error(target, estimate, sample_weight=w),
        "mae": lambda w: reference.mean_absolute_error(target, estimate, sample_weight=w),
        "r2": lambda w: reference.r2_score(target, estimate, sample_weight=w),
        "wape": lambda w: expected["mae"](w) / reference.mean_absolute_error(target, 0 * target, sample_weight=w),
    }
    for metric in METRICS:
        found = metric.compute(truth, TASK.scorable(truth, {"prediction": estimate}), weights)
        np.testing.assert_allclose(found, list(map(expected[metric.info.name], weights)))


def test_the_mean_on_diabetes(cli):
    done = cli("compare", "diabetes", "--test-frac", 0.25, "--seed", 42, "--json", "--no-report")
    scores = pd.DataFrame(done.json["scores"]).set_index(["method", "metric"])["value"]
    assert list(scores.index.unique("method")) == ["mean", "median", "random", "one_feature", "linear", "boosted"]
    assert round(scores["mean", "r2"], 3) == -0.014
    run = harness.load(done.json["run"])
    assert set(run.predictions(method="mean")["prediction"].round(1)) == {154.3}
    assert {chart.name for chart in run.results.charts["diabetes"]} == {"fit", "errors"}


def test_ridge_takes_the_log_only_where_that_fits_better(houses):
    assert not first_split(houses.assign(price=houses["price"] + 100))[2]("linear").details["log_target"]
    _, test, run = first_split(houses.assign(price=np.exp(houses["price"] / 100)))
    assert run("linear").details["log_target"]
    assert reference.r2_score(test["price"], run("linear").columns["prediction"]) > 0.98


def test_a_formula_is_the_estimate_and_a_condition_gives_two_means(houses):
    _, test, run = first_split(houses, rule="area * 3 - 40")
    np.testing.assert_allclose(run("rule").columns["prediction"], test["area"] * 3 - 40)
    stepped = houses.assign(area=houses["area"].round(-1), price=np.where(houses["area"].round(-1) > 150, 10.0, 50.0))
    _, test, run = first_split(stepped, rule="area > ?")
    assert run("rule").details["summary"] == "10 if area > 150, else 50"


def test_an_existing_estimate_is_no_feature_and_its_gaps_are_counted(houses):
    fold, test, run = first_split(houses.assign(quote=houses["area"].where(houses["age"] > 10)), score_col="quote")
    assert list(fold.features.raw.train) == ["area", "age"]
    np.testing.assert_allclose(run("rule").columns["prediction"], test["quote"].fillna(fold.target.mean()))
    assert f"{test['quote'].isna().sum()} test rows have no value" in run("rule").details["summary"]


def test_the_last_value_comes_from_training_and_from_the_rows_own_group():
    frame = pd.DataFrame({"day": np.repeat(np.arange(50), 2), "shop": ["a", "b"] * 50})
    frame = frame.assign(price=frame["day"] + 1000.0 * (frame["shop"] == "b")).sample(frac=1, random_state=0)
    _, test, run = first_split(frame, time_col="day", test_from="40", splits=None)
    assert set(run("last_value").columns["prediction"]) == {539}
    _, test, run = first_split(frame, time_col="day", group_col="shop", test_from="40", splits=None)
    np.testing.assert_array_equal(run("last_value").columns["prediction"], np.where(test["shop"] == "a", 39, 1039))


def test_a_regressor_runs_unchanged_and_a_classifier_is_skipped(houses):
    fold, test, _ = first_split(houses)
    train = houses.drop(test.index)
    expected = LinearRegression().fit(train[["area", "age"]], train["price"]).predict(test[["area", "age"]])
    np.testing.assert_allclose(TASK.predict(LinearRegression, fold, Context(0, 1)).columns["prediction"], expected)
    with pytest.raises(Skip, match="needs a regressor"):
        TASK.predict(LogisticRegression(), fold, Context(0, 1))


def test_out_of_fold_predictions_need_no_split_column(houses):
    made = {"mine": pd.DataFrame({"row": range(300), "guess": houses["price"] + 2})}
    run = harness.compare(houses, "price", splits=5, baselines=["mean"], predictions=made)
    assert run.scores.query("method == 'mine' and metric == 'mae'")["value"].tolist() == pytest.approx([2] * 5)
    with pytest.raises(UsageError, match="no `split` column"):
        harness.compare(houses, "price", splits=10, predictions=made)


@pytest.mark.parametrize(("value", "message"), [("ask", "holds 'ask'"), (np.inf, "infinite")])
def test_a_target_that_is_no_number_is_refused(houses, value, message):
    with pytest.raises(UsageError, match=message):
        TASK.prepare(Source(houses.assign(price=[value, *houses["price"][1:]])), Options(target="price"))


def test_rows_that_share_a_day_give_the_interval_of_their_daily_means():
    rng, day = np.random.default_rng(0), np.arange(200).repeat(30)
    shock = rng.normal(0, 10, 200)[day]
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day + rng.random(len(day)), "D")
    frame = pd.DataFrame({"when": when, "x": rng.normal(size=len(day)), "y": shock + rng.normal(size=len(day))})
    methods = {"mine": DummyRegressor(strategy="constant", constant=3.0)}
    run = harness.compare(frame, "y", time_col="when", baselines=["mean"], methods=methods, metric="mae", jobs=1)
    train, test = frame["y"][day < 160], frame["y"][day >= 160]
    gains = ((test - train.mean()).abs() - (test - 3).abs()).groupby(day[day >= 160]).mean()
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    lift = run.lifts.query("method == 'mine' and metric == 'mae'").iloc[0]
    assert lift["high"] - lift["low"] == pytest.approx(expected.high - expected.low, rel=0.15)
