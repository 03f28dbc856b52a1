"""Telling what kind of method a user has passed. A suite mixes tasks, so one of another kind is skipped."""

import inspect
from typing import Any

from harness.contract.errors import Skip

_HORIZONS = {"h", "horizon", "steps", "fh", "n_periods"}


def final_step(model: Any) -> Any:
    """A pipeline's last step, which is the one that holds the fitted attributes."""
    while isinstance(getattr(model, "steps", None), list):
        model = model.steps[-1][1]
    return model


def kind_of(model: Any) -> str | None:
    """scikit-learn's word for it: classifier, clusterer, outlier_detector... PyOD's detectors count as the last."""
    from sklearn.base import BaseEstimator

    last = final_step(model)
    if any(base.__module__.startswith("pyod.") for base in type(last).__mro__):
        return "outlier_detector"
    declared = last.__sklearn_tags__().estimator_type if isinstance(last, BaseEstimator) else None
    return declared or getattr(last, "_estimator_type", None)


def parameters(function: Any) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def require_unsupervised(model: Any, kinds: tuple[str, ...], outputs: tuple[str, ...], wanted: str) -> None:
    """Skip, unless the model is of one of these `kinds` or of none, fits on rows alone, and has one of `outputs`."""
    last, kind = final_step(model), kind_of(model)
    if kind is not None and kind not in kinds:
        raise Skip(f"it is a {kind.replace('_', ' ')}, not {wanted}")
    forecasts = hasattr(last, "forecast") or _HORIZONS.intersection(parameters(getattr(last, "predict", None)))
    if forecasts or not any(hasattr(last, name) for name in outputs):
        raise Skip(f"it is not {wanted}, which has one of {', '.join(outputs)}")
    try:
        inspect.signature(last.fit if hasattr(last, "fit") else last.fit_predict).bind("rows")
    except (TypeError, AttributeError):
        raise Skip(f"it cannot be fitted on rows alone, and {wanted} gets no labels") from None
