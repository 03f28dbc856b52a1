"""What is said about a dataset: its frequency and season, and every series or period that is treated specially."""

from collections.abc import Iterator

import numpy as np

from harness.contract.data import Check, Ints, Protocol
from harness.contract.errors import UsageError
from harness.contract.task import Description, Outcome
from harness.tasks.forecast import windows
from harness.tasks.forecast.existing import coverage
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.series import SeriesSet

# With more filled in, the score would be the naive forecast's as much as the column's.
_MOST_MISSING_FORECASTS = 0.1


def describe(data: SeriesSet, protocol: Protocol, options: Options) -> Description:
    summary = (
        f"{len(data.names):,} series of {_span(data.lengths)} periods, {data.frequency.name}; "
        f"season {_span(data.seasons)}, horizon {_span(data.horizons)}."
    )
    origins = np.concatenate([split.test for split in protocol.splits])
    checks = [
        *data.checks,
        *_of_series(data, options),
        *_of_histories(data, origins, options),
        *_of_forecast_columns(data, origins),
    ]
    return Description(summary, len(data.values), data.roles, checks, {"series": len(data.names)})


def review(outcome: Outcome, splits: int) -> Iterator[Check]:
    truths = [outcome.truth(split).columns for split in range(splits)]
    rows = sum(len(truth["scale"]) for truth in truths)
    if flat := sum(int(np.isnan(truth["scale"]).sum()) for truth in truths):
        yield Check(
            "no_scale",
            f"{flat:,} of {rows:,} histories never change from one season to the next, so they have no scale. "
            "They are left out of MASE and RMSSE for every method.",
        )
    if zeros := sum(int((truth["actual"] == 0).sum()) for truth in truths if "actual" in truth):
        periods = sum(int(truth["periods"].sum()) for truth in truths)
        yield Check("zero_actuals", f"{zeros:,} of {periods:,} actuals are 0, and are left out of MAPE.")


def _span(values: Ints) -> str:
    return f"{values.min():,}" + f" to {values.max():,}" * bool(np.ptp(values))


def _of_series(data: SeriesSet, options: Options) -> Iterator[Check]:
    if intermittent := windows.is_intermittent(data, options):
        yield Check(
            "intermittent",
            f"Demand is intermittent: {windows.intermittent_share(data, options):.0%} of the series are 0 in about "
            "a quarter of their periods or more. MAE and MASE reward the median, which is often 0, so forecasting "
            "no demand can win them, and RMSSE too. Read pooled RMSSE and RMSE, which reward the mean.",
        )
    if data.frequency.unit == "number" and not options.season and data.seasons.max() == 1:
        yield Check("no_season", "Numbered periods suggest no season, so it is 1. If there is one, give --season.")
    if not data.end_together:
        ends = data.first + data.lengths
        yield Check(
            "unequal_ends",
            f"{np.count_nonzero(ends < ends.max()):,} of {len(ends):,} series end before the last period. "
            "Each is forecast at origins counted back from its own end."
            + " The linear maps run on such data only with --lookback."
            * (not options.lookback and not intermittent),
        )


def _of_histories(data: SeriesSet, origins: Ints, options: Options) -> Iterator[Check]:
    series = data.series_at(origins)
    if not options.borders:
        planned = windows.window_count(data, options)
        scored = np.bincount(series, minlength=len(data.names))
        if (partly := scored < planned).any():
            yield Check(
                "short_series",
                f"{partly.sum():,} of {len(scored):,} series, such as {data.names[partly.argmax()]!r}, are left out "
                f"of some windows for every method ({np.count_nonzero(scored == 0):,} of them out of all): they have "
                f"under {options.min_history} periods of history there, or no actuals.",
            )
    seasons = data.seasons[series]
    if short := np.count_nonzero((origins - data.bounds[series] <= seasons) & (seasons > 1)):
        yield Check(
            "short_history",
            f"{short:,} of {len(origins):,} histories are no longer than one season. Their errors are scaled by "
            "changes over one period, and a rung that needs more history gives the naive forecast.",
        )


def _of_forecast_columns(data: SeriesSet, origins: Ints) -> Iterator[Check]:
    for name, forecasts in data.forecasts.items():
        missing, scored = coverage(data, forecasts, origins)
        if missing == scored:
            raise UsageError(f"The column {name!r} has no forecast for any period that is scored. Leave it out.")
        lacks = f"{name!r} lacks {missing:,} of {scored:,} scored periods"
        if missing > _MOST_MISSING_FORECASTS * scored:
            raise UsageError(
                f"The column {lacks}, which begin after {data.time_before(origins).min()}. Fill them in, score only "
                "the latest windows with --splits, or leave the column out."
            )
        if missing:
            yield Check("missing_forecasts", f"{lacks}. Those take the naive forecast.", name)
