"""The splits and predictions that figures of tasks on a table show."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from harness.contract.data import Columns, Floats, Protocol
from harness.contract.task import Outcome

_BINS = 10
_FEWEST_IN_A_BIN = 20


@dataclass(frozen=True)
class Plotted:
    target: Floats
    predictions: dict[str, Columns]
    rows: str
    """Which rows these are, for a caption."""


def plotted_splits(protocol: Protocol) -> tuple[range, str]:
    """One round of k-fold, which tests each row once; of any other scheme, the first split. And its rows in words."""
    count = min(protocol.folds or 1, len(protocol.splits))
    source = f" of {count} folds" if count > 1 else " of the first split" * (len(protocol.splits) > 1)
    return range(count), f"the test rows{source}"


def plotted(protocol: Protocol, outcome: Outcome, without: Collection[str]) -> Plotted:
    splits, rows = plotted_splits(protocol)

    def joined(parts: Sequence[Columns]) -> Columns:
        shared = [name for name in parts[0] if all(name in part for part in parts)]
        return {name: np.concatenate([part[name] for part in parts]) for name in shared}

    target = joined([outcome.truth(split).columns for split in splits])["target"]
    methods = [method for method in outcome.methods if method not in without]
    predictions = {method: joined([outcome.prediction(method, s).columns for s in splits]) for method in methods}
    return Plotted(target, predictions, f"the {len(target):,} {rows.removeprefix('the ')}")


def binned_means(by: Floats, values: Floats) -> tuple[Floats, Floats]:
    """The means of both, in up to ten bins of `by`. Equal values share a bin."""
    count = int(np.clip(len(by) // _FEWEST_IN_A_BIN, 2, _BINS))
    bins = np.unique(np.searchsorted(np.quantile(by, np.arange(1, count) / count), by), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return np.bincount(bins, by) / sizes, np.bincount(bins, values) / sizes
