"""Every series on a full grid of periods, so that a position always means the same time and the season never shifts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Check, Floats, Ints, Source
from harness.contract.errors import UsageError
from harness.tasks.forecast.frequency import Frequency, infer_frequency, named_frequency
from harness.tasks.forecast.layout import Records, read_records
from harness.tasks.forecast.options import Options

_SERIES_SAMPLED = 500
_MOST_PERIODS_A_RECORD = 100
_PERIODS_ALWAYS_ALLOWED = 1_000_000
_MOST_UNEXPLAINED = 0.25


@dataclass(frozen=True)
class SeriesSet:
    """The series lie end to end in flat arrays. An index into those is called a place."""

    names: NDArray[Any]
    bounds: Ints
    """Series i has the places from `bounds[i]` up to `bounds[i + 1]`."""
    first: Ints
    """The period in which each series begins."""
    values: Floats
    """NaN in a gap."""
    forecasts: Mapping[str, Floats]
    seasons: Ints
    horizons: Ints
    """One for each series, since a competition may mix them."""
    frequency: Frequency
    times: pd.Index
    roles: Mapping[str, str]
    checks: Sequence[Check]

    @property
    def horizon(self) -> int:
        return int(self.horizons.max())

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def end_together(self) -> bool:
        return bool(np.ptp(self.first + self.lengths) == 0)

    @cached_property
    def filled(self) -> Floats:
        """A gap takes the last value before it. No series begins with a gap, and nothing comes from the future."""
        return np.asarray(pd.Series(self.values).ffill())

    def series_at(self, places: Ints) -> Ints:
        return np.searchsorted(self.bounds, places, side="right") - 1

    def periods(self, places: Ints) -> Ints:
        series = self.series_at(places)
        return self.first[series] + places - self.bounds[series]

    def time_before(self, places: Ints) -> pd.Index:
        """The last time in the table that lies before each place's period."""
        return self.times[np.searchsorted(self.frequency.positions(self.times), self.periods(places)) - 1]

    def ahead(self, flat: Floats, origins: Ints) -> Floats:
        """[origins, horizon] of an array that is laid out like `values`; NaN past a series' own horizon."""
        if (self.horizons == self.horizon).all():
            return np.lib.stride_tricks.sliding_window_view(flat, self.horizon)[origins]
        steps = np.arange(self.horizon)
        inside = steps < self.horizons[self.series_at(origins), None]
        return np.where(inside, flat.take(origins[:, None] + steps, mode="clip"), np.nan)


def prepare(source: Source, options: Options) -> SeriesSet:
    records = read_records(source.table, options)
    frequency = named_frequency(options.freq, records.times) if options.freq else _inferred(records)
    periods = frequency.positions(records.times)[records.time]
    first, bounds = _spans(records, periods, frequency, options)
    places = (bounds[:-1] - first)[records.series] + periods
    counts = np.bincount(places, minlength=bounds[-1])
    checks = [*records.checks, *_repeats(counts, frequency, options), *_gaps(counts, records, frequency, options)]
    how = "mean" if options.repeats == "auto" else options.repeats

    def on_grid(column: Floats, gap: float = np.nan) -> Floats:
        flat = np.full(len(counts), gap)
        if counts.max() == 1:
            flat[places] = column
        else:
            order = np.argsort(records.time, kind="stable")
            groups = pd.Series(column[order]).groupby(places[order])
            combined = groups.agg(how).where(groups.count() > 0)
            flat[combined.index] = combined
        return flat

    def by_series(name: str, usual: int) -> Ints:
        own = source.extras.get(name)
        return np.full(len(first), usual) if own is None else np.asarray(own[records.names], dtype=np.int64)

    data = SeriesSet(
        names=records.names.to_numpy(object),
        bounds=bounds,
        first=first,
        values=on_grid(records.values, 0.0 if options.gaps == "zero" else np.nan),
        forecasts={name: on_grid(column) for name, column in records.forecasts.items()},
        seasons=np.full(len(first), options.season) if options.season else by_series("seasons", frequency.season),
        horizons=np.minimum(by_series("horizons", options.horizon), options.horizon),
        frequency=frequency,
        times=records.times,
        roles=records.roles,
        checks=checks,
    )
    return _standardised(data, options.borders[0]) if options.standardise and options.borders else data


def _inferred(records: Records) -> Frequency:
    sampled = records.series % -(-len(records.names) // _SERIES_SAMPLED) == 0
    for rows in (sampled, slice(None)):
        keys = np.unique(records.series[rows] * len(records.times) + records.time[rows])
        series, time = np.divmod(keys, len(records.times))
        if (neighbours := series[1:] == series[:-1]).any():
            return infer_frequency(records.times, time[:-1][neighbours], time[1:][neighbours])
    raise UsageError("No series has values at two times. Check --time-col and --series-col.")


def _spans(records: Records, periods: Ints, frequency: Frequency, options: Options) -> tuple[Ints, Ints]:
    first, last = np.full(len(records.names), periods.max()), np.full(len(records.names), periods.max())
    np.minimum.at(first, records.series, periods)
    # Where no row means no demand, a series that has gone quiet has not ended.
    if options.gaps != "zero":
        last[:] = first
        np.maximum.at(last, records.series, periods)
    size = (last - first + 1).sum(dtype=float)
    if size > max(_PERIODS_ALWAYS_ALLOWED, _MOST_PERIODS_A_RECORD * len(periods)):
        raise UsageError(
            f"Read {frequency.name}, from {records.times[0]} to {records.times[-1]}, the {len(periods):,} values "
            f"would lie in {size:,.0f} periods. Mend any stray time, or group the rows with --freq and --repeats."
        )
    return first, np.append(0, np.cumsum(last - first + 1))


def _repeats(counts: Ints, frequency: Frequency, options: Options) -> list[Check]:
    repeated, occupied = np.count_nonzero(counts > 1), np.count_nonzero(counts)
    if not repeated:
        return []
    found = f"{repeated:,} of {occupied:,} periods ({frequency.name}) have more than one row"
    if options.repeats == "auto" and repeated > _MOST_UNEXPLAINED * occupied:
        raise UsageError(
            f"{found}. If they belong to different series, name the column with --series-col. "
            "Otherwise combine them with --repeats sum, mean or last."
        )
    how = "mean (see --repeats)" if options.repeats == "auto" else options.repeats
    return [Check("repeated_times", f"{found}. Each takes the {how}.")]


def _gaps(counts: Ints, records: Records, frequency: Frequency, options: Options) -> list[Check]:
    empty = len(counts) - np.count_nonzero(counts)
    if not empty:
        return []
    found = f"{empty:,} of {len(counts):,} periods ({frequency.name}) have no value"
    if options.gaps == "zero":
        return [Check("gaps", f"{found}, and count as 0.")]
    if options.gaps == "auto" and empty > _MOST_UNEXPLAINED * len(counts) and records.values.all():
        raise UsageError(
            f"{found}, and no value is 0. If a missing row means no demand, give --gaps zero; if the value is "
            "unknown, --gaps carry. If the period is wrong, give --freq."
        )
    treatment = "They are not scored, and in a history they take the last value before them (see --gaps)."
    return [Check("gaps", f"{found}. {treatment}")]


def _standardised(data: SeriesSet, training: int) -> SeriesSet:
    parts = [own[:training] for own in np.split(data.values, data.bounds[1:-1])]
    means = np.repeat([np.nanmean(part) for part in parts], data.lengths)
    spreads = np.repeat([np.nanstd(part) or 1.0 for part in parts], data.lengths)
    forecasts = {name: (column - means) / spreads for name, column in data.forecasts.items()}
    return replace(data, values=(data.values - means) / spreads, forecasts=forecasts)
