import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from tables import plain, split

from harness.contract.errors import Skip
from harness.tasks.tabular.features import Features


def features_of(frame, **options):
    table, protocol = split(frame, **options)
    first = protocol.splits[0]
    return Features(table, first, frame["y"].to_numpy()[first.train]), first


@pytest.mark.parametrize("levels", [4, 400, 3000])
def test_encodings_equal_scikit_learns(levels):
    random, rows = np.random.default_rng(levels), 25 * levels // 4 + 300
    town = pd.Series([f"t{level}" for level in random.integers(levels, size=rows)]).mask(random.random(rows) < 0.1)
    frame = plain(rows, town=town)
    frame["b"] = frame["b"].mask(random.random(rows) < 0.2)
    features, first = features_of(frame, splits=1)
    train, test = frame.iloc[first.train], frame.iloc[first.test]

    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    one_hot = OneHotEncoder(min_frequency=3, max_categories=1000, handle_unknown="infrequent_if_exist")
    expected = [numbers.fit(train[["a", "b"]]).transform(test[["a", "b"]])]
    expected.append(one_hot.fit(train[["town"]]).transform(test[["town"]]).toarray())
    assert sparse.issparse(features.linear.test) == (levels > 4)
    np.testing.assert_allclose(sparse.csr_array(features.linear.test).toarray(), np.hstack(expected), atol=1e-12)
    assert features.linear_names[:3] == ["a", "b", "b is missing"]
    assert len(features.linear_names) == features.linear.train.shape[1]

    ordinal = OrdinalEncoder(max_categories=255, handle_unknown="use_encoded_value", unknown_value=np.nan)
    np.testing.assert_array_equal(features.trees.test[:, 2:], ordinal.fit(train[["town"]]).transform(test[["town"]]))
    assert features.trees.categorical.tolist() == [False, False, True]


def test_nothing_is_learned_from_test_rows():
    frame = plain(t=np.arange(400), plan=["basic", "pro", "team", None] * 100)
    frame.loc[::9, "a"] = np.nan
    changed = frame.copy()
    changed.loc[320:, ["a", "b", "plan", "y"]] = [99.0, np.nan, "aaa", 1]
    (before, _), (after, _) = features_of(frame, time_col="t"), features_of(changed, time_col="t")
    np.testing.assert_array_equal(before.linear.train, after.linear.train)
    np.testing.assert_array_equal(before.trees.train, after.trees.train)
    assert np.isfinite(after.linear.test).all()


def test_evenly_spread_codes_get_indicators_and_counts_do_not():
    random = np.random.default_rng(0)
    frame = plain(2000, k=random.integers(12, size=2000), calls=random.integers(8, size=2000))
    frame["y"] = (random.normal(size=12)[frame["k"]] + 0.2 * frame["calls"] + random.logistic(size=2000) > 1) * 1
    features, _ = features_of(frame)
    assert features.leveled == ["k"]
    assert {"k", "k = 0", "k = 11", "calls"} <= set(features.linear_names)


def test_the_rows_of_one_group_are_no_evidence_of_a_curve():
    random, customer = np.random.default_rng(0), np.arange(2000) // 50
    frame = plain(2000, customer=customer, k=random.integers(4, size=40)[customer])
    frame["y"] = random.integers(2, size=40)[customer]
    assert features_of(frame, numeric=["k"], grouping=False, drop=["customer"])[0].leveled == ["k"]
    assert features_of(frame, numeric=["k"], group_col="customer")[0].leveled == []


def test_dates_give_a_trend_and_the_cycles_that_they_span():
    long, short = pd.date_range("2020", periods=400, freq="3D"), pd.date_range("2020", periods=400, freq="15min")
    features, _ = features_of(plain(long=long, short=short))
    parts = ["long (days since 1970)", "long (month)", "long (weekday)", "short (days since 1970)", "short (hour)"]
    assert features.trees.names[2:] == parts


def test_a_weekend_effect_gets_indicators():
    frame = plain(day=pd.date_range("2020", periods=400))
    features, _ = features_of(frame.assign(y=frame["y"] | (frame["day"].dt.weekday >= 5)))
    assert features.leveled == ["day (weekday)"]


def test_extreme_numbers_leave_the_linear_features_finite():
    frame = plain(marker=[np.finfo(float).max, 1.5, 2.5, 3.5] * 100, rounding=[0.3, 0.1 + 0.2] * 200)
    features, _ = features_of(frame)
    assert features.linear_names == ["a", "b", "marker", "marker is missing"]
    assert np.isfinite(features.linear.test).all()


def test_a_column_that_rises_with_time_keeps_its_trend():
    frame = plain(t=np.arange(400), year=2000 + np.arange(400) // 40)
    frame["y"] |= frame["year"] % 2
    assert features_of(frame)[0].leveled == ["year"]
    assert features_of(frame, time_col="t")[0].leveled == []


def test_text_alone_skips_the_models():
    frame = plain(note=[f"a note, number {i}" for i in range(400)])
    features, _ = features_of(frame, drop=["a", "b"])
    assert list(features.raw.train) == ["note"]
    with pytest.raises(Skip):
        _ = features.linear


def test_inner_folds_keep_groups_whole():
    frame = plain(customer=np.arange(400) // 5)
    features, first = features_of(frame)
    customers = frame["customer"].to_numpy()[first.train]
    folds = features.inner_folds(frame["y"].to_numpy()[first.train])
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(len(first.train)))
    assert len(folds) == 5
    assert not any(set(customers[train]) & set(customers[held_out]) for train, held_out in folds)


def test_inner_folds_look_only_forward_in_time():
    features, _ = features_of(plain(day=np.random.default_rng(0).integers(60, size=400)), time_col="day")
    folds, time = features.inner_folds(None), features.time.train
    assert len(folds) == 5
    assert all(time[train].max() < time[held_out].min() for train, held_out in folds)


@pytest.mark.parametrize(("refit", "fitted"), [(True, 300), (False, 200)])
def test_a_validation_period_is_the_one_inner_fold(refit, fitted):
    features, _ = features_of(plain(t=np.arange(400)), time_col="t", valid_from=200, test_from=300, refit=refit)
    ((train, held_out),) = features.inner_folds(None)
    assert (train.tolist(), held_out.tolist()) == (list(range(200)), list(range(200, 300)))
    assert features.refit_rows.tolist() == list(range(fitted))
    np.testing.assert_allclose(features.linear.train[:fitted].mean(axis=0), 0, atol=1e-12)


def test_pinned_inner_folds_are_those_of_a_scikit_learn_search():
    frame = plain()
    features, first = features_of(frame, pinned=True, split="random")
    target = frame["y"].to_numpy()[first.train]
    for ours, theirs in zip(features.inner_folds(target), StratifiedKFold(5).split(target, target), strict=True):
        np.testing.assert_array_equal(ours[1], theirs[1])
