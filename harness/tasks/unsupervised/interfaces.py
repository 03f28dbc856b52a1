"""Which methods can be fitted without labels."""

from typing import Any

from harness.contract.errors import Skip
from harness.contract.estimators import accepts, final_step, kind_of, parameters

_HORIZONS = {"h", "horizon", "steps", "fh", "n_periods"}


def require_unsupervised(model: Any, kinds: tuple[str, ...], outputs: tuple[str, ...], wanted: str) -> None:
    """Skip, unless the model is of one of these `kinds` or of none, fits on rows alone, and has one of `outputs`."""
    last, kind = final_step(model), kind_of(model)
    if kind is not None and kind not in kinds:
        raise Skip(f"it is a {kind.replace('_', ' ')}, not {wanted}")
    forecasts = hasattr(last, "forecast") or _HORIZONS.intersection(parameters(getattr(last, "predict", None)))
    if forecasts or not any(hasattr(last, name) for name in outputs):
        raise Skip(f"it is not {wanted}, which has one of {', '.join(outputs)}")
    if not accepts(getattr(last, "fit", None) or getattr(last, "fit_predict", None), "rows"):
        raise Skip(f"it cannot be fitted on rows alone, and {wanted} gets no labels")
