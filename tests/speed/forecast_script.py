"""What a competent user would write: statsforecast's cross-validation, scored by utilsforecast."""

import json
import sys
from functools import partial

import pandas as pd
from statsforecast import StatsForecast, models
from utilsforecast import losses
from utilsforecast.evaluation import evaluate


def cross_validate(table, names, season, horizon, windows, jobs, freq):
    """The mean MASE of each model. It also works out the other metrics that both tools have."""
    known = {
        "naive": models.Naive,
        "seasonal_naive": partial(models.SeasonalNaive, season),
        "mean": models.HistoricAverage,
        "moving_average": partial(models.WindowAverage, season),
        "drift": models.RandomWalkWithDrift,
        "ses": models.SimpleExponentialSmoothingOptimized,
        "theta": partial(models.Theta, season),
    }
    driver = StatsForecast([known[name](alias=name) for name in names], freq=freq, n_jobs=jobs)
    forecasts = driver.cross_validation(df=table, h=horizon, step_size=horizon, n_windows=windows)
    scaled = [partial(loss, seasonality=season) for loss in (losses.mase, losses.rmsse)]
    metrics = [*scaled, losses.smape, losses.mape, losses.mae, losses.mse, losses.rmse, losses.wape]
    scores = evaluate(forecasts, metrics, train_df=table)
    return scores[scores["metric"] == "mase"][names].mean().to_dict()


if __name__ == "__main__":
    path, names, jobs = sys.argv[1:]
    print(json.dumps(cross_validate(pd.read_parquet(path), names.split(","), 12, 6, 1, int(jobs), "MS")))
