import numpy as np
import pytest
from forecasting import Case, long, seasonal
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from statsforecast import StatsForecast, models

from harness.contract.errors import Skip, UsageError

TABLE = long(seasonal(3))
CASE = Case(TABLE, horizon=6, splits=2)


@pytest.mark.parametrize(
    "method",
    [
        models.SeasonalNaive(12),
        lambda: models.SeasonalNaive(12),
        lambda history, horizon: list(history[-12:][:horizon]),
        lambda history, horizon, season: history[-season:][:horizon],
    ],
)
def test_models_factories_and_functions_are_methods(method):
    assert_array_equal(CASE.forecast(method), CASE.forecast("seasonal_naive"))


def test_a_method_gets_a_copy_and_meets_sliding_origins_in_order():
    seen = []

    def vandal(history, horizon):
        assert history.base is None
        seen.append(history[-1])
        history[:] = -1
        return np.zeros(horizon)

    Case(long({"a": np.arange(30)}), horizon=3, borders=(10, 20, 30)).forecast(vandal)
    assert seen == list(range(19, 27))


@pytest.mark.parametrize(
    ("method", "error", "message"),
    [
        (Ridge(), Skip, "not a forecaster"),
        (lambda frame: frame, Skip, "not a forecaster"),
        (StatsForecast([models.Naive()], freq="MS"), UsageError, "each model on its own"),
        (lambda history, horizon: history[-1], UsageError, "1 values for a horizon of 6, on the series 's00'"),
        (models.WindowAverage(100), UsageError, "3 of 3 forecasts"),
        (lambda history, horizon: 1 / 0, ZeroDivisionError, "Raised for the series 's00'"),
    ],
)
def test_a_method_that_does_not_fit_is_never_patched_up(method, error, message):
    with pytest.raises(error, match=message):
        CASE.forecast(method)


def test_a_planners_column_is_todays_process():
    table = TABLE.assign(plan=TABLE["y"] + 2, theta=0.0)
    table.loc[59, "plan"] = np.nan
    case = Case(table, horizon=6, splits=2, forecast_col=["plan", "theta"])
    assert case.ladder.process == "plan" and case.defaults[-1] == "theta_column"
    assert case.scores("plan", 0)["mae"] == pytest.approx(2)
    assert "lacks 1 of 36" in case.checks["missing_forecasts"]
    assert case.forecast("plan")[0, -1] == table["y"][53]


def test_forecasts_made_elsewhere_are_matched_by_series_and_time():
    made = StatsForecast([models.Naive()], freq="MS").cross_validation(df=TABLE, h=6, step_size=6, n_windows=2)
    made.sample(frac=1, random_state=0).to_csv("made.csv", index=False)
    case = Case(TABLE, horizon=6, splits=2, predictions={"mine": "made.csv"})
    assert case.scores("mine", 0) == pytest.approx(case.scores("naive", 0))
    for frame, message in [
        (made.iloc[1:], "lack 1 of the 36"),
        (made.iloc[[0, *range(36)]], "repeat 1 periods"),
        (made.drop(columns="ds"), "need the columns unique_id, ds"),
        (made.drop(columns="Naive"), "one of forecasts"),
    ]:
        with pytest.raises(UsageError, match=message):
            Case(TABLE, horizon=6, splits=2, predictions={"mine": frame})


def test_a_column_that_is_mostly_blank_is_not_scored_as_naive_under_its_name():
    table = TABLE.assign(plan=TABLE["y"].where(TABLE["ds"] >= TABLE["ds"].unique()[-6]))
    with pytest.raises(UsageError, match=r"lacks 18 of 36 scored periods.*--splits"):
        Case(table, horizon=6, splits=2, forecast_col="plan")
    assert Case(table, horizon=6, splits=1, forecast_col="plan").scores("plan")["mae"] == 0
