import numpy as np
import pandas as pd
import pytest
from forecasting import Case, long, seasonal
from numpy.testing import assert_array_equal

from harness.contract.errors import UsageError

ONE = {"target": "y", "time_col": "ds"}
MONTHS = pd.date_range("2020-01-01", periods=30, freq="MS")
WEEKS = pd.date_range("2020-10-05", periods=30, freq="7D")


def dates(freq, start="2021-03-01", **settings):
    return pd.date_range(start, periods=60, freq=freq, **settings)


@pytest.mark.parametrize(
    ("times", "name", "season"),
    [
        (dates("15min"), "every 15 min", 96),
        (dates("h"), "hourly", 24),
        (dates("h", "2021-03-27", tz="Europe/Berlin"), "hourly", 24),
        (dates("D"), "daily", 7),
        (dates("D", tz="Europe/London"), "daily", 7),
        (dates("B"), "on weekdays", 5),
        (dates("W-MON"), "weekly", 52),
        (dates("W-THU"), "weekly", 52),
        (dates("28D"), "every 28 days", 13),
        (dates("MS"), "monthly", 12),
        (dates("ME"), "monthly", 12),
        (dates("BME"), "monthly", 12),
        (dates("QE"), "quarterly", 4),
        (dates("YS"), "yearly", 1),
        (MONTHS.to_period(), "monthly", 12),
        (MONTHS.strftime("%b %Y"), "monthly", 12),
        (MONTHS.strftime("%Y%m").astype(int), "monthly", 12),
        (dates("D").strftime("%Y%m%d").astype(int), "daily", 7),
        (dates("D").strftime("%d/%m/%Y"), "daily", 7),
        (WEEKS.strftime("%G-W%V"), "weekly", 52),
        (WEEKS.strftime("%G%V").astype(int), "weekly", 52),
        (np.arange(1900, 2020, 5), "in numbered periods", 1),
    ],
)
def test_frequency_and_season_are_inferred_and_printed(times, name, season):
    values = np.arange(len(times), dtype=float) + 1
    case = Case(pd.DataFrame({"ds": times, "y": values}).sample(frac=1, random_state=0), ONE, horizon=2)
    assert f"{name}; season {season}," in case.description.summary
    assert_array_equal(case.data.values, values)


def test_long_and_both_wide_layouts_agree():
    table = long(seasonal(3))
    by_column = table.pivot(index="ds", columns="unique_id", values="y")
    by_row = by_column.T.rename(columns=lambda day: f"{day:%Y-%m}").reset_index().assign(note="x")
    expected = Case(table, horizon=6).data
    for case in (Case(by_column, {}, horizon=6), Case(by_row, {"series_col": "unique_id"}, horizon=6, drop="note")):
        assert_array_equal(case.data.values, expected.values)
        assert_array_equal(case.data.names, expected.names)
        assert case.data.frequency == expected.frequency


def test_several_columns_can_name_a_series():
    table = long(seasonal(2))
    both = pd.concat([table.assign(shop="north"), table.assign(shop="south", y=table["y"] + 1)])
    case = Case(both, horizon=6, series_col=["shop", "unique_id"])
    assert list(case.data.names) == ["north / s00", "north / s01", "south / s00", "south / s01"]
    assert_array_equal(case.data.values, both["y"])


def test_gaps_and_repeats_are_counted_and_never_shift_the_season():
    table = long({"a": np.tile(np.arange(1, 8), 8)}, "D")
    damaged = pd.concat([table.drop([9, 20, 53]), table.iloc[[30]].assign(y=5.0)])
    case = Case(damaged, horizon=7, splits=1)
    assert case.checks["gaps"].startswith("3 of 56")
    assert case.checks["repeated_times"].startswith("1 of 53")
    assert case.data.values[30] == (3 + 5) / 2
    assert_array_equal(case.forecast("seasonal_naive"), [np.arange(1, 8)])
    assert case.truth().columns["periods"] == [6]
    assert case.scores("seasonal_naive")["mae"] == 0


def test_a_gap_before_the_origin_is_not_filled_from_the_future():
    case = Case(long({"a": [1, 2, 3, 4, 5, np.nan, 100, 100]}), horizon=2, splits=1)
    assert_array_equal(case.forecast("naive"), [[5, 5]])


def test_sales_without_zero_rows_must_say_what_a_gap_means():
    table = long({"a": [1, 0, 0, 2, 1, 0, 0, 0, 0, 0], "b": [3, 1, 0, 0, 0, 1, 0, 0, 1, 2]}, "D")
    sales = table[table["y"] > 0]
    with pytest.raises(UsageError, match="--gaps zero"):
        Case(sales, horizon=2)
    assert_array_equal(Case(sales, horizon=2, gaps="zero").data.values, table["y"])


def test_rows_are_grouped_into_a_named_period():
    table = long({"a": np.ones(70)}, "D", "2024-01-01")
    assert_array_equal(Case(table, horizon=2, freq="W", repeats="sum").data.values, np.full(10, 7))


def test_values_and_keys_that_are_missing_are_counted():
    table = long({"a": [np.nan, 1, 2, 3, 4, 5, np.inf], "b": [np.nan] * 3, None: [1, 2]})
    case = Case(table, horizon=1, season=1)
    assert_array_equal(case.data.values, [1, 2, 3, 4, 5])
    counts = {code: message.split()[0] for code, message in case.checks.items()}
    assert counts == {"missing_key": "2", "missing_target": "5", "empty_series": "1"}


def test_short_and_unequal_series_are_counted():
    series = seasonal(10, 36) | {"new": np.arange(8.0), "newest": np.ones(3)}
    case = Case(long(series), horizon=3, splits=3)
    assert [len(split.test) for split in case.protocol.splits] == [10, 11, 11]
    assert case.checks["short_series"].startswith("2 of 12 series")
    assert case.checks["short_history"].startswith("2 of 32")
    assert case.checks["unequal_ends"].startswith("2 of 12")


def test_windows_that_overlap_are_resampled_together():
    table = long(seasonal(2, 100))
    rolling = Case(table, horizon=6, step=3, splits=6)
    assert [set(rolling.truth(split).units) for split in range(6)] == [{2}, {2}, {1}, {1}, {0}, {0}]
    sliding = Case(table, horizon=10, borders=(50, 60, 100)).truth().units
    assert_array_equal(sliding, np.repeat([0, 1, 2], [22, 20, 20]))


TABLE = long(seasonal(2, 24))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"horizon": 23}, "need 25 periods, and the longest series has 24"),
        (TABLE, {"splits": 9}, "9 windows of 3 periods"),
        (TABLE, {"series_col": ()}, "--series-col"),
        (TABLE, {"target": "why"}, "Unknown column 'why'"),
        (TABLE, {"target": None}, "--target"),
        (TABLE, {"target": "ds"}, "two roles"),
        (TABLE, {"freq": "fortnight"}, "Unknown --freq"),
        (TABLE.assign(y="many"), {}, "holds 'many'"),
        (TABLE.assign(y=np.nan), {}, "nothing to forecast"),
        (TABLE.assign(ds="soon"), {}, "'soon'"),
        (TABLE.assign(unique_id=range(48)), {}, "No series has values at two times"),
        (TABLE.assign(ds=[*range(47), 10**15]), {}, "Mend any stray time"),
        (TABLE.assign(plan=np.nan), {"forecast_col": "plan"}, "has no forecast"),
    ],
)
def test_unusable_input_is_refused(table, options, message):
    with pytest.raises(UsageError, match=message):
        Case(table, **{"horizon": 3} | options)


@pytest.mark.parametrize(
    ("freq", "horizon", "count"), [("h", 24, 7), ("h", 48, 4), ("D", 1, 7), ("D", 7, 3), ("MS", 1, 3)]
)
def test_the_windows_of_many_series_meet_every_weekday(freq, horizon, count):
    assert len(Case(long(seasonal(10, 600), freq=freq), horizon=horizon).protocol.splits) == count
