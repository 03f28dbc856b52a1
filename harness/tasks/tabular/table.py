"""A source's rows and columns, with their roles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Check, Ints, Protocol, Source, Split
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import listed
from harness.tasks.tabular.columns import Input, as_categories, as_numbers, date_inputs
from harness.tasks.tabular.copies import find_copies
from harness.tasks.tabular.groups import entity_codes, find_entity, join_units
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.roles import Column, read_column
from harness.tasks.tabular.times import instants, read_time

_MOST_NOTES_OF_A_KIND = 4
_FEWEST_PERIODS = 10
_MANY_ROWS = 10


@dataclass(frozen=True)
class Table:
    features: pd.DataFrame
    """The columns that a method may use, as the user has them."""
    aside: pd.DataFrame
    """Columns that are neither features nor outcomes: dropped ones, ids, and existing scores."""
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
    """The source's own splits, in positions of this table."""
    checks: Sequence[Check]
    inputs: Sequence[Input]
    """What the baselines read of `features`."""
    group_col: str | None
    """The column that names each row's entity, even where the splits are told to ignore it."""
    copies: Ints | None
    """For each row, the first row that it is a copy of, or else itself. None where there are no copies."""
    time_col: str | None
    time: NDArray[Any] | None
    """Timestamps (in UTC, if they had a zone) or numbers."""
    refit: bool

    def resampled(self, test: Ints) -> Ints:
        """The units of these rows' intervals."""
        periods = self.shared_periods(test)
        return self.units[test] if periods is None else len(self.rows) + periods

    def shared_periods(self, test: Ints) -> Ints | None:
        """Rows of one day, or else of one time, share its luck. None where there are groups, or too few periods."""
        if self.time is None or self.group_col is not None:
            return None
        for time in (self.time.astype("datetime64[D]"), self.time) if self.time.dtype.kind == "M" else (self.time,):
            periods = np.unique(time, return_inverse=True)[1][test]
            if _FEWEST_PERIODS <= len(np.unique(periods)) < len(test):
                return periods
        return None

    def with_role(self, role: str) -> list[str]:
        return [name for name, own in self.roles.items() if own == role]

    def values(self, of: Input) -> NDArray[Any]:
        return _values(of, self.features)

    def column(self, name: str) -> pd.Series:
        return next(part[name] for part in (self.features, self.aside, self.outcomes) if name in part)


def prepare_table(
    source: Source, options: TableOptions, outcomes: Mapping[str, str], aside: Mapping[str, str] | None = None
) -> Table:
    """`outcomes` maps each column that scoring needs to its role; `aside`, other columns that are no features."""
    reserved = {**(aside or {}), **outcomes}
    _check_names(source.table, options, reserved, outcomes)
    rows, checks = _usable_rows(source.table, list(outcomes), options.time_col)
    frame = source.table if len(rows) == len(source.table) else source.table.iloc[rows]
    frame = frame.set_axis(pd.RangeIndex(len(rows)), copy=False)
    time = None if options.time_col is None else read_time(frame[options.time_col])
    official = source.extras.get("protocol")
    if options.group_col is not None and len(values := as_categories(frame[options.group_col])[1]) < 2:
        raise UsageError(f"--group-col {options.group_col!r} needs two or more values, but has {len(values)}.")

    # A frame's index is no column of the user's pipeline, unless they declare it one.
    index = set(source.extras.get("index", ())) - {*options.categorical, *options.numeric}
    columns = {
        name: Column("id") if name in index else read_column(frame[name], options)
        for name in frame
        if name not in reserved
    }
    group_col = options.group_col or _found_group(frame, columns, time, options, official is not None)
    if group_col in columns and not _stays_a_feature(frame[group_col], columns[group_col], options):
        columns[group_col] = Column("group")
    if time is not None and time.name in columns:
        columns[time.name] = _time_column(time, options)
    withheld = {*options.drop, *index}
    features = [name for name, column in columns.items() if column.role not in ("id", "group") and name not in withheld]
    inputs = [each for column in columns.values() for each in column.inputs]
    texts = [as_categories(frame[name])[0] for name, column in columns.items() if column.role == "text"]
    if not (inputs or texts or aside):
        raise _nothing_to_learn_from(columns)

    copies = find_copies([*(_values(each, frame) for each in inputs), *texts])
    grouped = options.grouping and options.split != "random" and (options.group_col or not options.pinned)
    entities = None if group_col is None else entity_codes(frame[group_col])
    return Table(
        features=frame[features],
        aside=frame.drop(columns=[*features, *outcomes]),
        outcomes=frame[list(outcomes)],
        roles={name: reserved.get(name) or columns[name].role for name in frame},
        rows=rows,
        units=join_units(entities, copies, len(rows)) if grouped else np.arange(len(rows)),
        pinned=options.pinned,
        official=official and _in_kept_rows(official, rows, len(source.table)),
        checks=[*checks, *_briefly([check for column in columns.values() for check in column.checks])],
        inputs=inputs,
        group_col=group_col,
        copies=copies,
        time_col=options.time_col,
        time=None if time is None else instants(time),
        refit=options.refit,
    )


def _values(of: Input, frame: pd.DataFrame) -> NDArray[Any]:
    return as_numbers(frame[of.column]) if of.values is None else of.values


def _check_names(
    frame: pd.DataFrame, options: TableOptions, reserved: Mapping[str, str], outcomes: Mapping[str, str]
) -> None:
    overrides = {"--drop": options.drop, "--categorical": options.categorical, "--numeric": options.numeric}
    splitting = {"--group-col": options.group_col, "--time-col": options.time_col}
    for name in (*reserved, *options.drop, *options.categorical, *options.numeric, *splitting.values()):
        if name is not None and name not in frame:
            raise unknown("column", name, frame.columns)
    for one, other in combinations(overrides, 2):
        if both := set(overrides[one]) & set(overrides[other]):
            raise UsageError(f"{min(both)!r} is given to both {one} and {other}. Choose one.")
    for flag, name in [*splitting.items(), *(("--drop", name) for name in options.drop)]:
        if name is not None and name in outcomes:
            raise UsageError(f"{name!r} is the {outcomes[name]}, so it cannot also be given to {flag}.")


def _usable_rows(frame: pd.DataFrame, outcomes: Sequence[str], time_col: str | None) -> tuple[Ints, list[Check]]:
    if not len(frame):
        raise UsageError("The table has no rows.")
    kept, checks = np.ones(len(frame), bool), []
    needed = dict.fromkeys(outcomes, "missing_target") | ({} if time_col is None else {time_col: "missing_time"})
    for name, code in needed.items():
        if lacking := int((kept & frame[name].isna().to_numpy()).sum()):
            kept &= frame[name].notna().to_numpy()
            if not kept.any():
                raise UsageError(f"No row is left to use: {name!r} has no values.")
            counted = "1 row has" if lacking == 1 else f"{lacking:,} rows have"
            message = f"{counted} no value for {name!r}, and {'is' if lacking == 1 else 'are'} left out."
            checks.append(Check(code, message, name))
    return np.flatnonzero(kept), checks


def _found_group(
    frame: pd.DataFrame, columns: Mapping[str, Column], time: pd.Series | None, options: TableOptions, official: bool
) -> str | None:
    """A dropped id still marks its entity's rows. A column that was declared a feature does not."""
    if options.pinned:
        return None
    declared = {*options.categorical, *options.numeric, options.time_col}
    decides_split = options.grouping and options.split == "auto" and options.time_col is None and not official
    undeclared = {name: own for name, own in columns.items() if name not in declared}
    return find_entity(frame, undeclared, time, ask=decides_split)


def _stays_a_feature(group: pd.Series, read: Column, options: TableOptions) -> bool:
    """A group's name says nothing of new groups. Where the same ones come back, with many rows each, it does."""
    if group.name in (*options.categorical, *options.numeric, options.time_col):
        return True
    comes_back = options.group_col is None and (options.time_col is not None or not options.grouping)
    return comes_back and read.role == "categorical" and int(entity_codes(group).max()) < len(group) / _MANY_ROWS


def _time_column(time: pd.Series, options: TableOptions) -> Column:
    """Whatever its numbers look like, the time column is an amount."""
    if time.name in options.drop:
        return Column("time")
    is_date = time.dtype.kind == "M"
    return Column("time", date_inputs(time.name, time) if is_date else [Input(time.name, "number", time.to_numpy())])


def _briefly(checks: Sequence[Check]) -> list[Check]:
    """Many notes of one kind become one, so that a wide table's real findings stay in sight."""
    brief: list[Check] = []
    for code in dict.fromkeys(check.code for check in checks):
        first, *rest = (check for check in checks if check.code == code)
        others = listed((repr(check.column) for check in rest), 20)
        merged = replace(first, message=f"{first.message} The like holds for {others}.")
        brief += [first, *rest] if len(rest) < _MOST_NOTES_OF_A_KIND else [merged]
    return brief


def _nothing_to_learn_from(columns: Mapping[str, Column]) -> UsageError:
    roles = ", ".join(f"{name!r}: {column.role}" for name, column in list(columns.items())[:10])
    fix = f" ({roles}). To use one, give --numeric or --categorical." if columns else ". Check the file's separator."
    return UsageError(f"There is no feature to learn from{fix}")


def _in_kept_rows(protocol: Protocol, rows: Ints, total: int) -> Protocol:
    position = np.full(total, -1)
    position[rows] = np.arange(len(rows))

    def kept(part: Ints) -> Ints:
        return np.asarray(position[part][position[part] >= 0])

    splits = []
    for split in protocol.splits:
        train, validation = kept(split.train), None if split.validation is None else kept(split.validation)
        if validation is not None:
            train = np.concatenate([train, validation[~np.isin(validation, train)]])
        splits.append(Split(train, kept(split.test), validation))
    return replace(protocol, splits=splits)
