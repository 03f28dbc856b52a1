import numpy as np
import pandas as pd
import pytest

from harness.contract.errors import UsageError
from harness.tasks.classify.labels import encode


@pytest.mark.parametrize(
    ("values", "positive", "expected"),
    [
        ([0, 1, 1, 1, 0], None, "1"),
        ([0.0, 0.0, 1.0], None, "1"),
        (["No", "Yes", "Yes", "No", "Yes"], None, "Yes"),
        ([True, False, False], None, "True"),
        ([-1, 1], None, "1"),
        (["stayed", "stayed", "left"], None, "left"),
        ([1] * 86 + [0] * 14, None, "0"),
        ([0, 1, 1], "0", "0"),
        ([0.0, 1.0, 1.0], "1.0", "1"),
        ([True, False], "no", "False"),
        (["Left", "Stayed"], "left", "Left"),
        ([1, "1", 0, "0"], None, "1"),
    ],
)
def test_the_positive_class(values, positive, expected):
    classes, target, _ = encode(pd.Series(values, name="y"), positive)
    assert len(classes.names) == 2
    assert classes.names[1] == expected
    np.testing.assert_array_equal(target, classes.codes(values))


def test_numbered_classes_are_in_numeric_order():
    assert encode(pd.Series([10, 2, 1], name="y"), None)[0].names == ["1", "2", "10"]


def test_one_class_can_be_set_against_the_rest():
    classes, target, _ = encode(pd.Series(list("abca"), name="y"), "b")
    assert (classes.names, target.tolist()) == (["not b", "b"], [0, 1, 0, 0])
    assert classes.codes(["c", "b"]).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("values", "positive", "message"),
    [
        (["a", "a"], None, "fewer than two"),
        (["left", "stayed"], "lefd", "Did you mean 'left'"),
        (range(50), None, "regress"),
    ],
)
def test_unusable_targets_are_refused(values, positive, message):
    with pytest.raises(UsageError, match=message):
        encode(pd.Series(values, name="y"), positive)
