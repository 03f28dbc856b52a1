"""Which rows belong together: those of one entity, and copies of a row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api import types

from harness.contract.data import Ints
from harness.contract.errors import UsageError
from harness.tasks.tabular.columns import as_categories, as_numbers
from harness.tasks.tabular.copies import determines
from harness.tasks.tabular.names import names_clock, names_entity, names_id
from harness.tasks.tabular.roles import NEAR_UNIQUE, Column

# An id with fewer values is a category: a handful of stores or plans, which will all be there in deployment too.
_FEWEST_ENTITIES = 10
_FEWEST_OTHER_IDS = 20
_MOST_ROWS_OF_AN_ENTITY = 50
_LARGEST_SHARE = 0.25
_ENTITIES_EXAMINED = 500
_ROWS_EXAMINED = 10_000


def entity_codes(column: pd.Series) -> Ints:
    """Numbered in order of first appearance. A row with no value stands alone."""
    codes = as_categories(column)[0] if column.dtype == object else pd.factorize(column)[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0], np.int64)


def find_entity(frame: pd.DataFrame, columns: Mapping[str, Column], time: pd.Series | None, *, ask: bool) -> str | None:
    """The column whose values name an entity that recurs. Where that is unclear, `ask` refuses to guess."""
    ids = {name: entity_codes(frame[name]) for name in columns if names_id(name) and _recurs(frame[name])}
    ids = ids or _panel(frame, columns, time)
    # A row id with a few repeats gives way to an id that repeats in earnest.
    ids = {name: codes for name, codes in ids.items() if codes.max() < NEAR_UNIQUE * len(codes)} or ids
    entities = [name for name in ids if names_entity(name)]
    for name in sorted(entities, key=lambda name: ids[name].max()):
        if all(determines(codes, ids[name]) or determines(ids[name], codes) for codes in ids.values()):
            return name
    if len(ids) == 1:
        ((name, codes),) = ids.items()
        if time is not None or len(codes) <= _MOST_ROWS_OF_AN_ENTITY * (codes.max() + 1):
            return name
    if ask and (suspects := list(ids) or [name for name in columns if _fixes_other_columns(name, frame, columns)]):
        listed = " and ".join(f"{name!r} ({frame[name].nunique():,} values)" for name in suspects)
        raise UsageError(
            f"Rows repeat by {listed}, and it is unclear what should stay on one side of a split. If the model will "
            f"meet new ones, give --group-col {suspects[0]!r}{' (or another)' * (len(suspects) > 1)}; if later rows, "
            "--time-col; if more rows of the same ones, --no-grouping."
        )
    return None


def _recurs(column: pd.Series) -> bool:
    if types.is_float_dtype(column) and (column.dropna() % 1).any():
        return False
    values = len(as_categories(column)[1]) if column.dtype == object else column.nunique()
    return bool((_FEWEST_ENTITIES if names_entity(column.name) else _FEWEST_OTHER_IDS) <= values < column.count())


def _panel(frame: pd.DataFrame, columns: Mapping[str, Column], declared: pd.Series | None) -> dict[str, Ints]:
    """A column, whatever its name, that takes a new value just where a clock such as `year` starts again."""
    clocks = [name for name, own in columns.items() if own.role == "date" or names_clock(name)]
    times = [frame[name] for name in clocks] if declared is None else [declared]
    for time in (own for own in times if own.dtype.kind in "iufM"):
        restarts = np.flatnonzero((time.shift(-1) <= time).to_numpy(bool, na_value=False))
        if not _FEWEST_OTHER_IDS <= len(restarts) + 1 <= len(frame) / 3:
            continue
        for name in columns:
            opening = frame[name].iloc[restarts[:_FEWEST_OTHER_IDS] + 1].astype(str)
            if name not in clocks and opening.is_unique and _recurs(frame[name]):
                codes = entity_codes(frame[name])
                in_runs = (np.diff(codes) >= 0).all()
                if in_runs and (codes[restarts] != codes[restarts + 1]).all() and codes.max() <= 2 * len(restarts):
                    return {name: codes}
    return {}


def _fixes_other_columns(name: str, frame: pd.DataFrame, columns: Mapping[str, Column]) -> bool:
    """A label, whatever its name, that all but settles half of the other columns: they describe an entity."""
    own = columns[name]
    if own.role != "categorical" or types.is_numeric_dtype(frame[name]):
        return False
    if not _FEWEST_OTHER_IDS <= len(own.inputs[0].levels or ()) <= len(frame) / 2:
        return False
    labels = np.asarray(own.inputs[0].values)
    rows = np.flatnonzero((labels >= 0) & (labels < _ENTITIES_EXAMINED))[:_ROWS_EXAMINED]
    codes = pd.factorize(labels[rows])[0]
    sizes = np.bincount(codes)
    if not _FEWEST_OTHER_IDS <= len(sizes) <= len(codes) / 2:
        return False
    fixed = []
    for other, column in columns.items():
        for each in column.inputs[:1] if other != name else ():
            values = as_numbers(frame[other].iloc[rows]) if each.values is None else each.values[rows]
            if each.levels is not None:
                fixed.append(determines(codes, values))
            elif not np.isnan(values).all():
                values = np.nan_to_num(values - np.nanmean(values))
                spread = ((values - (np.bincount(codes, values) / sizes)[codes]) ** 2).sum() / (len(codes) - len(sizes))
                fixed.append(bool(spread < 0.1 * values.var()))
    return sum(fixed) >= max(2, len(fixed) / 2)


def join_units(entities: Ints | None, copies: Ints | None, rows: int) -> Ints:
    """One number for each set of rows that an entity or a copy ties together."""
    if copies is None:
        return np.arange(rows) if entities is None else entities
    if entities is None:
        return np.asarray(pd.factorize(copies)[0], np.int64)
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    count = entities.max() + 1
    links = sparse.coo_array((np.ones(rows), (entities, entities[copies])), (count, count))
    joined = np.asarray(connected_components(links, directed=False)[1], np.int64)[entities]
    # Copies can chain most entities into one, leaving nothing to test on. The overlap check then counts them.
    return joined if np.bincount(joined).max() <= _LARGEST_SHARE * rows else entities
