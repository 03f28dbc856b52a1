"""Text files as people save them give the clean file's table, or a message that names the cause."""

import csv
import gzip
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from harness.adapters.files import limits, load
from harness.contract.errors import UsageError

EXPECTED = pd.DataFrame(
    {
        "zip": ["02134", "10001", "00501", "10001", "94110"],
        "region": ["NA", "EU", "NA", "APAC", "EU"],
        "joined": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-03-15", "2023-12-05", "2024-01-02"]),
        "amount": [1234.5, -20.25, np.nan, 3.0, 0.125],
        "calls": [3, 1200, 0, 7, 1],
        "note": ["Müller, €5", np.nan, 'said "no"', "ok", "ok"],
        "churned": ["yes", "no", "yes", "yes", "no"],
    }
)
CLEAN = EXPECTED.to_csv(index=False, lineterminator="\n")
HEADER, *ROWS = CLEAN.splitlines(keepends=True)


def read(content, name="table.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return load(name, **options)


def column(*cells, **options):
    source = read("key\tx\n" + "".join(f"k{row}\t{cell}\n" for row, cell in enumerate(cells)), **options)
    return source.table["x"].tolist()


SAME = {
    "clean": (CLEAN, None),
    "bom": (CLEAN.encode("utf-8-sig"), None),
    "utf-16": (CLEAN.encode("utf-16"), None),
    "cp1252": (CLEAN.encode("cp1252"), "read_encoding"),
    "gzip": (gzip.compress(CLEAN.encode()), None),
    "crlf": (CLEAN.replace("\n", "\r\n"), None),
    "cr": (CLEAN.replace("\n", "\r"), None),
    "tabs": (EXPECTED.to_csv(index=False, sep="\t"), None),
    "quote-all": (EXPECTED.to_csv(index=False, quoting=csv.QUOTE_ALL), None),
    "german": (EXPECTED.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"), "read_numbers"),
    "american": (EXPECTED.to_csv(index=False, date_format="%m/%d/%Y"), "read_dates"),
    "month-names": (EXPECTED.to_csv(index=False, date_format="%b %d, %Y"), None),
    "sep-line": ("sep=|\n" + EXPECTED.to_csv(index=False, sep="|"), None),
    "padded": (EXPECTED.to_csv(index=False, sep="|", quoting=csv.QUOTE_ALL).replace("|", ", "), None),
    "trailing-separators": (CLEAN.replace("\n", ",\n"), None),
    "trailing-separators-on-rows": (HEADER + "".join(ROWS).replace("\n", ",\n"), None),
    "title": ("Churn report,,,,,,\n,,,,,,\n" + CLEAN, "read_layout"),
    "export-notes": ("# Exported: 2024-05-01, 10:00\n# By: billing\n" + CLEAN, "read_layout"),
    "group-names": ("Who,Who,When,Use,Use,Text,Outcome\n" + CLEAN, "read_layout"),
    "units": (HEADER + ",,,EUR,-,,\n" + "".join(ROWS), "read_layout"),
    "empty-rows": (HEADER + ROWS[0] + "\n  \n,,,,,,\n" + "".join(ROWS[1:]) + "\n,,,,,,\n", "read_layout"),
    "joined-files": (HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]), "read_layout"),
    "total": (CLEAN + "Total,,,1217.375,1211,,\n\nSource: billing\n", "read_layout"),
    "total-with-no-label": (CLEAN + ",,,1217.375,1211,,\n", "read_layout"),
    "fence": ("```csv\n" + CLEAN + "```\n", "read_layout"),
    "spellings": (CLEAN.replace(",yes\n", ",Yes \n", 1), "read_spelling"),
    "missing-marker": (CLEAN.replace("15,,", "15,NA,"), "read_missing"),
    "accounting": (CLEAN.replace("-20.25", "($20.25)").replace("1234.5", '"$1,234.50"'), "read_numbers"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_people_save_it_gives_the_clean_table(form):
    content, code = SAME[form]
    source = read(content)
    assert_frame_equal(source.table, EXPECTED)
    codes = {check.code for check in source.checks}
    assert code in codes if code else not codes


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "12"], [1234.5, 12]),
        (["1\u202f234,5", "\u22123,5"], [1234.5, -3.5]),
        (["1'234.5", "3.5-"], [1234.5, -3.5]),
        (["1,23,456.5", "1,000,000"], [123456.5, 1e6]),
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["5 kg", "6.5 kg"], [5, 6.5]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1e3", "-inf", "+2"], [1000, -np.inf, 2]),
        (["12345678901234567890", "12345678901234567891"], ["12345678901234567890", "12345678901234567891"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["0x1F", "12"], ["0x1F", "12"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["36 months", "60 months"], ["36 months", "60 months"]),
        (["TRUE", "false"], [True, False]),
        (["F", "F"], ["F", "F"]),
        (["None", "Some"], ["None", "Some"]),
        (["aB3x", "Ab3X"], ["aB3x", "Ab3X"]),
        (["yes", "NA", "no"], ["yes", np.nan, "no"]),
        (["NA", "NA", "-"], ["NA", "NA", "-"]),
    ],
)
def test_cells(cells, expected):
    np.testing.assert_equal(column(*cells), expected)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["31 Jan 2024", "1-Feb-63", "March 3rd, 2024"], ["2024-01-31", "1963-02-01", "2024-03-03"]),
        (["2024-01-31", "13/02/2024", "2024/3/1"], ["2024-01-31", "2024-02-13", "2024-03-01"]),
        (["1/31/2024 12:05 AM", "2/1/2024 1:30:10 PM"], ["2024-01-31 00:05", "2024-02-01 13:30:10"]),
        (["2024-03-31T01:00:00Z", "2024-03-31 01:00-00:30"], ["2024-03-31 01:00", "2024-03-31 01:30"]),
        (["2024-01", "2024-Q2", "Sep 2024"], ["2024-01-01", "2024-04-01", "2024-09-01"]),
        (["2024-01-31", "9999-12-31", "n/a"], ["2024-01-31", None, None]),
    ],
)
def test_dates(cells, expected):
    assert column(*cells) == list(map(pd.Timestamp, expected))


def test_a_late_cell_decides_the_type():
    assert column(*["1"] * 3000, "2.6")[-1] == 2.6
    assert column(*["1"] * 3000, "02134")[-1] == "02134"


@pytest.mark.parametrize(
    ("content", "named", "options", "first"),
    [
        ("k,x\na,01/02/2024\nb,03/04/2024\n", "'01/02/2024'.*line 2.*--date-order dmy", {"date_order": "mdy"}, "01-02"),
        ("k,x\na,15/03/24\nb,16/03/24\n", "--date-order ymd for 2015-03-24", {"date_order": "dmy"}, "2024-03-15"),
        ("k;x\na;1.234\nb;12\n", "'1.234'.*line 2.*--decimal comma for 1234", {"decimal": "comma"}, "1234"),
        ('k,x\na,"1,234"\nb,12\n', "'1,234'.*--decimal point for 1234", {"decimal": "comma"}, "1.234"),
        ('k,x\na,"5 inch\nb,c\nd,e\n', "line 2 is not closed.*--no-quoting", {"quoting": False}, '"5 inch'),
        ("k,x\na,Łąka\x81\n".encode("cp1250", "ignore") + b"b,\x8d\n", "--encoding", {"encoding": "cp1250"}, "Łąka"),
    ],
)
def test_what_is_ambiguous_is_refused_and_an_option_settles_it(content, named, options, first):
    with pytest.raises(UsageError, match=named):
        read(content)
    assert first in str(read(content, **options).table["x"][0])


def test_one_column_settles_another():
    table = read("a;b;c;d\n1.234;2,5;01/02/2024;13/02/2024\n12;3;03/04/2024;14/02/2024\n").table
    assert table.iloc[0].tolist() == [1234, 2.5, pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-13")]


def test_a_slip_among_numbers_is_named_by_its_line():
    content = 'k,x\n"two\nlines",0.5\n\n' + "".join(f"k,{n}.5\n" for n in range(30)) + "k,about 5\n"
    with pytest.raises(UsageError, match=r"line 35 has 'about 5'.*--missing-value.*--as-text"):
        read(content)
    assert read(content, missing_value="about 5").table["x"].isna().sum() == 1
    assert read(content, as_text="x").table["x"].iloc[-1] == "about 5"


def test_codes_that_are_mostly_digits_stay_text():
    source = read("k,x\n" + "".join(f"k,{n}\n" for n in range(100, 130)) + "k,C131\n")
    assert source.table["x"][0] == "100"
    assert [check.code for check in source.checks] == ["read_mixed"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,1\ny,2,3\nz,4\n", "line 3 has 3 fields"),
        ("a,b,c\nx,1,2\ny\nz,4,5\n", "line 3 has 1 field"),
        ("a,b,c\nx,1,2\nz,4,5\ny,3", "line 4 has 2 fields"),
        ("a,b\nr1,x,1\nr2,y,2\n", "line 2 has 3 fields"),
        ("a,a\n1,2\n", "2 columns are called 'a'"),
        ("2024-01-01,a\n2024-01-02,b\n", "--header-row 0"),
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n", "--header-row 0"),
        ("k,d\na,2024-01-31\nb,2024-02-30\nc,2024-03-01\n", "line 3 has '2024-02-30'"),
        ("k;x\n" + "".join(f"k;{n}.5\nk;{n},5\n" for n in range(20)), "holds numbers"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (bytes(64), "not a table of text"),
    ],
)
def test_unusable_files(content, named):
    with pytest.raises(UsageError, match=named):
        read(content)


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (",x\n0,a\n1,b\n", ["column_1", "x"], 2),
        ("0,1,2\n5,3,1\n4,4,4\n", ["0", "1", "2"], 2),
        ("shop,2023,2024\na,5,3\nb,4,4\n", ["shop", "2023", "2024"], 2),
        ("shop,2024-01-01,2024-01-02\na,5,3\nb,4,4\n", ["shop", "2024-01-01", "2024-01-02"], 2),
        ("p\n0.5\n0.25\n", ["p"], 2),
        ("a,b\nNA,NA\n1,2\n3,4\n", ["a", "b"], 3),
        ("firm,land,sales\nBP,UK,3\nEni,IT,4\nShell,UK,5\nTotal,FR,6\n", ["firm", "land", "sales"], 4),
        ("day,sales\n2024-01-01,1\n2024-01-02,2\n2024-01-03,3\n2024-01-04,\n", ["day", "sales"], 4),
        ("text,label\nfine,a\n\nbad,b\nok,a\n", ["text", "label"], 3),
    ],
)
def test_data_is_not_mistaken_for_a_title_or_a_footer(content, names, rows):
    table = read(content).table
    assert (list(table), len(table)) == (names, rows)


def test_layout_options():
    assert read("1 2\n3   4\n", header_row=0, separator="space").table.to_dict("list") == {
        "column_1": [1, 3],
        "column_2": [2, 4],
    }
    assert len(read(CLEAN + "Total,,,1217.375,1211,,\n", footer_rows=0).table) == 6
    assert_frame_equal(read("a,b,c,d,e,f,g\n" + CLEAN, header_row=2, footer_rows=1).table, EXPECTED[:-1])
    assert column("45322", "20240201", as_date="x") == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]
    with pytest.raises(UsageError, match="Did you mean 'zip'"):
        read(CLEAN, as_text="Zip")
    with pytest.raises(UsageError, match="--sheet does not apply"):
        read(CLEAN, sheet="x")


def test_paths_are_only_paths():
    Path("plan=pro").mkdir()
    Path("plan=pro/g1.csv").write_text("plan\nother\n")
    assert read("plan\nbasic\n", "plan=pro/g[1].csv").table["plan"].tolist() == ["basic"]
    with pytest.raises(UsageError, match="pkl files are not read"):
        read(CLEAN, "table.pkl")
    with pytest.raises(UsageError, match="no file"):
        load("absent.csv")


@pytest.mark.parametrize(
    ("limit", "content"),
    [("MOST_BYTES", CLEAN), ("MOST_BYTES", gzip.compress(b"a\n" * 5000)), ("MOST_CELLS", CLEAN * 9)],
)
def test_size_limits(monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(UsageError, match="the limit is"):
        read(content)


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.text('ab,;"\n é', min_size=1)), min_size=1, max_size=8))
def test_what_the_csv_module_writes_comes_back(rows):
    text = io.StringIO()
    csv.writer(text).writerows([("x", "words"), *rows])
    table = read(text.getvalue(), as_text="words").table
    assert list(table.itertuples(index=False, name=None)) == rows


def test_the_command_line_names_the_option_and_takes_it(cli):
    rows = "".join(f"0{n % 9 + 1}/02/2024;{n},5;{'yes' if n % 3 else 'no'}\n" for n in range(60))
    Path("t.csv").write_text("day;x;y\n" + rows)
    command = ("compare", "t.csv", "--target", "y", "--baseline", "majority", "--jobs", 1, "--no-report", "--json")
    refused = cli(*command)
    assert refused.code == 2 and "--date-order" in refused.err
    assert {"read_dates", "read_numbers"} <= {c["code"] for c in cli(*command, "--date-order", "dmy").json["checks"]}
