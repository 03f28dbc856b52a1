"""Splits of a table's rows that mirror deployment: by time, else by group, else stratified at random."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from harness.contract.data import Ints, Protocol, Scheme, Split
from harness.contract.errors import UsageError
from harness.tasks.tabular import split_wording
from harness.tasks.tabular.folds import FOLDS, holdouts, kfolds, remembered, unit_strata
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.periods import TEST_SHARE, period_splits
from harness.tasks.tabular.table import Table

_REPEAT_BELOW = 2_000
_REPEATS = 2
_HOLDOUT_FROM = 50_000
_FEWEST_UNITS_FOR_A_HOLDOUT = 1_000
_RANDOM_SPLITS = 4
_MOST_SPLITS = 1_000


@dataclass(frozen=True)
class Design:
    """Random splits: `count` of repeated k-fold, or with no `folds`, `count` holdouts of `share`."""

    count: int
    folds: int | None = None
    share: float = TEST_SHARE
    why: str = ""


def split_table(
    table: Table, strata: Ints | None, options: TableOptions, names: Sequence[str] | None = None
) -> Protocol:
    """`strata` are codes whose shares each part should keep: classes, events, or arms by outcome.

    With their `names`, the description gives each part's rates.
    """
    if (options.splits or 0) > _MOST_SPLITS:
        raise UsageError(f"--splits {options.splits} is past the limit of {_MOST_SPLITS:,}.")
    if options.split == "in_sample":
        rows = np.arange(len(table.rows))
        return Protocol([Split(rows, rows)], "in_sample", "Scored on the training rows, so no lift is given.")
    if uses_official(table, options):
        protocol = _official(table, options.splits)
    elif table.time is not None and table.time_col is not None:
        splits = period_splits(table.time, table.column(table.time_col), options)
        description = split_wording.by_time(table, splits)
        if table.shared_periods(splits[-1].test) is not None:
            description += " Intervals resample whole periods."
        protocol = Protocol(splits, "rolling" if len(splits) > 1 else "holdout", description)
    else:
        protocol = _at_random(table, in_name_order(strata, names, options), options)
    rates = "" if strata is None or names is None else split_wording.rates(protocol.splits, strata, names)
    return replace(protocol, description=f"{protocol.description} {rates}".strip())


def fitted_part(table: Table, split: Split) -> Split:
    """The split for a task that selects nothing: its training rows are those of the final fit."""
    if split.validation is None or table.refit:
        return Split(split.train, split.test)
    return Split(split.train[~np.isin(split.train, split.validation)], split.test)


def uses_official(table: Table, options: TableOptions) -> bool:
    """The source's splits are the default, until an option asks for others."""
    own = (options.time_col, options.group_col, options.test_frac)
    return options.split == "official" or (
        options.split == "auto" and table.official is not None and own == (None, None, None)
    )


def in_name_order(strata: Ints | None, names: Sequence[str] | None, options: TableOptions) -> Ints | None:
    """Numbered as scikit-learn would number the labels, so that a holdout is the one that `stratify=y` gives."""
    if strata is None or names is None or options.split == "random":
        return strata
    numbers = pd.to_numeric(pd.Series(names), errors="coerce").to_numpy()
    return np.argsort(np.argsort(list(names) if np.isnan(numbers).any() else numbers))[strata]


def random_design(table: Table, strata: Ints | None, options: TableOptions) -> Design:
    rows, units = len(table.rows), int(table.units.max()) + 1
    if options.split == "random":
        return Design(options.splits or _RANDOM_SPLITS, share=options.test_frac or TEST_SHARE)
    if options.test_frac is not None or options.splits == 1:
        return Design(options.splits or 1, share=options.test_frac or TEST_SHARE)
    if options.splits is not None:
        return Design(options.splits, min(options.splits, FOLDS))
    if rows >= _HOLDOUT_FROM and units >= _FEWEST_UNITS_FOR_A_HOLDOUT:
        return Design(1, why="which is enough for a table this large")
    folds = FOLDS if units == rows else max(2, min(FOLDS, units))
    why = "so that every row is tested" if rows >= _REPEAT_BELOW else "since the table is small"
    sizes = [] if strata is None else np.bincount(unit_strata(table.units, strata)).tolist()
    if len(sizes) == 2 and 2 <= min(sizes) < folds <= max(sizes):
        folds, why = min(sizes), "so that each fold has some of the rarer class"
    return Design(folds * (_REPEATS if rows < _REPEAT_BELOW else 1), folds, why=why)


def _at_random(table: Table, strata: Ints | None, options: TableOptions) -> Protocol:
    design = random_design(table, strata, options)
    _check_size(table, design)
    if design.folds is None:
        splits = remembered(holdouts, table.units, strata, design.share, design.count, options.seed)
    else:
        splits = remembered(kfolds, table.units, strata, design.folds, design.count, options.seed)
    description = split_wording.at_random(table, splits, design.folds, design.why, stratified=strata is not None)
    scheme: Scheme = "kfold" if design.folds else "repeated" if design.count > 1 else "holdout"
    return Protocol(splits, scheme, description, design.folds)


def _check_size(table: Table, design: Design) -> None:
    rows, units = len(table.rows), int(table.units.max()) + 1
    groups = f"{units} groups" + ("" if table.group_col is None else f" of {table.group_col!r}")
    if design.folds is None:
        tested = math.ceil(design.share * units)
        if min(tested, units - tested) < (2 if units == rows else 1):
            raise UsageError(
                f"Holding out {design.share:.3g} of {f'{rows} rows' if units == rows else groups} leaves "
                f"{units - tested} to train on and {tested} to test. Change --test-frac, or add data."
            )
    elif rows < 2 * design.folds:
        raise UsageError(
            f"{rows} rows are too few for {design.folds} folds, which need {2 * design.folds}. "
            "Add rows, or ask for fewer folds with --splits."
        )
    elif units < design.folds:
        raise UsageError(
            f"{groups} are too few for {design.folds} folds. Ask for fewer with --splits, or group by another column."
        )


def _official(table: Table, wanted: int | None) -> Protocol:
    if table.official is None:
        raise UsageError("This source has no official splits.")
    protocol = table.official
    if wanted is None or wanted >= len(protocol.splits):
        return protocol
    description = f"{protocol.description} This run takes the first {wanted} of the {len(protocol.splits)}."
    scheme = "holdout" if wanted == 1 and protocol.scheme != "in_sample" else protocol.scheme
    return Protocol(protocol.splits[:wanted], scheme, description, protocol.folds if wanted > 1 else None)
