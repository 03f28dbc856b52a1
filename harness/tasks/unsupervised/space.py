"""Rows as points. Unlike a linear model's features, these keep extreme values and rare levels apart."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from harness.contract.data import Flags, Floats, Ints
from harness.contract.errors import Skip
from harness.tasks.tabular.features import Parts
from harness.tasks.tabular.table import Table
from harness.tasks.unsupervised.options import Scaling

MOST_LEVELS = 20
# Farther than this is simply very far, and its square still fits the 32-bit floats that trees use.
_FARTHEST = 1e18


def points(table: Table, train: Ints, test: Ints, scaling: Scaling) -> Parts[Floats]:
    """Scaled numbers and one-hot categories, all learned from the training rows."""
    blocks = list(_blocks(table, train, scaling))
    if not blocks:
        raise Skip("no column holds numbers or categories in the training rows")

    def at(rows: Ints) -> Floats:
        return np.concatenate([block[rows] for block in blocks], axis=1, dtype=np.float64)

    return Parts(at(train), at(test))


def as_given(table: Table, train: Ints, test: Ints, scaling: Scaling) -> Parts[pd.DataFrame]:
    """What a user's method receives: the user's own columns, or in a reproduction the protocol's scaled ones."""
    if not table.pinned:
        return Parts(table.features.take(train), table.features.take(test))
    scaled = points(table, train, test, scaling)
    return Parts(pd.DataFrame(scaled.train), pd.DataFrame(scaled.test))


def sample(rows: int, most: int, seed: int) -> Ints:
    """All positions below `rows`, or a random `most` of them, in order."""
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def _blocks(table: Table, train: Ints, scaling: Scaling) -> Iterator[np.typing.NDArray[np.generic]]:
    for each in table.inputs:
        values = table.values(each)
        if each.levels is not None:
            yield _indicators(values + 1, train)
        elif not np.isnan(values[train]).all():
            yield _scaled(np.clip(values, -1e150, 1e150), train, scaling)[:, None]


def _indicators(codes: Ints, train: Ints) -> Flags:
    """One for each of the commonest levels, of which missing may be one, and one for all the others."""
    counts = np.bincount(codes[train])
    common = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(counts))]
    known = codes[:, None] == common
    return np.column_stack([known, ~known.any(axis=1)])


def _scaled(values: Floats, train: Ints, scaling: Scaling) -> Floats:
    if (missing := np.isnan(values)).any():
        values = np.where(missing, np.nanmedian(values[train]), values)
    seen = values[train]
    if scaling != "none":
        centre, spread = (seen.mean(), seen.std()) if scaling == "standard" else (seen.min(), np.ptp(seen))
        values = (values - centre) / (spread if np.ptp(seen) else 1.0)
    return np.clip(values, -_FARTHEST, _FARTHEST)
