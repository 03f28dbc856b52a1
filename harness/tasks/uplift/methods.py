"""Users' methods: estimators in scikit-uplift's interface, and functions that give a score."""

import warnings
from typing import Any

import pandas as pd

from harness.contract.data import Prediction
from harness.contract.errors import Skip
from harness.contract.estimators import comes_from, final_step, parameters
from harness.tasks.scorers.methods import checked_scores, is_score_function
from harness.tasks.scorers.plain import columns_for
from harness.tasks.uplift.data import Fold

_UNEQUAL_FROM = 0.05


def predict(model: Any, fold: Fold) -> Prediction:
    if is_score_function(model):
        return fold.ranked(checked_scores(model(fold.features.raw.test.copy()), fold.rows))
    if not (hasattr(model, "fit") and hasattr(model, "predict") and (routed := _treatment_keyword(model))):
        raise Skip("not an uplift method: one with fit(X, y, treatment) and predict(X), or a function of the rows")
    columns = columns_for(model, "sklift", fold.features)
    labels, treated = (pd.Series(each, index=columns.train.index) for each in (fold.labels, 1 * fold.treated))
    # The outcome goes by its name where there is one, since some libraries take the arm before it.
    if "y" in parameters(model.fit, required=True):
        model.fit(columns.train, y=labels, **{routed: treated})
    else:
        model.fit(columns.train, labels, **{routed: treated})
    scores = checked_scores(model.predict(columns.test), fold.rows)
    _warn_of_traps(final_step(model), fold, constant=scores.min() == scores.max())
    return fold.ranked(scores)


def _treatment_keyword(model: Any) -> str | None:
    """How `fit` takes the arm. A pipeline passes it on to its last step."""
    if hasattr(model, "steps"):
        name, last = model.steps[-1]
        inner = _treatment_keyword(last)
        return inner and f"{name}__{inner}"
    if "treatment" in parameters(model.fit):
        return "treatment"
    required = parameters(model.fit, required=True)
    return required[2] if len(required) == 3 else None


def _warn_of_traps(model: Any, fold: Fold, constant: bool) -> None:
    """The model is scored as it is; these say why it may score badly."""
    kind, share = type(model).__name__ * comes_from(model, "sklift"), fold.treated.mean()
    if kind == "ClassTransformation" and abs(share - 0.5) > _UNEQUAL_FROM:
        advice = "Use ClassTransformationReg with propensity_val."
        warnings.warn(f"ClassTransformation assumes equal arms, but {share:.0%} are treated. {advice}", stacklevel=1)
    if kind == "SoloModel" and constant:
        warnings.warn("Every uplift is the same. Does the pipeline drop the column 'treatment'?", stacklevel=1)
