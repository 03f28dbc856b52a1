"""What passes from an adapter to a task, and from a task to the engine and to scoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Columns = Mapping[str, NDArray[Any]]
"""Arrays of one or two dimensions and equal length: a table that Parquet stores as it is."""

Scheme = Literal["holdout", "repeated", "kfold", "rolling", "in_sample"]


@dataclass(frozen=True)
class Check:
    """Something that the user should know about a dataset. Codes are stable, and explained in the docs."""

    code: str
    message: str
    column: str | None = None


@dataclass(frozen=True)
class Source:
    """What an adapter read, before any task has interpreted it."""

    table: pd.DataFrame
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the source holds, such as queries or official splits."""
    task: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Task options that the source itself knows, such as its target. Cards and users override them."""
    checks: Sequence[Check] = ()


@dataclass(frozen=True)
class Split:
    """One fit. The task decides what the indices count: rows, users, or positions in time."""

    train: Ints
    test: Ints
    validation: Ints | None = None


@dataclass(frozen=True)
class Protocol:
    """A dataset's splits, and the scheme that decides which interval a lift gets.

    `repeated` (random holdouts) and `kfold` get the corrected t interval, which needs the indices to count
    rows. `holdout` and `rolling` get the paired bootstrap. `in_sample` yields no lifts.
    """

    splits: Sequence[Split]
    scheme: Scheme
    description: str
    """Which splits these are and why, with their sizes, in a sentence or two."""
    folds: int | None = None
    """The k of (repeated) k-fold."""


@dataclass(frozen=True)
class Truth:
    """All that scoring needs of one split. It is stored, so a run can be rescored without its data."""

    columns: Columns
    """One entry for each row of a prediction: what identifies the row, and its target."""
    units: Ints
    """Each row's independent unit, numbered from 0 across the whole dataset. A unit is resampled whole."""
    extras: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Arrays of any shape: class names, horizons, ragged relevance lists."""
    effective_units: int | None = None
    """How many units carry the information (the rare class, the events), where that is fewer than all."""


@dataclass(frozen=True)
class Prediction:
    """One method's output on one split."""

    columns: Columns
    """Aligned with the truth's rows, and named differently from its columns."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """JSON-ready facts about the fit. `summary` is printed; `fits` counts model fits where there are many."""
