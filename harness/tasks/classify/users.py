"""Users' classifiers and files of predictions, with their classes aligned by label."""

from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Columns, Floats, Ints, Split
from harness.tasks.classify.data import Fold, Labelled, from_decision, from_probability
from harness.tasks.classify.process import kind_of
from harness.tasks.supervised.estimators import fitted
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.given import finite, output_column

# Files hold rounded probabilities.
_SUM_TOLERANCE = 0.05


def predict(method: Any, fold: Fold) -> Columns:
    target = pd.Series(fold.labels.values).to_numpy()[fold.known.values]
    model, test = fitted(method, fold, target, fold.target_name, "classifier"), fold.features.raw.test
    seen = fold.labels.codes(model.classes_ if hasattr(model, "classes_") else np.unique(target))
    if hasattr(model, "predict_proba"):
        output = np.asarray(model.predict_proba(test.copy()), dtype=float)
        if len(seen) == 2 and output.size == len(test):
            output = np.column_stack([1 - output.ravel(), output.ravel()])
        return _padded(finite(output, (len(test), len(seen)), "predict_proba"), seen, fold.class_count)
    score = None
    if hasattr(model, "decision_function") and len(seen) == fold.class_count == 2:
        score = finite(model.decision_function(test.copy()), (len(test),), "decision_function") * (1 if seen[1] else -1)
    return from_decision(fold.labels.codes(model.predict(test.copy())), score)


def _padded(probability: Floats, seen: Ints, classes: int) -> Columns:
    totals = probability.sum(axis=1, keepdims=True)
    if (probability < 0).any() or (np.abs(totals - 1) > _SUM_TOLERANCE).any():
        raise ValueError("probabilities must lie between 0 and 1, and add up to 1 on each row.")
    padded = np.zeros((len(probability), classes))
    padded[:, seen] = np.where(np.abs(totals - 1) > 1e-9, probability / totals, probability)
    return from_probability(padded)


def read_predictions(frame: pd.DataFrame, split: Split, data: Labelled) -> Columns:
    classes = len(data.classes)
    if by_class := _probability_columns(frame, data):
        values = finite(np.column_stack([numbers(frame[name]) for name in by_class]), (len(frame), classes), "the file")
        return _padded(values, np.arange(classes), classes)
    column = output_column(frame, ("probability", "score", "label", "prediction"))
    if column.name == "label":
        return from_decision(data.labels.codes(column))
    kind = str(column.name) if column.name in ("probability", "score") else kind_of(column, data.labels)
    if kind == "label":
        return from_decision(data.labels.codes(column))
    if classes > 2:
        raise ValueError(f"give a `label`, or a column for each class, such as `probability_{data.classes[0]}`.")
    score = finite(numbers(column), (len(frame),), f"`{column.name}`")
    if kind == "probability":
        return _padded(np.column_stack([1 - score, score]), np.arange(2), 2)
    if kind == "flag":
        return from_decision(score)
    cut = np.quantile(score, 1 - data.target[split.train].mean(), method="inverted_cdf")
    return from_decision(data.labels.codes(frame["label"]) if "label" in frame else score > cut, score)


def _probability_columns(frame: pd.DataFrame, data: Labelled) -> list[str]:
    """Named after the classes, or numbered as `run.predictions()` has them."""
    named = [f"probability_{name}" for name in data.classes]
    numbered = [f"probability_{code}" for code in range(len(named))]
    if "probability" in frame and len(named) == 2:
        return []
    found = next((names for names in (named, numbered) if set(names) <= set(frame)), [])
    if found and named != numbered and set(named) == set(numbered):
        raise ValueError(
            "the positive class is 0, so `probability_1` has two readings. Give one column, `probability`."
        )
    return found
