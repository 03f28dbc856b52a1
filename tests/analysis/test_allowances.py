import pytest

from harness.analysis import intervals
from harness.store.manifest import DatasetRecord, SplitRecord


def counted(scheme, splits, effective_units):
    records = [SplitRecord(train=80, test=20, digest="")] * splits
    return intervals.Tested.of(
        DatasetRecord.model_construct(scheme=scheme, splits=records, effective_units=effective_units)
    )


def test_rows_and_events_that_are_tested_twice_count_once():
    assert counted("kfold", 10, 20)[2:] == (100, 10)
    assert counted("repeated", 2, 10)[2:] == pytest.approx((36, 9))
    assert counted("rolling", 3, 9)[2:] == (60, 9)


def test_methods_that_agree_on_every_test_row_get_about_the_rule_of_three():
    spread = intervals.with_allowances(intervals.Uncertainty(0, 99), intervals.Tested("holdout", 1, 300, 100), "rows")
    assert spread.half_width == pytest.approx(3 / 300, rel=0.05)


def test_a_smooth_metric_over_folds_keeps_the_textbook_interval():
    spread = intervals.Uncertainty(0.5, 4)
    assert intervals.with_allowances(spread, counted("kfold", 5, 50), None) == spread
