"""Users' methods: lifelines fitters, estimators in scikit-survival's interface, and functions that give a risk."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Floats, Prediction
from harness.contract.errors import Skip, UsageError
from harness.contract.estimators import comes_from, final_step, kind_of, parameters, parts_of
from harness.tasks.scorers.methods import checked_scores, is_score_function
from harness.tasks.scorers.plain import columns_for, plain_numbers
from harness.tasks.survival.curves import GRID_POINTS, Lifetimes, Steps
from harness.tasks.survival.data import Fold

_DURATION, _EVENT = "__duration__", "__event__"
# Libraries predict at every training time, so test rows go through them in batches.
_MOST_CURVE_POINTS = 2**22


def predict(model: Any, fold: Fold) -> Prediction:
    if is_score_function(model):
        return fold.ranked(checked_scores(model(fold.features.raw.test.copy()), fold.rows))
    takes = parameters(getattr(model, "fit", None))
    if "duration_col" in takes:
        return _lifelines_regression(model, fold)
    if "durations" in takes and hasattr(model, "survival_function_at_times"):
        model.fit(fold.train.time.copy(), fold.train.event.copy())
        curve = model.survival_function_at_times(fold.times).to_numpy()
        return _with_curves(fold, np.zeros(fold.rows), np.tile(curve, (fold.rows, 1)))
    if takes and hasattr(model, "predict") and not _is_for_another_task(model):
        return _estimator(model, fold)
    raise Skip("not a survival method: a lifelines fitter, a scikit-survival estimator, or a function of the rows")


def _is_for_another_task(model: Any) -> bool:
    if any(comes_from(part, "sksurv") and hasattr(part, "predict") for part in parts_of(model)):
        return False
    if hasattr(model, "predict_survival_function"):
        return False
    needs = [len(parameters(step, required=True)) for step in (model.fit, model.predict)]
    return kind_of(model) is not None or needs != [2, 1]


def fit_lifelines(model: Any, columns: pd.DataFrame, train: Lifetimes) -> None:
    model.fit(columns.assign(**{_DURATION: train.time, _EVENT: train.event}), _DURATION, _EVENT)


def _lifelines_regression(model: Any, fold: Fold) -> Prediction:
    strata = getattr(model, "strata", None) or []
    columns = plain_numbers(fold.features, [strata] if isinstance(strata, str) else strata)
    proportional = hasattr(type(model), "predict_log_partial_hazard") or hasattr(model, "baseline_estimation_method")
    stepped = getattr(model, "baseline_estimation_method", None) == "breslow"
    train, times = fold.train, np.unique(fold.times)
    if stepped:
        # lifelines draws a line between training times; at those times themselves it agrees with the steps.
        known = np.unique(train.time)
        times = np.unique(known[np.maximum(np.searchsorted(known, times, side="right") - 1, 0)])
    elif not train.time.all():
        # Parametric fitters refuse a duration of 0.
        shortest = train.time[train.time > 0].min() / 2
        train, times = Lifetimes(np.maximum(train.time, shortest), train.event), np.unique(times.clip(shortest))
    fit_lifelines(model, columns.train, train)

    def curves(rows: pd.DataFrame) -> Floats:
        # Stratified models return the rows in another order, and Aalen's model ignores `times`.
        found = model.predict_survival_function(rows, times=times)[rows.index]
        return Steps(found.index.to_numpy(float), found.to_numpy(float).T).at(fold.times).clip(0, 1)

    survival = _in_batches(curves, columns.test.reset_index(drop=True), fold)
    if proportional and not strata:
        return _with_curves(fold, model.predict_log_partial_hazard(columns.test), survival)
    # The median is infinite for many rows; the expected lifetime within the grid never is.
    return _with_curves(fold, -np.trapezoid(survival[:, :GRID_POINTS], fold.times[:GRID_POINTS]), survival)


def _estimator(model: Any, fold: Fold) -> Prediction:
    columns = columns_for(model, "sksurv", fold.features)
    outcome = np.empty(len(fold.train.time), dtype=[("event", bool), ("time", float)])
    outcome["event"], outcome["time"] = fold.train.event, fold.train.time
    model.fit(columns.train, outcome)
    final = getattr(model, "best_estimator_", model)
    # Some of scikit-survival's estimators predict a time, not a risk, and say so here.
    sign = 1 if getattr(final, "_predict_risk_score", True) else -1
    risk = sign * checked_scores(final.predict(columns.test), fold.rows)
    if not _has_curves(final):
        return fold.ranked(risk)

    def curves(rows: pd.DataFrame) -> Floats:
        return np.stack([_read(function, fold.times) for function in final.predict_survival_function(rows)])

    return _with_curves(fold, risk, _in_batches(curves, columns.test, fold))


def _has_curves(model: Any) -> bool:
    """scikit-survival has the method even under the settings with which it raises."""
    last = final_step(model)
    if comes_from(last, "sksurv") and (
        getattr(last, "loss", "coxph") != "coxph" or not getattr(last, "fit_baseline_model", True)
    ):
        return False
    return hasattr(model, "predict_survival_function")


def _read(function: Any, times: Floats) -> Floats:
    """scikit-survival's step function repeats its first value before its first time, and raises after its last."""
    if not comes_from(function, "sksurv"):
        return np.asarray(function(times), dtype=float)
    return np.asarray(np.where(times < function.x[0], 1.0, function(times.clip(function.x[0], function.x[-1]))))


def _in_batches(curves: Callable[[pd.DataFrame], Floats], test: pd.DataFrame, fold: Fold) -> Floats:
    size = max(1, _MOST_CURVE_POINTS // len(np.unique(fold.train.time)))
    return np.vstack([curves(test.iloc[first : first + size]) for first in range(0, len(test), size)])


def _with_curves(fold: Fold, risk: Any, survival: Floats) -> Prediction:
    if survival.shape != (fold.rows, len(fold.times)) or not ((survival >= 0) & (survival <= 1 + 1e-9)).all():
        raise UsageError("The method's survival functions must give one probability from 0 to 1 for each time.")
    return Prediction({"risk": checked_scores(risk, fold.rows), "survival": survival})
