"""Checks on a table that need no fit. docs/checks.md explains each code."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from harness.contract.data import Check, Ints, Protocol
from harness.tasks.tabular.copies import patterns
from harness.tasks.tabular.groups import entity_codes
from harness.tasks.tabular.leaks import lone_scores
from harness.tasks.tabular.split_wording import named_parts
from harness.tasks.tabular.table import Table

_LEAKS_FROM = {"ROC AUC": 0.99, "balanced accuracy": 0.98, "R2": 0.98}
_FALSE_ALARMS = 0.005
# A shift must also matter: a fifth of the rarer side's rate, or of the target's standard deviation.
_LEAST_SHIFT = 0.2


def table_checks(table: Table, protocol: Protocol) -> list[Check]:
    """What was changed or left out in preparing the table, and rows that sit on both sides of a split."""
    return list(table.checks) if protocol.scheme == "in_sample" else [*_overlap(table, protocol), *table.checks]


def target_checks(table: Table, protocol: Protocol, target: NDArray[Any], classes: Sequence[str] | None) -> list[Check]:
    """Columns that give the target away, and a target that moves between periods. No `classes`: it is a number."""
    checks = []
    for found in lone_scores(table, target, classes is not None):
        if found.value >= _LEAKS_FROM[found.metric]:
            message = (
                f"{found.column!r} alone all but gives the target away ({found.metric} {found.value:.3f}). If it is "
                f"not known at the time of prediction, give --drop {found.column!r}: until then, distrust the scores."
            )
            checks.append(Check("leaking_column", message, found.column))
    return checks if table.time is None else checks + _shift(table, protocol, target, classes)


def _overlap(table: Table, protocol: Protocol) -> list[Check]:
    split, checks = protocol.splits[0], []
    tested = ("the first split's " if len(protocol.splits) > 1 else "the ") + f"{len(split.test):,} test rows"

    def shared(codes: Ints) -> int:
        return int(np.isin(codes[split.test], codes[split.train]).sum())

    if table.copies is not None:
        outcomes = [entity_codes(table.outcomes[name]) for name in table.outcomes]
        if copies := shared(patterns([table.copies, *outcomes])):
            message = f"{copies:,} of {tested} are copies of training rows, which flatters methods that memorise."
            checks.append(Check("overlap", message))
    if table.group_col is not None and (known := shared(entity_codes(table.column(table.group_col)))):
        message = (
            f"{known:,} of {tested} have a {table.group_col!r} that is also in training, so the scores may not hold "
            "for new ones."
        )
        checks.append(Check("overlap", message, table.group_col))
    return checks


def _shift(table: Table, protocol: Protocol, target: NDArray[Any], classes: Sequence[str] | None) -> list[Check]:
    """The largest shift from a training period to a later one that is beyond chance."""
    watched = [None] if classes is None else [1] if len(classes) == 2 else range(len(classes))
    periods = [named_parts(split) for split in protocol.splits]
    pairs = [(own["training"], name, own[name]) for own in periods for name in own if name != "training"]
    beyond_chance = -ndtri(_FALSE_ALARMS / 2 / len(pairs) / len(watched))
    shifts = []
    for kind in watched:
        values = np.asarray(target if kind is None else target == kind, float)
        scale = values.std() if kind is None else min(values.mean(), 1 - values.mean())
        for train, name, later in pairs:
            before, after = values[train].mean(), values[later].mean()
            noise = values.std() * np.sqrt(1 / len(train) + 1 / len(later))
            if abs(after - before) > max(beyond_chance * noise, _LEAST_SHIFT * scale):
                shifts.append((abs(after - before) / noise, kind, before, after, name))
    if not shifts:
        return []
    _, kind, before, after, name = max(shifts, key=lambda shift: shift[0])
    if kind is None or classes is None:
        message = f"The target's mean moves from {before:,.4g} in training to {after:,.4g} in a {name} period."
        return [Check("target_shift", f"{message} Methods that cannot follow a trend will be off.", table.time_col)]
    message = f"{str(classes[kind])!r} goes from {before:.1%} of the training rows to {after:.1%} in a {name} period."
    return [Check("prevalence_shift", f"{message} Probabilities and thresholds will be off.", table.time_col)]
