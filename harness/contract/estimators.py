"""Looking at a user's method, to tell which interface it has. A suite mixes tasks, so one of another is skipped."""

import inspect
from contextlib import suppress
from typing import Any


def built(method: Any) -> Any:
    """A class, or a function that needs no arguments, is a factory and is called. Anything else is the method."""
    return method() if isinstance(method, type) or (is_function(method) and accepts(method)) else method


def is_function(method: Any) -> bool:
    return callable(method) and not hasattr(method, "fit")


def accepts(function: Any, *arguments: object, **keywords: object) -> bool:
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except (TypeError, ValueError):
        return False
    return True


def parameters(function: Any, required: bool = False) -> list[str]:
    """Their names tell one task's functions from another's. Empty for what is not a function."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    needed = [p for p in found if p.default is p.empty and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return [parameter.name for parameter in (needed if required else found)]


def final_step(model: Any) -> Any:
    """A pipeline's last step, which is the one that holds the fitted attributes."""
    while isinstance(getattr(model, "steps", None), list):
        model = model.steps[-1][1]
    return model


def parts_of(model: Any) -> list[Any]:
    """An estimator and everything nested in it."""
    return [model, *(model.get_params(deep=True).values() if hasattr(model, "get_params") else ())]


def comes_from(part: Any, library: str) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(part).__mro__)


def kind_of(model: Any) -> str | None:
    """scikit-learn's word for it: classifier, clusterer, outlier_detector... PyOD's detectors count as the last."""
    last, declared = final_step(model), None
    if comes_from(last, "pyod"):
        return "outlier_detector"
    # An estimator need not inherit from scikit-learn's, and then it has no tags.
    with suppress(AttributeError):
        declared = last.__sklearn_tags__().estimator_type
    return declared or getattr(last, "_estimator_type", None)
