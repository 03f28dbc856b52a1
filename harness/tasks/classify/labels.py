"""One list of classes for a dataset, whatever the target's type and spelling."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Ints
from harness.contract.errors import UsageError, unknown
from harness.tasks.tabular import columns

MOST_CLASSES = 1000
_YES = {"1", "true", "t", "yes", "y", "positive", "pos"}
_NO = {"0", "-1", "false", "f", "no", "n", "negative", "neg"}
# A 1 or a yes that is this common is more likely the normal case than the event.
_TOO_COMMON_FOR_AN_EVENT = 2 / 3


@dataclass(frozen=True)
class Classes:
    names: list[str]
    """With two, the positive one is second."""
    values: list[Any]
    """What a user's estimator is given for each: the target's own values, where scikit-learn accepts them."""
    merged: tuple[str, ...] = ()
    """The classes that make up the first, when one class is set against the rest."""

    def code(self, label: object) -> int:
        if self.merged and find(label, self.names) is None and find(label, self.merged) is not None:
            return 0
        if (found := find(label, self.names)) is None:
            raise unknown("class", class_name(label), self.names)
        return found

    def codes(self, labels: Any) -> Ints:
        found, distinct = pd.factorize(np.asarray(labels, dtype=object).ravel(), use_na_sentinel=False)
        codes: Ints = np.array([self.code(label) for label in distinct], dtype=np.int64)[found]
        return codes


def class_name(label: object) -> str:
    """1, 1.0 and "1" are one class."""
    return columns.label(label).strip()


def find(label: object, names: Sequence[str]) -> int | None:
    """As it is spelt; else ignoring case; else as a number; else, between a yes and a no, by its meaning."""
    name = class_name(label)
    if name in names:
        return names.index(name)
    folded, word = [other.casefold() for other in names], name.casefold()
    if word in folded:
        return folded.index(word)
    with suppress(ValueError):
        return [float(other) for other in names].index(float(name))
    yes = _conventional(names)
    return None if yes is None or word not in _YES | _NO else yes if word in _YES else 1 - yes


def _conventional(names: Sequence[str]) -> int | None:
    folded = [name.casefold() for name in names]
    return next((i for i in (0, 1) if len(names) == 2 and folded[i] in _YES and folded[1 - i] in _NO), None)


def encode(column: pd.Series, positive: object) -> tuple[Classes, Ints, bool]:
    """The classes, each row's, and whether a 1 or a yes was passed over as the positive one."""
    found, distinct = pd.factorize(column)
    if len(distinct) > MOST_CLASSES or len(distinct) > max(10, len(column) / 2):
        raise UsageError(
            f"{column.name!r} has {len(distinct):,} different values in {len(column):,} rows, too many for classes "
            f"(at most {MOST_CLASSES:,}, and half the rows). For a quantity use --task regress; else check --target."
        )
    spelt = {class_name(value): value for value in distinct.tolist()}
    names = sorted(spelt)
    with suppress(ValueError):
        names = sorted(names, key=float)
    if len(names) < 2:
        raise UsageError(f"{column.name!r} has fewer than two classes ({', '.join(names) or 'none'}). Check --target.")
    target = np.array([names.index(class_name(value)) for value in distinct.tolist()], dtype=np.int64)[found]
    values = _acceptable([spelt[name] for name in names], names)
    if positive is None and len(names) > 2:
        return Classes(names, values), target, False
    event = _default_positive(names, target) if positive is None else Classes(names, values).code(positive)
    is_event = (target == event).astype(np.int64)
    if len(names) > 2:
        others = tuple(name for name in names if name != names[event])
        return (
            Classes([f"not {names[event]}", names[event]], [f"not {names[event]}", names[event]], others),
            is_event,
            False,
        )
    doubtful = positive is None and _conventional(names) == 1 - event
    return Classes([names[1 - event], names[event]], [values[1 - event], values[event]]), is_event, doubtful


def _default_positive(names: Sequence[str], target: Ints) -> int:
    yes = _conventional(names)
    if yes is not None and np.mean(target == yes) <= _TOO_COMMON_FOR_AN_EVENT:
        return yes
    return int(target.mean() <= 0.5)


def _acceptable(values: list[Any], names: list[str]) -> list[Any]:
    kind = pd.api.types.infer_dtype(values)
    whole = kind == "floating" and all(float(value).is_integer() for value in values)
    return values if whole or kind in ("string", "integer", "boolean") else list(names)
