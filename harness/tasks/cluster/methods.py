"""Users' clusterers."""

import copy
from typing import Any

import numpy as np

from harness.contract.data import Ints, Prediction
from harness.contract.errors import Skip
from harness.contract.estimators import (
    built,
    final_step,
    is_function,
    parameters,
)
from harness.tasks.cluster.data import Fold
from harness.tasks.unsupervised.interfaces import require_unsupervised
from harness.tasks.unsupervised.space import as_given

_NOISE = -1


def cluster(method: Any, fold: Fold) -> Prediction:
    model = built(method)
    if is_function(model):
        if parameters(model)[:1] != ["rows"]:
            raise Skip("a function that clusters takes (rows)")
    elif hasattr(final_step(model), "decision_function"):
        raise Skip("it scores rows with a decision_function, so it is not a clusterer")
    else:
        require_unsupervised(model, ("clusterer", "density_estimator"), ("fit_predict", "predict"), "a clusterer")
    everyone = np.arange(len(fold.rows.table.rows))
    frame = as_given(fold.rows.table, everyone, everyone[:0], fold.rows.scaling).train
    noise = []

    def clusterer(rows: Ints, fit: int) -> Any:
        # A factory is called afresh; a model is copied unfitted, so that no refit starts from an earlier one.
        labels = np.asarray(_labels(built(copy.deepcopy(method)), frame.take(rows)))
        noise.append(float(np.mean(labels == _NOISE)))
        return labels

    found = fold.prediction(clusterer)
    summary = f"{found.details['clusters'] - bool(noise[0])} clusters"
    if noise[0]:
        summary += f", and {noise[0]:.1%} of the rows as noise, which is scored as one more"
    return Prediction(found.columns, {**found.details, "summary": summary, "has_noise": bool(noise[0])})


def _labels(model: Any, frame: Any) -> Any:
    if hasattr(model, "fit_predict"):
        return model.fit_predict(frame)
    if not hasattr(model, "fit"):
        return model(frame)
    model.fit(frame)
    return model.predict(frame)
