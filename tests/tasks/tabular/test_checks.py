import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris
from tables import codes, plain, split

from harness.contract.data import Protocol, Split, Truth
from harness.contract.metric import Metric, MetricInfo, weighted_mean
from harness.contract.task import Outcome
from harness.tasks.supervised.review import flattering_accuracy, high_score, holdout_gap
from harness.tasks.tabular.checks import table_checks, target_checks

NOISE = np.random.default_rng(5).normal(size=400)


def on_target(frame, classes=True, **options):
    table, protocol = split(frame, stratify=classes, **options)
    target = frame["y"].to_numpy(int if classes else float)
    return target_checks(table, protocol, target, list("abc")[: target.max() + 1] if classes else None)


@pytest.mark.parametrize(
    "leak",
    [
        lambda y: y,
        lambda y: y.map({0: "open", 1: "closed"}),
        lambda y: -y + 0.1 * NOISE,
        lambda y: (y * 0 + NOISE).where(y == 1),
        lambda y: pd.Series(pd.date_range("2020", periods=400)).where(y == 1),
        lambda y: pd.Series([f"left for reason {i}" for i in range(400)]).where(y == 1),
    ],
)
def test_a_column_that_gives_a_binary_target_away_is_named(leak):
    frame = plain()
    assert codes(on_target(frame.assign(leak=leak(frame["y"])))) == {("leaking_column", "leak")}


@pytest.mark.parametrize("leak", [lambda y: y.map(dict(enumerate("zxy"))), lambda y: y + 0.01 * NOISE])
def test_a_column_that_gives_several_classes_away_is_named(leak):
    frame = plain().assign(y=np.random.default_rng(0).integers(3, size=400))
    assert codes(on_target(frame.assign(leak=leak(frame["y"])))) == {("leaking_column", "leak")}


@pytest.mark.parametrize("leak", [lambda y: 1.2 * y + 0.01 * NOISE, np.log, lambda y: y.where(NOISE < 2.5)])
def test_a_column_that_gives_a_number_away_is_named(leak):
    frame = plain().assign(y=np.random.default_rng(3).lognormal(size=400))
    assert codes(on_target(frame.assign(leak=leak(frame["y"])), classes=False)) == {("leaking_column", "leak")}


def test_a_leak_is_found_among_rare_positives():
    frame = plain(30_000).assign(y=(np.arange(30_000) % 2000 == 7) * 1)
    assert codes(on_target(frame.assign(leak=frame["b"] + 10 * frame["y"]))) == {("leaking_column", "leak")}


@pytest.mark.parametrize(("load", "classes"), [(load_breast_cancer, True), (load_iris, True), (load_diabetes, False)])
def test_strong_honest_columns_are_no_leak(load, classes):
    assert not on_target(load(as_frame=True).frame.rename(columns={"target": "y"}), classes)


def test_a_category_with_many_levels_is_no_leak():
    assert not on_target(plain(town=[f"town {i % 300}" for i in range(400)]))


def test_overlap_is_counted_where_the_split_allows_it():
    frame = plain(200, user=np.arange(200)).loc[np.arange(400) % 200].reset_index(drop=True)
    assert not table_checks(*split(frame))
    table, protocol = split(frame, grouping=False, splits=1)
    crossing = np.isin(protocol.splits[0].test % 200, protocol.splits[0].train % 200).sum()
    copies, users = table_checks(table, protocol)
    assert copies.message.startswith(f"{crossing} of the 80 test rows are copies")
    assert (users.code, users.column) == ("overlap", "user")


@pytest.mark.public_data
def test_the_229_copied_test_rows_of_whas_are_found(mirror):
    import h5py

    with h5py.File(mirror / "deepsurv" / "whas_train_test.h5") as file:
        parts = [
            pd.DataFrame(file[part]["x"][:]).add_prefix("x").assign(y=file[part]["t"][:]) for part in ("train", "test")
        ]
    rows = np.arange(1638)
    extras = {"protocol": Protocol([Split(rows[:1310], rows[1310:])], "holdout", "DeepSurv's.")}
    checks = table_checks(*split(pd.concat(parts, ignore_index=True), extras, stratify=False))
    assert checks[0].message.startswith("229 of the 328 test rows")


def test_a_target_that_moves_between_periods_is_reported():
    frame = plain(2000, t=np.arange(2000))
    assert not on_target(frame, time_col="t")
    risen = frame.assign(y=frame["y"] | ((frame["t"] >= 1600) & (frame["b"] > 0)))
    (check,) = on_target(risen, time_col="t")
    assert check.code == "prevalence_shift"
    assert f"{risen['y'][1600:].mean():.1%} in a test period" in check.message
    trend = frame.assign(y=frame["t"] / 1000 + np.random.default_rng(9).normal(size=2000))
    assert codes(on_target(trend, classes=False, time_col="t")) == {("target_shift", "t")}


def outcome(**scores):
    rows = [("linear", 0, metric, value, "ok") for metric, value in scores.items()]
    scores = pd.DataFrame(rows, columns=["method", "split", "metric", "value", "status"])
    return Outcome(scores, "", ["linear"], 0, 0, 0)


def test_a_high_score_names_the_column_that_explains_it():
    frame = plain()
    target, classes = frame["y"].to_numpy(), ["no", "yes"]
    honest, leaky = split(frame)[0], split(frame.assign(leak=target + 0.3 * NOISE))[0]
    assert not high_score(honest, target, classes, outcome(roc_auc=0.96))
    assert codes(high_score(honest, target, classes, outcome(roc_auc=0.99))) == {("high_score", None)}
    assert codes(high_score(leaky, target, classes, outcome(roc_auc=0.99))) == {("high_score", "leak")}


def test_accuracy_flatters_only_an_imbalanced_target():
    scores = outcome(accuracy=0.96, balanced_accuracy=0.55)
    (check,) = flattering_accuracy(np.repeat([0, 1], [95, 5]), ["no", "yes"], scores)
    assert all(part in check.message for part in ("'no'", "95.0%", "96.0%", "55.0%"))
    assert not flattering_accuracy(np.repeat([0, 1], [60, 40]), ["no", "yes"], scores)


@pytest.mark.parametrize(
    ("rows", "validation", "found"), [(4000, 0.6, True), (20, 0.6, False), (4000, 0.79, False), (4000, 1.2, False)]
)
def test_a_gap_must_be_large_beyond_noise_and_for_the_worse(rows, validation, found):
    info = MetricInfo(name="mae", label="MAE", higher_is_better=False)
    metric = Metric(info, lambda truth, errors, weights: weighted_mean(errors, weights))
    errors = np.abs(np.random.default_rng(0).normal(size=rows))
    assert bool(holdout_gap("linear", validation, rows, metric, Truth({}, np.arange(rows)), errors)) == found
