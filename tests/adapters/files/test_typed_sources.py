"""Workbooks, Parquet and DataFrames."""

import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from harness.adapters.files import load
from harness.adapters.files.frames import read_dates
from harness.contract.errors import UsageError

TABLE = pd.DataFrame(
    {
        "zip": ["02134", "10001", "00501"],
        "region": ["NA", np.nan, "EU"],
        "seen": pd.to_datetime(["2024-01-02 00:00", "2024-02-01 08:30", "2024-03-04 00:00"]),
        "rate": [1.234, np.nan, 2.345],
        "calls": [3, 0, 7],
        "active": [True, False, True],
    }
)
ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("book.xlsx")
    return "book.xlsx"


def test_every_format_gives_the_same_table():
    TABLE.to_csv("t.csv.gz", index=False)
    TABLE.to_parquet("t.parquet")
    for source in ("t.csv.gz", "t.parquet", workbook(data=ROWS), TABLE):
        assert_frame_equal(load(source).table, TABLE)


def test_a_sheet_with_notes_a_title_and_a_total():
    offset = [[], [None, "Report"], [], *([None, *row] for row in ROWS), [None, "Total", None, None, None, 10]]
    source = load(workbook(notes=[["Ask billing."]], data=offset))
    assert_frame_equal(source.table, TABLE)
    said = " ".join(check.message for check in source.checks)
    assert "'data'" in said and "row 4" in said and "row 8" in said


def test_two_tables_need_a_choice():
    path = workbook(old=ROWS, new=ROWS[:3])
    with pytest.raises(UsageError, match=r"'old', 'new'.*--sheet"):
        load(path)
    assert len(load(path, sheet="new").table) == len(load(path, sheet=2).table) == 2
    with pytest.raises(UsageError, match="Did you mean 'new'"):
        load(path, sheet="New")


def test_stored_numbers_are_not_reread_by_the_convention_of_text_cells():
    table = load(workbook(data=[["stored", "typed"], [1.234, "2,5"], ["#DIV/0!", "1.000"]])).table
    np.testing.assert_equal(table.to_dict("list"), {"stored": [1.234, np.nan], "typed": [2.5, 1000]})


@pytest.mark.parametrize("name", ["book.xlsx", "t.parquet"])
def test_a_file_cut_short(name):
    workbook(data=ROWS)
    TABLE.to_parquet("t.parquet")
    Path(name).write_bytes(Path(name).read_bytes()[:300])
    with pytest.raises(UsageError, match=f"Cannot read {name}.*again"):
        load(name)


def test_parquet_text_is_tidied_but_never_becomes_numbers():
    pd.DataFrame(
        {
            "id": ["1", "2", "3"],
            "answer": ["yes", "Yes ", "yes"],
            "day": ["2024-01-31"] * 3,
            "price": [Decimal("1.50")] * 3,
            "vector": [[1.0, 2.0]] * 3,
        }
    ).to_parquet("t.parquet")
    *cells, vector = load("t.parquet").table.iloc[1]
    assert (cells, list(vector)) == (["2", "yes", pd.Timestamp("2024-01-31"), 1.5], [1, 2])


def test_a_frame_is_left_as_it_is_and_never_changed():
    frame = pd.DataFrame(
        {0: ["yes", "Yes "], "n": pd.array([1, None], "Int8"), "day": [datetime.date(2024, 1, 31), None], "v": [-9, 1]},
        index=[7, 3],
    )
    before = frame.copy()
    source = load(frame, missing_value="-9")
    assert_frame_equal(frame, before)
    assert_frame_equal(source.table[["0", "n"]], before[[0, "n"]].rename(columns=str).reset_index(drop=True))
    assert source.table["day"].dtype.kind == "M" and source.table["v"].isna().tolist() == [True, False]
    assert [check.code for check in source.checks] == ["read_spelling"]


def test_a_meaningful_index_becomes_columns():
    source = load(TABLE.set_index(["zip", "seen"]))
    assert_frame_equal(source.table[list(TABLE)], TABLE)
    assert source.extras["index"] == ["zip", "seen"]
    assert list(load(TABLE.set_index("zip", drop=False)).table) == list(TABLE)
    monthly = load(pd.DataFrame({"y": [1, 2]}, index=pd.period_range("2024-01", periods=2, freq="M"))).table
    assert monthly["index"][1] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    ("data", "named"),
    [(pd.DataFrame([[1, 2]], columns=[1, "1"]), "called '1'"), (TABLE[:0], "0 rows"), (np.eye(2), "not ndarray")],
)
def test_unusable_frames(data, named):
    with pytest.raises(UsageError, match=named):
        load(data)


def test_a_frames_text_is_read_as_dates_on_request():
    dates = read_dates(pd.Series(["31/01/2024", None], index=[5, 9], name="day"))
    assert dates[5] == pd.Timestamp("2024-01-31") and pd.isna(dates[9])
    frame = pd.DataFrame({"day": ["01/02/2024"]})
    assert load(frame, as_date="day", date_order="dmy").table["day"][0] == pd.Timestamp("2024-02-01")
    with pytest.raises(UsageError, match="--date-order"):
        read_dates(frame["day"])
