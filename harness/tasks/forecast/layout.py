"""Long and wide tables as one list of records: a series, a time and a value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.contract.data import Check, Floats, Ints
from harness.contract.errors import UsageError, unknown
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.times import read_times
from harness.tasks.tabular.columns import numbers


@dataclass(frozen=True)
class Records:
    names: pd.Index
    times: pd.Index
    """Distinct and in order."""
    series: Ints
    """For each record, a position in `names`."""
    time: Ints
    """For each record, a position in `times`."""
    values: Floats
    forecasts: Mapping[str, Floats]
    roles: Mapping[str, str]
    checks: Sequence[Check]


def read_records(table: pd.DataFrame, options: Options) -> Records:
    for name in (options.target, options.time_col, *options.series_col, *options.forecast_col, *options.drop):
        if name is not None and name not in table:
            raise unknown("column", name, table.columns)
    named = [name for name in (options.target, options.time_col, *options.series_col, *options.forecast_col) if name]
    if twice := [name for name in named if named.count(name) > 1]:
        raise UsageError(f"The column {twice[0]!r} is given two roles. Name it once.")
    if options.target is not None:
        return _long(table, options.target, options)
    if options.forecast_col or (options.series_col and options.time_col):
        raise UsageError("Name the column to forecast with --target.")
    return _series_in_rows(table, options) if options.series_col else _series_in_columns(table, options)


def _long(table: pd.DataFrame, target: str, options: Options) -> Records:
    time_col = _time_column(table, options)
    roles = {time_col: "time", target: "target"}
    roles |= dict.fromkeys(options.series_col, "series") | dict.fromkeys(options.forecast_col, "forecast")
    series, names = series_of(table, options.series_col, target)
    time, times = times_of(table[time_col])
    forecasts = {name: numbers(table[name]) for name in options.forecast_col}
    return _placed(names, times, series, time, numbers(table[target]), forecasts, _all_roles(table, roles))


def _series_in_columns(table: pd.DataFrame, options: Options) -> Records:
    time_col = _time_column(table, options)
    names = pd.Index([name for name in table if name != time_col and name not in options.drop])
    values = _matrix(table, names, "Name the column to forecast with --target, or --drop this one.")
    time, times = times_of(table[time_col])
    series = np.tile(np.arange(len(names)), len(table))
    roles = _all_roles(table, {time_col: "time"} | dict.fromkeys(names, "series"))
    return _placed(names, times, series, time.repeat(len(names)), values, {}, roles)


def _series_in_rows(table: pd.DataFrame, options: Options) -> Records:
    headers = pd.Index([name for name in table if name not in (*options.series_col, *options.drop)])
    fix = "With no --target, every other column must be a period: give --target, or --drop those that are not."
    try:
        time, times = times_of(pd.Series(headers, name="the header"))
    except UsageError as error:
        raise UsageError(f"{error} {fix}") from None
    series, names = series_of(table, options.series_col, "")
    roles = _all_roles(table, dict.fromkeys(options.series_col, "series") | dict.fromkeys(headers, "period"))
    values = _matrix(table, headers, fix)
    return _placed(names, times, series.repeat(len(headers)), np.tile(time, len(table)), values, {}, roles)


def series_of(table: pd.DataFrame, columns: Sequence[str], sole_name: str) -> tuple[Ints, pd.Index]:
    """Each row's series (-1 where a key is missing), and their names. The order of the rows does not matter."""
    if not columns:
        return np.zeros(len(table), np.int64), pd.Index([sole_name])
    if len(columns) == 1:
        codes, keys = pd.factorize(table[columns[0]], sort=True)
        return codes, keys.astype(str)
    groups = table.groupby(list(columns), observed=True)
    names = pd.Index([" / ".join(map(str, key)) for key in groups.size().index])
    return groups.ngroup().fillna(-1).to_numpy(np.int64), names


def times_of(labels: pd.Series) -> tuple[Ints, pd.Index]:
    """Each label's position among the distinct times (-1 where it is missing), and those times in order."""
    codes, distinct = pd.factorize(labels)
    if not len(distinct):
        raise UsageError(f"The column {labels.name!r} has no times.")
    ranks, times = pd.factorize(read_times(distinct, str(labels.name)), sort=True)
    return np.append(ranks, -1)[codes], times


def _matrix(table: pd.DataFrame, columns: pd.Index, fix: str) -> Floats:
    if columns.empty:
        raise UsageError("The table has no column of values to forecast.")
    return np.column_stack([numbers(table[name], fix) for name in columns]).ravel()


def _time_column(table: pd.DataFrame, options: Options) -> str:
    if options.time_col is not None:
        return options.time_col
    dated = [name for name, kind in table.dtypes.items() if kind.kind == "M"]
    if len(dated) != 1:
        raise UsageError("Name the column of dates or period numbers with --time-col.")
    return str(dated[0])


def _all_roles(table: pd.DataFrame, roles: Mapping[str, str]) -> dict[str, str]:
    return {name: roles.get(name, "unused") for name in table}


def _placed(
    names: pd.Index,
    times: pd.Index,
    series: Ints,
    time: Ints,
    values: Floats,
    forecasts: Mapping[str, Floats],
    roles: Mapping[str, str],
) -> Records:
    """Only the records that have a series, a time and a value."""
    keyed, valued = (series >= 0) & (time >= 0), ~np.isnan(values)
    checks = []
    if lost := np.count_nonzero(valued & ~keyed):
        checks.append(Check("missing_key", f"{lost:,} values have no time or no series, and are left out."))
    if blank := np.count_nonzero(keyed & ~valued):
        message = (
            f"{blank:,} values are empty or infinite. Inside a series they are gaps; at either end they shorten it."
        )
        checks.append(Check("missing_target", message))
    kept = keyed & valued
    if not kept.any():
        raise UsageError("There is nothing to forecast: no row has a time and a value.")
    if not kept.all():
        present = np.bincount(series[kept], minlength=len(names)) > 0
        if not present.all():
            empty = names[~present]
            checks.append(Check("empty_series", f"{len(empty):,} series, such as {empty[0]!r}, have no values."))
        names, series, time, values = names[present], (present.cumsum() - 1)[series[kept]], time[kept], values[kept]
        forecasts = {name: column[kept] for name, column in forecasts.items()}
    return Records(names, times, series, time, values, forecasts, roles, checks)
