"""Fitting a user's scikit-learn estimator as it is."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from harness.contract.errors import Skip
from harness.contract.estimators import accepts, built, kind_of
from harness.tasks.supervised.fold import SupervisedFold

_OTHER_TASKS = ("forecast", "predict_survival_function", "predict_partial_hazard", "recommend")


def fitted(method: Any, fold: SupervisedFold, target: NDArray[Any], name: str, kind: str) -> Any:
    """`kind` is `classifier` or `regressor`. The estimator gets its own copy of the user's columns."""
    model = built(method)
    if (own := kind_of(model)) not in (None, kind):
        raise Skip(f"it is a {str(own).replace('_', ' ')}, and this dataset needs a {kind}")
    if not _takes_rows_and_target(model) or (own is None and any(hasattr(model, other) for other in _OTHER_TASKS)):
        raise Skip(f"it is not a {kind} with fit(X, y) and predict(X)")
    train = fold.fitting(fold.features.raw.train).copy()
    model.fit(train, pd.Series(target, index=train.index, name=name, copy=True))
    return model


def _takes_rows_and_target(model: Any) -> bool:
    predicts = hasattr(model, "predict") or hasattr(model, "predict_proba")
    return predicts and accepts(getattr(model, "fit", None), "X", "y")
