import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from harness.tasks.tabular.features import Coded
from harness.tasks.tabular.one_feature import Bins, Target, best_binned, best_question, roundest


def coded(rows, categorical=()):
    names = [f"x{column}" for column in range(rows.shape[1])]
    return Coded(rows, rows, names, np.isin(range(len(names)), categorical), {})


@pytest.mark.parametrize("classes", [None, 2, 4])
def test_the_best_question_is_scikit_learns_stump(classes):
    rng = np.random.default_rng(1)
    rows = rng.normal(size=(900, 4))
    signal = rows[:, 2] + rng.normal(size=900)
    target = signal + 1e6 if classes is None else np.digitize(signal, np.linspace(-0.5, 1, classes - 1))
    tree = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(max_depth=1)
    leaves = tree.fit(rows, target if classes else signal).apply(rows)
    np.testing.assert_array_equal(best_question(coded(rows), Target(target, classes)).answers(rows), leaves - 1)


@pytest.mark.parametrize(
    ("values", "categorical", "expected"),
    [
        ([np.nan, np.nan, 1, 2, 3, 4], (), "is missing"),
        ([1, 2, 3, 4, np.nan, np.nan], (), "<="),
        ([1, 1, 0, 0, 2, 2], (0,), "=="),
    ],
)
def test_a_question_can_be_about_a_level_or_a_gap(values, categorical, expected):
    rows, target = np.array(values, dtype=float)[:, None], np.array([1, 1, 0, 0, 0, 0])
    question = best_question(coded(rows, categorical), Target(target, 2))
    assert (question.operator, question.answers(rows).tolist()) == (expected, target.tolist())


def test_a_column_of_many_levels_does_not_win_by_memorising():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.integers(0, 200, 400), rng.normal(size=400)])
    target = (rows[:, 1] + 2 * rng.normal(size=400) > 0).astype(int)
    assert best_binned(coded(rows, (0,)), Target(target, 2)).column == 1


def test_bins_are_even_and_keep_missing_and_unseen_values_apart():
    bins = Bins.learn(np.arange(100.0), categorical=False)
    assert np.bincount(bins.of(np.arange(100.0))).tolist() == [10] * 10
    assert [bins.words(index) for index in bins.of(np.array([-5, 15, 500, np.nan]))] == [
        "up to 9",
        "9 to 19",
        "over 89",
        "missing",
    ]
    assert Bins.learn(np.array([0.0, 1.0]), categorical=True).of(np.array([1.0, 7.0])).tolist() == [1, 2]
    assert Bins.learn(np.array([np.nan]), categorical=False).of(np.array([1.0])).tolist() == [0]


@pytest.mark.parametrize(
    ("kept", "excluded", "expected"),
    [(1288.3937, 1291.2, 1290), (3, 4, 3), (4, 3, 4), (0.0123, 0.0157, 0.014), (-0.4, 0.7, 0), (150, 160, 150)],
)
def test_a_cut_off_is_the_roundest_number_between_its_neighbours(kept, excluded, expected):
    assert roundest(kept, excluded) == expected
