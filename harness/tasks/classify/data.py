"""A table with its target as class numbers."""

from dataclasses import dataclass

import numpy as np

from harness.contract.data import Floats, Ints, Prediction, Source
from harness.contract.errors import UsageError, unknown
from harness.tasks.classify.options import Options
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.table import Table, prepare_table


@dataclass(frozen=True)
class Labelled:
    table: Table
    classes: list[str]
    """With two, the positive one is second."""
    target: Ints


@dataclass(frozen=True)
class Fold:
    features: Features
    target: Ints
    """Of the training rows."""
    classes: int

    def prediction(self, probability: Floats, seen: Ints, **details: object) -> Prediction:
        """Pad probabilities of the `seen` classes out to the dataset's whole class list."""
        padded = np.zeros((len(probability), self.classes))
        padded[:, seen] = probability
        return Prediction({"probability": padded}, details)


def prepare(source: Source, options: Options) -> Labelled:
    table = prepare_table(source, options, {options.target: "target"})
    labels = table.outcomes[options.target].astype(str).to_numpy()
    names, target, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise UsageError(f"{options.target!r} has fewer than two classes.")
    if options.positive is None and len(names) > 2:
        return Labelled(table, list(names), target)
    positive = names[counts.argmin()] if options.positive is None else str(options.positive)
    if positive not in names:
        raise unknown("class", positive, names)
    other = next(name for name in names if name != positive) if len(names) == 2 else "rest"
    return Labelled(table, [other, positive], (labels == positive).astype(np.int64))
