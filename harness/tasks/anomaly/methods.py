"""Users' detectors. scikit-learn scores normal rows higher and PyOD anomalous ones; the labels never settle which."""

from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Floats, Prediction
from harness.contract.errors import Skip
from harness.contract.estimators import (
    built,
    final_step,
    is_function,
    kind_of,
    parameters,
)
from harness.tasks.tabular.features import Parts
from harness.tasks.unsupervised.interfaces import require_unsupervised

_OUTPUTS = ("score_samples", "decision_function", "predict", "fit_predict")
_AS_PYOD = "scored by decision_function, higher being more anomalous as in PyOD"


def detect(method: Any, rows: Parts[pd.DataFrame]) -> Prediction:
    model = built(method)
    if is_function(model):
        if parameters(model)[:2] != ["train", "test"]:
            raise Skip("a function that detects anomalies takes (train, test)")
        return _prediction("score", model(rows.train, rows.test), "")
    require_unsupervised(model, ("outlier_detector", "density_estimator"), _OUTPUTS, "an anomaly detector")
    if not any(hasattr(model, name) for name in _OUTPUTS[:3]):
        return _among_all_rows(model, rows)
    model.fit(rows.train)
    if hasattr(final_step(model), "decision_scores_"):
        return _prediction("score", model.decision_function(rows.test), _AS_PYOD)
    if hasattr(model, "score_samples"):
        return _prediction("score", -np.asarray(model.score_samples(rows.test)), "scored by minus score_samples")
    if not hasattr(model, "decision_function"):
        if hasattr(final_step(model), "labels_") or hasattr(final_step(model), "cluster_centers_"):
            raise Skip("it is a clusterer, not an anomaly detector")
        return _prediction("decision", _alerts(model.predict(rows.test)), "it gives alerts, but no score")
    decision = np.asarray(model.decision_function(rows.test))
    if _lower_is_anomalous(model, rows.train):
        return _prediction("score", -decision, "scored by minus decision_function, as in scikit-learn")
    return _prediction("score", decision, _AS_PYOD)


def _lower_is_anomalous(model: Any, train: pd.DataFrame) -> bool:
    if hasattr(model, "predict"):
        alerts, decision = _alerts(model.predict(train)) == 1, np.ravel(model.decision_function(train))
        if 0 < alerts.sum() < len(alerts):
            return bool(np.median(decision[alerts]) < np.median(decision[~alerts]))
    if kind_of(model) == "outlier_detector" or hasattr(final_step(model), "offset_"):
        return True
    raise ValueError(
        "Its decision_function could run either way. If higher is more anomalous, set `decision_scores_` in fit, "
        "as PyOD does; if lower is, call it `score_samples`, as scikit-learn does."
    )


def _among_all_rows(model: Any, rows: Parts[pd.DataFrame]) -> Prediction:
    """For a detector that can only judge the rows that it is fitted on, such as LocalOutlierFactor by default."""
    alerts = model.fit_predict(pd.concat([rows.train, rows.test]))
    how = "it cannot score new rows, so it is fitted on the training and test rows together, without labels"
    factor = getattr(final_step(model), "negative_outlier_factor_", None)
    name, values = ("decision", _alerts(alerts)) if factor is None else ("score", -factor)
    return _prediction(name, values[len(rows.train) :], how)


def _alerts(predicted: Any) -> Floats:
    """scikit-learn marks an anomaly -1 and the rest 1; PyOD marks it 1 and the rest 0."""
    values = np.ravel(predicted)
    if np.isin(values, (-1, 1)).all() and values.dtype != bool:
        return np.asarray(values == -1, dtype=float)
    if not np.isin(values, (0, 1)).all():
        raise ValueError("Its predict must mark anomalies -1 among 1, or 1 among 0. Give scores by score_samples.")
    return values.astype(float)


def _prediction(name: str, output: Any, summary: str) -> Prediction:
    values = np.asarray(output)
    if values.ndim == 0 or values.size != len(values):
        raise ValueError(f"It must give one number for each row, not an array of shape {values.shape}.")
    name, values = "decision" if values.dtype == bool else name, values.astype(float).ravel()
    if missing := int(np.isnan(values).sum()):
        raise ValueError(f"{missing:,} of its {len(values):,} scores are NaN.")
    return Prediction({name: values}, {"summary": summary} if summary else {})
