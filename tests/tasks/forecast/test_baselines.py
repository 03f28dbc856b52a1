import numpy as np
import pandas as pd
import pytest
from forecasting import Case, long, seasonal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from statsforecast import StatsForecast, models
from statsmodels.tsa.seasonal import seasonal_decompose

from harness.contract.errors import Skip

LIBRARY = {
    "zero": models.ZeroModel(),
    "naive": models.Naive(),
    "seasonal_naive": models.SeasonalNaive(12),
    "mean": models.HistoricAverage(),
    "moving_average": models.WindowAverage(12),
    "drift": models.RandomWalkWithDrift(),
    "ses": models.SimpleExponentialSmoothingOptimized(),
    "theta": models.Theta(12),
    "croston": models.CrostonClassic(),
    "sba": models.CrostonSBA(),
}


def test_rolling_forecasts_equal_statsforecasts_cross_validation():
    series = seasonal(8)
    table = long(series | {"t_crosses_zero": series["s00"] - 50, "u_shorter": series["s01"][:41]})
    theirs = StatsForecast(list(LIBRARY.values()), freq="MS").cross_validation(df=table, h=6, step_size=6, n_windows=2)
    case = Case(table, horizon=6, splits=2)
    for name, model in LIBRARY.items():
        ours = np.stack([case.forecast(name, split) for split in (0, 1)], axis=1)
        assert_allclose(ours.ravel(), theirs[model.alias], rtol=1e-6, err_msg=name)


def test_theta_reads_the_end_of_a_long_history_and_says_so():
    values = seasonal(1, 1203)["s00"]
    prediction = Case(long({"a": values}, "D"), horizon=3, season=1).prediction("theta")
    assert_allclose(prediction.columns["forecast"][0], models.Theta().forecast(values[200:1200], 3)["mean"])
    assert "last 1000 periods" in prediction.details["summary"]


@pytest.mark.parametrize("season", [7, 12])
def test_naive2_follows_the_classical_decomposition(season):
    time = np.arange(75)
    values = (100 + time) * (1 + 0.5 * np.sin(2 * np.pi * time / season))
    factors = seasonal_decompose(values[:70], "multiplicative", period=season).seasonal
    expected = values[69] / factors[69] * factors[70 - season : 75 - season]
    assert_allclose(Case(long({"a": values}), horizon=5, season=season).forecast("naive2")[0], expected)


def test_changing_the_future_changes_no_forecast():
    series = seasonal(4, 48)
    changed = {name: np.append(values[:-12], np.zeros(12)) for name, values in series.items()}
    before, after = (Case(long(own), horizon=6, splits=2, m4_definitions=True) for own in (series, changed))
    assert before.defaults == after.defaults
    for rung in before.ladder.rungs:
        assert_array_equal(before.forecast(rung.name, 0), after.forecast(rung.name, 0), err_msg=rung.name)


def test_a_shared_map_learns_nothing_from_later_dates_of_other_series():
    series = seasonal(4, 80)
    series["s00"] = series["s00"][:60]
    changed = series | {"s01": np.append(series["s01"][:54], series["s01"][54:] * 2)}
    before, after = (Case(long(own), horizon=6, splits=1, lookback=12) for own in (series, changed))
    assert_array_equal(before.forecast("nlinear")[0], after.forecast("nlinear")[0])


def test_a_history_shorter_than_the_season_takes_a_counted_naive_forecast():
    case = Case(long({"long": np.arange(30), "short": [3, 5, 4, 9, 9]}), horizon=2, splits=1)
    for name in ("seasonal_naive", "moving_average", "theta", "auto_ets"):
        prediction = case.prediction(name)
        assert_array_equal(prediction.columns["forecast"][1], [4, 4])
        assert prediction.details["fallbacks"] == 1
        assert prediction.details["summary"].startswith("1 of 2 histories")


@pytest.mark.parametrize("values", [np.zeros(40), np.full(40, 7.0), np.arange(40.0), -np.arange(40.0) * 1e12])
def test_every_rung_forecasts_a_degenerate_series(values):
    case = Case(long({"a": values}), horizon=2, splits=1, m4_definitions=True)
    for rung in case.ladder.rungs:
        assert np.isfinite(case.forecast(rung.name)).all(), rung.name


def test_croston_on_no_demand_and_on_one_demand():
    case = Case(long({"none": [0, 0, 0, 0, 1], "one": [0, 0, 2, 0, 1]}), horizon=1, splits=1)
    assert_allclose(case.forecast("croston"), [[0], [2 / 3]])
    assert_allclose(case.forecast("sba"), [[0], [0.95 * 2 / 3]])
    assert_allclose(case.forecast("size_times_rate"), [[0], [2 * 1 / 4]])


def test_the_ladder_suits_the_data():
    sparse = long(dict(enumerate(np.random.default_rng(0).poisson(0.4, (12, 40)))))
    case = Case(sparse, horizon=4)
    assert (case.ladder.floor, case.ladder.simple) == ("zero", "croston")
    assert next(iter(case.scores("zero"))) == "pooled_rmsse"
    assert "reward the median" in case.checks["intermittent"]
    assert Case(sparse, horizon=4, demand="smooth").ladder.floor == "naive"

    case = Case(long(seasonal(30)), horizon=4)
    assert (case.ladder.floor, case.ladder.simple) == ("naive", "seasonal_naive")
    assert "nlinear" in case.defaults and not {"auto_ets", "croston"} & set(case.defaults)
    small = Case(long(seasonal(1)), horizon=4, ets=True).defaults
    assert "auto_ets" in small and "nlinear" not in small


@pytest.mark.parametrize("kind", ["linear", "nlinear", "dlinear"])
def test_linear_maps_equal_ridge_regression_with_the_best_penalty_on_validation(kind):
    lookback, horizon = 30, 5
    series = seasonal(3, 200)
    case = Case(long(series), horizon=horizon, lookback=lookback, borders=(120, 160, 200), standardise=True)
    values = np.array([(own - own[:120].mean()) / own[:120].std() for own in series.values()])
    windows = sliding_window_view(values, lookback + horizon, axis=1)

    def part(first, last):
        chosen = windows[:, max(first - lookback, 0) : last - lookback - horizon + 1]
        x, y = np.split(chosen.transpose(1, 0, 2).reshape(-1, lookback + horizon), [lookback], axis=1)
        anchor = x[:, -1:] * (kind == "nlinear")
        trend = pd.DataFrame(np.pad(x, ((0, 0), (12, 12)), "edge").T).rolling(25).mean().to_numpy()[24:].T
        features = [trend, x - trend] if kind == "dlinear" else [x - anchor]
        return np.column_stack([*features, np.ones(len(x))]), y - anchor, anchor

    (x, y, _), (check_x, check_y, _), (test_x, _, anchor) = part(0, 120), part(120, 160), part(160, 200)
    fits = [Ridge(penalty * len(x), fit_intercept=False).fit(x, y) for penalty in np.logspace(-6, 1, 15)]
    best = min(fits, key=lambda fit: ((fit.predict(check_x) - check_y) ** 2).sum())
    assert_allclose(case.forecast(kind), best.predict(test_x) + anchor, atol=1e-7)


def test_a_linear_map_is_skipped_without_training_windows():
    with pytest.raises(Skip, match="too little history"):
        Case(long(seasonal(2, 30)), horizon=6, lookback=40).forecast("linear")
