"""Users' methods: a statsforecast model, or a function from a history and a horizon to a forecast."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.contract.data import Floats, Prediction
from harness.contract.errors import Skip, UsageError
from harness.contract.estimators import accepts, built, parameters
from harness.tasks.forecast.fold import Fold


def predict(method: Any, fold: Fold) -> Prediction:
    """Each call gets a copy of one history, and the calls for a series come in order of time."""
    run, horizon = _forecaster(built(method)), fold.horizon
    forecast = np.empty((len(fold.arrays), horizon))

    def about(row: int) -> str:
        return f"the series {fold.names[row]!r}, which has {len(fold.arrays[row]):,} periods of history"

    for row, (history, season) in enumerate(zip(fold.arrays, fold.histories.seasons.tolist(), strict=True)):
        try:
            values = np.asarray(run(history.copy(), horizon, season), dtype=np.float64)
        except Skip:
            raise
        except Exception as error:
            error.add_note(f"Raised for {about(row)}.")
            raise
        if values.size != horizon:
            raise UsageError(f"It returned {values.size} values for a horizon of {horizon}, on {about(row)}.")
        forecast[row] = values.ravel()
    if len(failed := np.flatnonzero(~np.isfinite(forecast).all(axis=1))):
        raise UsageError(
            f"It gave missing or infinite values for {len(failed):,} of {len(forecast):,} forecasts, first for "
            f"{about(int(failed[0]))}. --min-history leaves short series out for every method."
        )
    return Prediction({"forecast": forecast})


def _forecaster(method: Any) -> Callable[[Floats, int, int], Any]:
    if hasattr(method, "forecast") and hasattr(method, "cross_validation"):
        raise UsageError("Pass each model on its own, such as AutoETS(season_length=12), not their StatsForecast.")
    function = getattr(method, "forecast", method)
    wants_season = "season" in parameters(function)
    if not accepts(function, "history", "horizon", **({"season": 1} if wants_season else {})):
        raise Skip("not a forecaster: pass a statsforecast model, or a function of (history, horizon)")

    def run(history: Floats, horizon: int, season: int) -> Any:
        result = function(history, horizon, season=season) if wants_season else function(history, horizon)
        return result["mean"] if isinstance(result, dict) else result

    return run
