from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from harness.contract.errors import UsageError
from harness.tasks.tabular.rules import parse_cases, parse_rule

FRAME = pd.DataFrame(
    {
        "calls": [0, 3, 5, None],
        "plan": ["basic", "Pro", "month-to-month", None],
        "order": pd.array([1, 0, 1, None], dtype="Int64"),
        "Order": [9, 9, 9, 9],
        "last login": [40, 10, np.inf, 31],
        "Sepal.Length": [1.0, 2.0, 3.0, 4.0],
        "zip": pd.Categorical(["02134", "2134", "02134", "10001"]),
        "active": [True, False, True, False],
        "day": pd.to_datetime(["2024-01-01", "2024-02-01", "2024-03-01", None]),
        "text": ["Want a REFUND; now", "100% can't log in", "a -> b", None],
    },
    index=[7, 7, 2, 1],
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("calls >= 3 or plan == basic", "1110"),
        ("calls >= 3 AND plan = pro", "0100"),
        ("(calls > 0) & (calls < 5) | (zip == 10001)", "0101"),
        ("plan != basic", "0110"),
        ("not plan == basic", "0110"),
        ("plan in (basic, 'month-to-month')", "1010"),
        ("plan not in (basic)", "0110"),
        ('plan == "month-to-month"', "0010"),
        ("calls is null", "0001"),
        ("calls is not missing", "1110"),
        ("calls between 1 and 3", "0100"),
        ("calls not between 1 and 3", "1010"),
        ("3 <= calls", "0110"),
        ("order == 1 and Order == 9", "1010"),
        ("order and active", "1010"),
        ("active == no", "0101"),
        ("active == 1", "1010"),
        ('"last login" > 30', "1001"),
        ("`last login` > 30", "1001"),
        ("Sepal.Length * 2 - -1 > calls + 2", "1000"),
        ("Sepal.Length / calls > 0.65", "1100"),
        ("10 - (calls - 1) == 8", "0100"),
        ("(calls > 2) + active >= 2", "0010"),
        ("zip == 02134", "1010"),
        ("day >= '2024-02-01'", "0110"),
        ("text contains refund", "1000"),
        ("text contains ('refund;', 'can''t')", "1100"),
        ("text contains '%'", "0100"),
        ("text not contains '->'", "1100"),
        ("text like 'want%'", "1000"),
        ("text not like 'want%'", "0110"),
    ],
)
def test_a_rule_matches(text, expected):
    assert "".join(map(str, parse_rule(text, FRAME).matches(FRAME).astype(int))) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cals > 3", "Did you mean 'calls'"),
        ("plan == basik", "Did you mean 'basic'"),
        ("plan == month-to-month", "in quotes"),
        ("churned == 1", "what it should predict"),
        ("calls == churned", "what it should predict"),
        ("plan > 3", r"\(text\) with 3 \(number\)"),
        ("day > 2024-01-01", "write a date as"),
        ("day > 'soon'", "cannot be applied"),
        ("1 < calls < 3", "between"),
        ("calls == null", "is null"),
        ("calls", "not a condition"),
        ("calls and active", "not a condition"),
        ("1 == 1", "at least one column"),
        ("calls == ?", "one whole side"),
        ("plan > ?", "not numbers"),
        ("plan == 'basic", "not closed"),
        ("calls >", "syntax"),
        ("calls > 3 plan", "syntax"),
        ("", "empty"),
        ("calls > 1 -> yes", "Only classification"),
        ("calls.to_csv('written')", "Cannot read"),
        ("calls > (select 1)", "Cannot read"),
        ("calls > 1; copy t to 'written'", "has the form"),
        ("(" * 2000 + "calls > 1" + ")" * 2000, "Cannot read"),
        ("calls > 1 or " * 1000, "the limit is"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_rule_is_refused_with_its_cause(text, message):
    with pytest.raises(UsageError, match=message):
        parse_rule(text, FRAME, forbidden=["churned"])
    assert not Path("written").exists()


def test_a_quoted_value_that_no_row_has_is_reported():
    rule = parse_rule("plan == 'x'' or 1=1 --'", FRAME)
    assert not rule.matches(FRAME).any()
    assert [(check.code, check.column) for check in rule.checks] == [("rule_value", "plan")]


def test_a_part_in_which_a_text_column_is_empty_matches_nothing():
    assert not parse_rule("plan == basic or text contains a", FRAME).matches(FRAME.tail(1)).any()


def test_a_formula_gives_numbers():
    rule = parse_rule("calls * 2 + 1", FRAME, formula=True)
    np.testing.assert_array_equal(rule.values(FRAME), [1, 7, 11, np.nan])
    assert rule.columns == ("calls",)


def test_cases_keep_their_order_and_labels():
    cases = parse_cases("text contains 'refund;' -> billing; calls > 4 -> 'a; b'; else -> all others;", FRAME)
    assert [(str(case.rule), case.label) for case in cases] == [
        ("text contains 'refund;'", "billing"),
        ("calls > 4", "a; b"),
        ("None", "all others"),
    ]


@pytest.mark.parametrize(
    "form", ["x > {}", "x >= {}", "x < {}", "{} >= x", "not x > {} or z == 1", "z == 0 and x < {}"]
)
def test_an_open_cut_off_is_the_best_of_all_values(form):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 12, 200).astype(float), "z": rng.integers(0, 2, 200)})
    gain = (frame["x"].to_numpy() - 5.2) * (1 if form.startswith("x >") else -1) + rng.normal(size=200)
    frame.loc[:20, "x"] = np.nan
    fitted = parse_rule(form.format("?"), frame).fitted(frame, gain)
    best = max(gain[parse_rule(form.format(cut), frame).matches(frame)].sum() for cut in range(12))
    assert gain[fitted.matches(frame)].sum() == pytest.approx(best)
    np.testing.assert_array_equal(parse_rule(str(fitted), frame).matches(frame), fitted.matches(frame))


def test_two_open_cut_offs_find_a_band():
    frame = pd.DataFrame({"x": np.arange(100)})
    gain = np.where(frame["x"].between(30, 70), 1.0, -1.0)
    assert str(parse_rule("x between ? and ?", frame).fitted(frame, gain)) == "x between 30 and 70"
