"""A table with its target as class numbers, and the forms that a prediction takes.

A prediction has `probability` for each class; or a `decision`, with a `score` if it can rank rows. Between two
classes the probability of the positive one is a score too. Metrics declare which of these they need.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.contract.data import Columns, Floats, Ints, Prediction, Source
from harness.contract.errors import UsageError
from harness.tasks.classify.labels import Classes, encode
from harness.tasks.classify.options import Options
from harness.tasks.supervised.data import supervised_table
from harness.tasks.supervised.fold import SupervisedFold
from harness.tasks.tabular.table import Table


@dataclass(frozen=True)
class Labelled:
    table: Table
    labels: Classes
    target: Ints

    @property
    def classes(self) -> list[str]:
        return self.labels.names


@dataclass(frozen=True)
class Fold(SupervisedFold):
    labels: Classes
    target_name: str

    @property
    def class_count(self) -> int:
        return len(self.labels.names)

    def prediction(self, output: Floats, **details: Any) -> Prediction:
        return Prediction(from_probability(output), details)

    def value_words(self, output: Floats) -> str:
        shown = 1 if len(output) == 2 else int(output.argmax())
        return f"P({self.labels.names[shown]}) = {output[shown]:.1%}"


def from_probability(probability: Floats) -> Columns:
    return {"probability": probability, **({"score": probability[:, 1]} if probability.shape[1] == 2 else {})}


def from_decision(decision: Any, score: Floats | None = None) -> Columns:
    return {"decision": np.asarray(decision, dtype=np.int64), **({} if score is None else {"score": score})}


def prepare(source: Source, options: Options) -> Labelled:
    table = supervised_table(source, options)
    labels, target, doubtful = encode(table.outcomes[options.target], options.positive)
    directed = options.score_col or options.predictions or (options.rule and "->" not in options.rule)
    if doubtful and directed:
        common, rare = labels.names
        raise UsageError(
            f"{1 - target.mean():.0%} of {options.target!r} is {common}, so it is unclear which class your rule or "
            f"scores point to. Add --positive {common} or --positive {rare}."
        )
    return Labelled(table, labels, target)
