"""A table without its labels, and the labels beside it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from harness.contract.data import Floats, Ints, Source, Split
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import listed
from harness.tasks.anomaly.options import Options
from harness.tasks.anomaly.process import Process, read_process
from harness.tasks.tabular.columns import label
from harness.tasks.tabular.features import Parts
from harness.tasks.tabular.table import Table
from harness.tasks.unsupervised.labels import Labels, without_labels
from harness.tasks.unsupervised.options import Scaling
from harness.tasks.unsupervised.space import points


@dataclass(frozen=True)
class Screened:
    table: Table
    scaling: Scaling
    anomalous: Ints
    """1 for an anomaly, 0 for a normal row, -1 for a row with no label."""
    meaning: str
    """Which labels are anomalies, in words."""
    process: Process | None
    shared_generator: bool


@dataclass(frozen=True)
class NumberedSplit(Split):
    number: int = 0
    """Added to the seed. With one seed for all splits, a forest's luck would never average out."""


@dataclass(frozen=True)
class Fold:
    table: Table
    split: NumberedSplit
    scaling: Scaling
    process: Process | None
    shared_generator: bool

    @cached_property
    def points(self) -> Parts[Floats]:
        return points(self.table, self.split.train, self.split.test, self.scaling)


def prepare(source: Source, options: Options) -> Screened:
    if options.rule is not None and options.score_col is not None:
        raise UsageError("Give today's process as --rule or as --score-col, not both.")
    # Every later row lies beyond the training period, so time itself would make all of them anomalies.
    if options.time_col not in (None, *options.drop, *options.numeric, *options.categorical):
        options = options.model_copy(update={"drop": (*options.drop, options.time_col)})
    aside = {} if options.score_col is None else {options.score_col: "score"}
    table, labels = without_labels(source, options, options.target, aside)
    assert labels is not None
    marked, meaning = _anomalous_labels(labels, options)
    anomalous = np.where(labels.codes < 0, -1, marked[labels.codes])
    return Screened(table, options.scaling, anomalous, meaning, read_process(table, options), options.shared_generator)


def _anomalous_labels(labels: Labels, options: Options) -> tuple[Ints, str]:
    names = pd.Index(labels.names)
    if options.positive is not None and options.normal is not None:
        raise UsageError("Give --positive or --normal, not both.")
    if options.normal is not None:
        normal = _named(options.normal, labels)
        return (names != normal).astype(np.int64), f"{options.target} is not {normal}"
    if options.positive is not None:
        positive = _named(options.positive, labels)
    elif len(names) > 2:
        raise UsageError(
            f"{options.target!r} has {len(names):,} labels ({listed(names, 5)}). "
            "Name the anomalies' with --positive, or the normal rows' with --normal."
        )
    else:
        first, second = np.bincount(labels.codes[labels.codes >= 0])
        positive = names[int(second <= first)]
    return (names == positive).astype(np.int64), f"{options.target} is {positive}"


def _named(wanted: object, labels: Labels) -> str:
    text = label(wanted)
    alike = [name for name in labels.names if name.casefold() == text.casefold()]
    if text not in alike and len(alike) != 1:
        raise unknown("label", text, labels.names)
    return text if text in alike else alike[0]
