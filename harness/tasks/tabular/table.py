"""A source's rows and columns, with their roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.contract.data import Check, Ints, Protocol, Source
from harness.contract.errors import unknown
from harness.tasks.tabular.options import TableOptions


@dataclass(frozen=True)
class Table:
    features: pd.DataFrame
    """The columns that a method may use, as the user has them."""
    aside: pd.DataFrame
    """Columns that are neither features nor outcomes: dropped ones, and existing scores."""
    outcomes: pd.DataFrame
    """The target and its like. Rows that lack one are left out, and counted in `checks`."""
    roles: Mapping[str, str]
    """Every column of the source."""
    rows: Ints
    """Each row's position in the source."""
    units: Ints
    """Rows of one entity share a number: they stay on one side of a split, and are resampled together."""
    pinned: bool
    official: Protocol | None
    checks: Sequence[Check]

    def with_role(self, role: str) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]


def prepare_table(
    source: Source, options: TableOptions, outcomes: Mapping[str, str], aside: Mapping[str, str] | None = None
) -> Table:
    """`outcomes` maps each column that scoring needs to its role; `aside`, other columns that are no features."""
    frame, reserved = source.table, {**(aside or {}), **outcomes}
    for name in (*reserved, *options.drop, *options.categorical, *options.numeric):
        if name not in frame:
            raise unknown("column", name, frame.columns)
    roles = {name: reserved.get(name) or _role(frame[name], options) for name in frame}
    rows = np.flatnonzero(frame[list(outcomes)].notna().all(axis=1))
    checks = []
    if missing := len(frame) - len(rows):
        checks.append(Check("missing_target", f"{missing} rows have no target, and are left out."))
    frame = frame.iloc[rows].reset_index(drop=True)
    features = [name for name in frame if name not in reserved and name not in options.drop]
    return Table(
        features=frame[features],
        aside=frame.drop(columns=[*features, *outcomes]),
        outcomes=frame[list(outcomes)],
        roles=roles,
        rows=rows,
        units=np.arange(len(rows)),
        pinned=options.pinned,
        official=source.extras.get("protocol"),
        checks=checks,
    )


def _role(column: pd.Series, options: TableOptions) -> str:
    if column.name in options.drop:
        return "dropped"
    if column.name in options.categorical or not pd.api.types.is_numeric_dtype(column):
        return "categorical"
    return "numeric"
