from functools import partial

import numpy as np
import pytest
from forecasting import Case, long, seasonal
from numpy.testing import assert_allclose
from utilsforecast import losses

from harness.tasks.forecast import stored
from harness.tasks.forecast.task import TASK


def test_metrics_equal_utilsforecasts():
    table = long(seasonal(6))
    table.loc[[57, 118], "y"] = 0, -4
    case = Case(table, horizon=6, splits=1)
    held_out = table["ds"] >= "2024-07-01"
    names = ["drift", "naive2", "seasonal_naive"]
    test = table[held_out].assign(**{name: case.forecast(name).ravel() for name in names})

    def by_series(loss, frame=test):
        return loss(frame, names)[names]

    scaled = {"seasonality": 12, "train_df": table[~held_out]}
    mase, smape = by_series(partial(losses.mase, **scaled)).mean(), 200 * by_series(losses.smape).mean()
    expected = {
        "mase": mase,
        "rmsse": by_series(partial(losses.rmsse, **scaled)).mean(),
        "smape": smape,
        "mape": 100 * by_series(losses.mape).mean(),
        "owa": (mase / mase["naive2"] + smape / smape["naive2"]) / 2,
    }
    for name in ("mae", "mse", "rmse", "wape"):
        expected[name] = by_series(getattr(losses, name), test.assign(unique_id="all")).mean()
    ours, mae = case.scores("drift"), by_series(losses.mae)
    assert {name: ours[name] for name in expected} == pytest.approx({n: v["drift"] for n, v in expected.items()})
    assert ours["won_seasonal_naive"] == pytest.approx((mae["drift"] < mae["seasonal_naive"]).mean())
    assert ours["bias"] == pytest.approx((test["drift"] - test["y"]).sum() / test["y"].abs().sum())
    assert case.scores("naive")["won_naive"] == 0.5


def test_a_weight_counts_a_series_that_many_times():
    series, counts = seasonal(4), [2, 0, 1, 3]
    copies = {f"{name}{copy}": series[name] for name, n in zip(series, counts, strict=True) for copy in range(n)}
    case = Case(long(series), horizon=6, splits=1)
    truth = case.truth()
    scorable = TASK.scorable(truth, case.prediction("drift").columns)
    plain, repeated = case.scores("drift"), Case(long(copies), horizon=6, splits=1).scores("drift")
    for metric in TASK.metrics(case.options, truth):
        for weights, expected in ((counts, repeated), ([1, 1, 1, 1], plain)):
            assert_allclose(metric.compute(truth, scorable, np.array([weights], float)), expected[metric.info.name])


def test_a_constant_series_is_left_out_of_scaled_errors():
    series, flat = seasonal(3), {"flat": np.append(np.full(54, 5.0), np.full(6, 9.0))}
    without, with_flat = (Case(long(own), horizon=6, splits=1).scores("mean") for own in (series, series | flat))
    assert [with_flat["mase"], with_flat["rmsse"]] == pytest.approx([without["mase"], without["rmsse"]])
    assert with_flat["mae"] == pytest.approx((3 * without["mae"] + 4) / 4)
    alone = Case(long(flat), horizon=6, splits=1).scores("mean")
    assert np.isnan(alone["mase"]) and next(iter(alone)) == "mae"


def test_condensed_forecasts_score_the_same(monkeypatch):
    case = Case(long(seasonal(5)).drop([57, 100]), horizon=6)
    whole = case.scores("theta")
    monkeypatch.setattr(stored, "_MOST_VALUES_KEPT", 0)
    assert "actual" not in case.truth().columns
    assert case.scores("theta") == pytest.approx(whole)


def test_the_dropped_batch_is_a_second_metric():
    values = np.arange(40.0) ** 2
    scores = Case(long({"a": values}), horizon=1, borders=(20, 30, 40), batch=4).scores("naive")
    assert scores["mae"] == pytest.approx(np.diff(values)[29:].mean())
    assert scores["mae_full_batches"] == pytest.approx(np.diff(values)[29:37].mean())


@pytest.mark.parametrize("horizon", [1, 6])
def test_on_intermittent_demand_the_primary_metric_prefers_the_true_mean_to_zero(horizon):
    demand = np.random.default_rng(0).poisson(0.15, (400, 48))
    case = Case(long(dict(enumerate(demand))).assign(plan=0.15), horizon=horizon, season=1, forecast_col="plan")
    true, zero = case.scores("plan"), case.scores("zero")
    assert next(iter(true)) == "pooled_rmsse"
    assert true["pooled_rmsse"] < zero["pooled_rmsse"] and true["rmsse"] > zero["rmsse"]
    scale = (np.diff(demand[:, :-horizon]) ** 2).mean(axis=1)
    errors = ((demand[:, -horizon:] - 0.15) ** 2).mean(axis=1)
    assert true["pooled_rmsse"] == pytest.approx(np.sqrt(np.mean(errors[scale > 0] / scale[scale > 0])))
