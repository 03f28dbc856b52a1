import numpy as np
import pandas as pd
import pytest
from tables import codes, plain, table_of

import harness
from harness.contract.errors import UsageError
from harness.tasks.inference import infer_task

ROWS = 400
random = np.random.default_rng(1)
COLUMNS = [
    ("n", np.arange(ROWS), "id"),
    ("n", 1000 + random.permutation(ROWS), "id"),
    ("customerID", random.choice(10**9, ROWS, replace=False), "id"),
    ("ref", [f"INV-{i:05}" for i in range(ROWS)], "id"),
    ("year", np.arange(ROWS), "numeric"),
    ("income", np.sort(random.choice(10**6, ROWS, replace=False)), "numeric"),
    ("paid", random.normal(size=ROWS), "numeric"),
    ("calls", random.poisson(2, ROWS), "numeric"),
    ("stars", random.choice(np.arange(1, 6), ROWS, p=[0.3, 0.05, 0.05, 0.1, 0.5]), "numeric"),
    ("visits per store", random.poisson(4, ROWS), "numeric"),
    ("zip_code", random.choice([2134, 10001, 60601, 94110], ROWS), "categorical"),
    ("job", random.choice(6, ROWS, p=[0.02, 0.4, 0.02, 0.14, 0.4, 0.02]), "categorical"),
    ("store_id", random.integers(5, size=ROWS), "categorical"),
    ("flag", random.random(ROWS) < 0.5, "categorical"),
    ("flag", pd.array([True, False, None, True] * 100), "categorical"),
    ("branch", [f"{i % 50:04}" for i in range(ROWS)], "categorical"),
    ("amount", [f"{value:.2f}" for value in random.normal(size=ROWS - 1)] + ["?"], "numeric"),
    ("count", pd.array([1, 2, None, 3] * 100), "numeric"),
    ("wait", pd.to_timedelta(random.random(ROWS), "D"), "numeric"),
    ("tags", [["a"], ["a", "b"]] * 200, "categorical"),
    ("note", [f"called about invoice {i}" for i in range(ROWS)], "text"),
    ("signup", pd.date_range("2020", periods=ROWS, tz="Europe/Paris"), "date"),
    ("signup", pd.date_range("2020", periods=ROWS).strftime("%Y-%m-%d"), "date"),
    ("same", 7, "constant"),
    ("same", "x", "constant"),
    ("nothing", np.nan, "empty"),
    ("nothing", None, "empty"),
]


@pytest.mark.parametrize(("name", "values", "role"), COLUMNS, ids=[f"{name}-{role}" for name, _, role in COLUMNS])
def test_roles_follow_from_names_and_values_and_never_from_the_target(name, values, role):
    frame = plain(**{name: values})
    assert table_of(frame).roles[name] == role
    assert table_of(frame.assign(y=frame["y"].to_numpy()[::-1])).roles[name] == role


def test_row_ids_sorted_by_label_are_dropped_and_said_so():
    table = table_of(plain().sort_values("y").reset_index(drop=True).assign(n=np.arange(ROWS)))
    assert list(table.features) == ["a", "b"]
    assert codes(table.checks) == {("id_column", "n")}


def test_overrides_win():
    frame = plain(n=np.arange(ROWS), zip=random.integers(9, size=ROWS), calls=random.poisson(2, ROWS))
    roles = table_of(frame, numeric=["n", "zip"], categorical="calls", drop="b").roles
    assert [roles[name] for name in ("n", "zip", "calls", "b")] == ["numeric", "numeric", "categorical", "dropped"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "plna"}, "Did you mean 'plan'"),
        ({"numeric": "plan"}, "holds no numbers"),
        ({"numeric": "a", "drop": "a"}, "both --drop and --numeric"),
        ({"group_col": "same"}, "needs two or more values"),
        ({"group_col": "y"}, "is the target"),
        ({"drop": ["a", "b", "plan"]}, "no feature"),
    ],
)
def test_unusable_overrides_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        table_of(plain(plan=["basic", "pro"] * 200, same=1), **options)


def test_the_target_is_never_dropped_as_nearly_constant():
    assert table_of(plain(100).assign(y=[0] * 99 + [1])).outcomes["y"].sum() == 1


def test_a_frames_index_is_no_feature():
    frame = plain(when=pd.date_range("2020", periods=ROWS))
    table = table_of(frame, {"index": ["when"]}, time_col="when")
    assert list(table.features) == ["a", "b"]
    assert table.roles["when"] == "time"


def test_awkward_columns_leave_every_test_row_predicted_and_are_named():
    rows = 10_000
    frame = plain(
        rows,
        flag=np.arange(rows) % 3 == 0,
        mixed=pd.Series([1, "1", 2.0, "2", "x"] * 2000),
        nothing=np.nan,
        ratio=np.where(np.arange(rows) % 50, np.arange(rows) % 7 / 3, np.inf),
        town=[f"town {i % 5000}" for i in range(rows)],
        plan=[f"new {i}" if i < 50 else "old" for i in range(rows)],
    )
    frame.loc[:2, "y"] = np.nan
    assert next(each.levels for each in table_of(frame).inputs if each.column == "mixed") == ["1", "2", "x"]
    run = harness.compare(frame, "y", splits=1, baselines=["linear", "boosted"], jobs=1)
    assert run.ok
    assert run.predictions().filter(like="probability").notna().all(axis=None)
    assert len(run.predictions(method="linear")) == 2000
    named = set(zip(run.checks["code"], run.checks["column"], strict=True))
    assert named >= {
        ("changed_values", "mixed"),
        ("changed_values", "ratio"),
        ("unused_column", "nothing"),
        ("many_levels", "town"),
        ("missing_target", "y"),
    }


@pytest.mark.public_data
def test_adults_integer_codes_are_found_without_its_card(cli):
    arguments = ["--baseline", "linear", "--splits", 1, "--jobs", 1, "--json", "--no-report"]
    done = cli("compare", "pmlb:adult", *arguments).json
    roles = done["datasets"][0]["roles"]
    coded = ["workclass", "education", "marital-status", "occupation", "relationship", "native-country"]
    assert {roles[name] for name in coded} == {"categorical"}
    assert {roles[name] for name in ("age", "fnlwgt", "capital-gain", "hours-per-week")} == {"numeric"}
    # Read as numbers, the codes give 0.86.
    assert next(row["value"] for row in done["scores"] if row["metric"] == "roc_auc") > 0.9


@pytest.mark.parametrize(
    ("values", "options", "task"),
    [
        ([0, 1] * 50, {}, "classify"),
        ([1.0, 2.0, 3.0, np.nan] * 25, {}, "classify"),
        (list("abcdefghijklmnopqrst") * 5, {}, "classify"),
        ([0.5, 1.25, 9.0] * 30, {}, "regress"),
        ([3, 8, 1, 12, 40, 7], {}, "regress"),
        (list(range(20)) * 5, {}, "regress"),
        (list(range(20)) * 5, {"positive": 3}, "classify"),
        (list(range(20)) * 5, {"categorical": ["y"]}, "classify"),
        ([1, 2, 3] * 30, {"numeric": "y"}, "regress"),
    ],
)
def test_the_task_is_inferred_from_the_target(values, options, task):
    assert infer_task(pd.DataFrame({"y": values}), {"target": "y", **options}) == task


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([*map(str, range(50)), "n.a."], "also holds 'n.a.'"),
        ([f"note {i}" for i in range(50)], "50 different values"),
        (pd.date_range("2020", periods=5), "holds dates"),
    ],
)
def test_a_target_that_is_neither_classes_nor_numbers_is_refused(values, message):
    with pytest.raises(UsageError, match=message):
        infer_task(pd.DataFrame({"y": values}), {"target": "y"})
