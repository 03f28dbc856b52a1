import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from tables import plain, split, table_of

from harness.contract.data import Protocol, Split
from harness.contract.errors import UsageError
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.splits import fitted_part, split_table


def shared(values, protocol):
    values = np.asarray(values)
    return any(set(values[own.train]) & set(values[own.test]) for own in protocol.splits)


@pytest.mark.parametrize(
    ("rows", "options", "scheme", "count", "tested"),
    [
        (400, {}, "kfold", 10, 80),
        (2000, {}, "kfold", 5, 400),
        (50_000, {}, "holdout", 1, 10_000),
        (400, {"splits": 1}, "holdout", 1, 80),
        (400, {"splits": 4}, "kfold", 4, 100),
        (400, {"splits": 15}, "kfold", 15, 80),
        (400, {"test_frac": 0.3}, "holdout", 1, 120),
        (400, {"test_frac": 0.3, "splits": 3}, "repeated", 3, 120),
    ],
)
def test_the_scheme_follows_the_size_and_the_options(rows, options, scheme, count, tested):
    frame = plain(rows)
    _, protocol = split(frame, **options)
    assert (protocol.scheme, len(protocol.splits)) == (scheme, count)
    assert f"{rows - tested:,} training and {tested:,} test rows" in protocol.description
    assert "Share of '1'" in protocol.description
    for own in protocol.splits:
        assert sorted([*own.train, *own.test]) == list(range(rows))
        assert abs(frame["y"][own.test].sum() - tested * frame["y"].mean()) <= 1


def test_one_holdout_is_scikit_learns():
    frame = load_diabetes(as_frame=True).frame.rename(columns={"target": "y"})
    _, protocol = split(frame, stratify=False, test_frac=0.25, seed=42, splits=1)
    train, test = train_test_split(frame, test_size=0.25, random_state=42)
    assert (protocol.splits[0].train.tolist(), protocol.splits[0].test.tolist()) == ([*train.index], [*test.index])
    assert round(train["y"].mean(), 1) == 154.3
    assert round(r2_score(test["y"], np.full(len(test), train["y"].mean())), 3) == -0.014


def test_a_stratified_holdout_is_scikit_learns_whichever_class_is_positive():
    frame = plain()
    labels = np.array(["stayed", "left"])[frame["y"]]
    protocol = split_table(table_of(frame), frame["y"].to_numpy(), TableOptions(splits=1), ["stayed", "left"])
    expected = train_test_split(np.arange(400), test_size=0.2, stratify=labels, random_state=0)[1]
    np.testing.assert_array_equal(protocol.splits[0].test, expected)


def test_four_rows_and_five_folds_are_refused_with_both_numbers(cli):
    plain(4).assign(y=[0, 1, 0, 1]).to_csv("four.csv", index=False)
    done = cli("compare", "four.csv", "--target", "y", "--splits", 5)
    assert done.code == 2
    assert "4 rows are too few for 5 folds" in done.err


@pytest.mark.parametrize("options", [{}, {"splits": 1}])
def test_a_class_of_one_row_does_not_stop_a_split(options):
    _, protocol = split(plain(21).assign(y=[0] * 10 + [1] * 10 + [2]), **options)
    assert len(protocol.splits) == options.get("splits", 10)


def test_every_fold_gets_some_of_a_very_rare_class():
    frame = plain(100).assign(y=[1] * 3 + [0] * 97)
    assert [frame["y"][own.test].sum() for own in split(frame)[1].splits] == [1] * 6


@pytest.mark.parametrize("options", [{}, {"splits": 1}, {"drop": "customer_id"}])
def test_a_repeated_id_stays_on_one_side_unasked(options):
    frame = plain(customer_id=np.random.default_rng(0).integers(90, size=400))
    table, protocol = split(frame, **options)
    assert not shared(frame["customer_id"], protocol)
    assert table.roles["customer_id"] == "group"
    assert "customer_id" not in table.features
    assert "Grouped by 'customer_id'" in protocol.description


def test_grouping_can_be_named_or_turned_off():
    frame = plain(customer_id=np.arange(400) // 4, shop=np.arange(400) % 3)
    assert shared(frame["customer_id"], split(frame, grouping=False)[1])
    _, protocol = split(frame, group_col="shop")
    assert protocol.folds == 3
    assert not shared(frame["shop"], protocol)
    with pytest.raises(UsageError, match="3 groups of 'shop' are too few for 5 folds"):
        split(frame, group_col="shop", splits=5)


def test_rows_with_no_id_stand_alone():
    table = table_of(plain(customer_id=np.where(np.arange(400) < 200, np.arange(400) // 4, np.nan)))
    assert table.units.max() + 1 == 50 + 200


def test_nested_ids_are_clear_and_crossed_ones_are_asked_about():
    rows = np.arange(400)
    assert table_of(plain(order_id=rows // 2, user_id=rows // 4, city_id=rows // 16)).group_col == "user_id"
    crossed = plain(user_id=rows // 4, product_id=rows % 37)
    with pytest.raises(UsageError, match=r"'user_id' \(100 values\) and 'product_id' \(37 values\).*--group-col"):
        table_of(crossed)
    assert table_of(crossed, group_col="user_id").roles["product_id"] == "categorical"


def test_a_panels_entity_is_found_by_its_layout_and_is_a_feature_where_it_comes_back():
    frame = plain(land=[f"land {row // 16}" for row in range(400)], year=2000 + np.arange(400) % 16)
    assert table_of(frame).roles["land"] == "group"
    by_time = table_of(frame, time_col="year")
    assert (by_time.group_col, by_time.roles["land"]) == ("land", "categorical")
    assert table_of(frame.assign(year=np.random.default_rng(0).integers(16, size=400))).group_col is None


def test_a_label_that_settles_the_other_columns_is_asked_about():
    noise = np.random.default_rng(1).normal(0, 0.05, 400)
    frame = plain(100, who=[f"n{i}" for i in range(100)]).loc[np.arange(400) // 4].reset_index(drop=True)
    with pytest.raises(UsageError, match="--group-col 'who'"):
        table_of(frame.assign(a=frame["a"] + noise))


def test_copies_stay_on_one_side_even_under_other_ids():
    originals = np.random.default_rng(0).integers(200, size=400)
    frame = plain(200).loc[originals].reset_index(drop=True)
    for extra in ({"row": np.arange(400)}, {"user": np.append(np.arange(390), np.arange(10))}):
        _, protocol = split(frame.assign(**extra))
        assert not shared(originals, protocol)
        assert "copies" in protocol.description


@pytest.mark.parametrize(("columns", "levels", "one_hot"), [(3, 3, False), (8, 5, False), (3, 6, True), (14, 2, False)])
def test_rows_that_agree_by_chance_are_no_copies(columns, levels, one_hot):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(levels, size=(3000, columns))).astype(str).add_prefix("c")
    frame = pd.get_dummies(frame) if one_hot else frame
    assert frame.duplicated().any()
    assert table_of(frame.assign(y=random.integers(2, size=3000))).copies is None


def test_columns_that_follow_from_others_add_no_combinations():
    town, plan = np.random.default_rng(0).integers([[30], [4]], size=(2, 500))
    columns = {"town": town, "land": town // 3, "money": town // 6, "plan": plan, "price": 9.5 * plan, "y": town % 2}
    assert table_of(pd.DataFrame(columns)).copies is None


def dated(**columns):
    days = np.random.default_rng(0).integers(40, size=400)
    return plain(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"), **columns)


@pytest.mark.parametrize(("options", "scheme"), [({}, "holdout"), ({"splits": 3}, "rolling")])
def test_time_comes_before_groups_and_equal_times_stay_together(options, scheme):
    frame = dated(user=np.arange(400) // 4)
    _, protocol = split(frame, time_col="day", **options)
    assert protocol.scheme == scheme
    assert all(frame["day"][own.train].max() < frame["day"][own.test].min() for own in protocol.splits)
    tested = np.concatenate([own.test for own in protocol.splits])
    assert sorted([*protocol.splits[0].train, *tested]) == list(range(400))


@pytest.mark.parametrize(
    "form", [lambda day: day, lambda day: day.dt.tz_localize("Asia/Tokyo"), lambda day: day.dt.strftime("%d/%m/%Y")]
)
def test_declared_periods_start_at_their_times(form):
    frame = dated()
    options = {"time_col": "day", "valid_from": "2024-01-21", "test_from": "2024-02-01", "refit": False}
    table, protocol = split(frame.assign(day=form(frame["day"])), **options)
    (only,) = protocol.splits
    assert set(only.test) == set(frame.index[frame["day"] >= "2024-02-01"])
    assert set(only.validation) == set(frame.index[frame["day"].between("2024-01-21", "2024-01-31")])
    assert set(fitted_part(table, only).train) == set(frame.index[frame["day"] < "2024-01-21"])
    assert f"{len(only.validation)} validation rows" in protocol.description


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_from": "2024-02-01"}, "need --time-col"),
        ({"time_col": "day", "test_from": "2030-01-01"}, "no rows after it: 'day' runs from 2024-01-01 to 2024-02-09"),
        ({"time_col": "day", "test_from": "01/02/2024"}, "a date with the year first"),
        ({"time_col": "a", "test_from": "soon"}, "must be a number"),
        ({"time_col": "day", "valid_from": "2024-02-05", "test_from": "2024-02-01"}, "no rows before the test"),
        ({"time_col": "day", "splits": 50}, "of the 50 splits"),
        ({"time_col": "plan"}, "time column 'plan'"),
        ({"time_col": "same"}, "the same 'same'"),
        ({"refit": False}, "give --valid-from"),
        ({"test_frac": 0.999}, "leaves 0 to train on"),
        ({"splits": 10**9}, "limit"),
    ],
)
def test_impossible_splits_are_refused(options, message):
    with pytest.raises(UsageError, match=message):
        split(dated(plan=["basic", "pro"] * 200, same=1), **options)


def test_official_splits_are_the_default_and_survive_dropped_rows():
    frame, rows = plain(), np.arange(400)
    frame.loc[[3, 350], "y"] = np.nan
    extras = {"protocol": Protocol([Split(rows[:300], rows[300:]), Split(rows[100:], rows[:100])], "repeated", "Its.")}
    table, protocol = split(frame, extras)
    assert table.rows[protocol.splits[0].test].tolist() == [row for row in range(300, 400) if row != 350]
    assert split(frame, extras, splits=1)[1].scheme == "holdout"
    assert "random" in split(frame, extras, test_frac=0.5)[1].description
