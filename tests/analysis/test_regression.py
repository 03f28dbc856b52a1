"""The gate's test against a reference, on losses whose distribution is known."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from harness.analysis.intervals import Uncertainty
from harness.analysis.regression import regressions
from harness.analysis.significance import holm, summed
from harness.analysis.verdict import Margin
from harness.contract.errors import UsageError
from harness.contract.metric import MetricInfo
from harness.store.reference import DRAWS, DatasetReference, Identity, Record, Reference

ROWS = 200
ERROR = MetricInfo(name="mae", label="MAE", higher_is_better=False)
WEIGHTS = np.random.default_rng(0).poisson(1, (DRAWS, 4, ROWS))
WEIGHTS = WEIGHTS / WEIGHTS.sum(axis=2, keepdims=True)


def record(errors):
    """`errors` is [split, row]."""
    return Record.of(errors.mean(axis=1), np.einsum("dsr,sr->d", WEIGHTS[:, : len(errors)], errors) / len(errors))


def reference(*records, copies=False):
    datasets = {}
    for position, own in enumerate(records):
        own = record(own) if isinstance(own, np.ndarray) else own
        identity = Identity(task="t", data="" if copies else str(position), splits="", truth="", units=4 * ROWS)
        methods = {} if own is None else {"m": own}
        datasets[f"d{position}"] = DatasetReference(identity=identity, options={}, metric=ERROR, methods=methods)
    return Reference(datasets=datasets)


def gate(old, new, margin=0, **settings):
    return regressions(reference(*old, **settings), reference(*new, **settings), ["m"], Margin.parse(margin))


@pytest.fixture
def random():
    return np.random.default_rng(1)


@pytest.fixture
def errors(random):
    return random.normal(10, 2, (4, ROWS))


def test_holm_and_welch_agree_with_other_libraries(random):
    p_values = random.uniform(0, 0.2, 9)
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    a, b = random.normal(0, 1, 5), random.normal(0, 3, 12)
    parts = [Uncertainty(stats.sem(sample), len(sample) - 1) for sample in (a, b)]
    assert summed(parts).degrees_of_freedom == pytest.approx(stats.ttest_ind(a, b, equal_var=False).df)


def test_on_one_split_it_is_the_paired_t_test_with_an_allowance_for_the_seed(random, errors):
    noise = random.normal(0, 0.5, (1, ROWS))
    old, new = errors[:1], errors[:1] + noise - noise.mean() + 0.06
    (row,) = gate([old], [new]).comparisons
    expected = stats.ttest_rel(old[0], new[0], alternative="less")
    assert row.estimate == pytest.approx(-0.06)
    # 400 draws give a standard error to about 4%.
    assert stats.norm.ppf(row.p_value) == pytest.approx(expected.statistic / np.sqrt(1 + 4 * ROWS / 1000), rel=0.1)


@pytest.mark.parametrize("seed_noise", [0, 0.035, 0.2, 2])
def test_false_alarms_are_not_above_5_percent_whatever_the_seed_noise(random, seed_noise):
    """From none, through as much as the rows' noise (0.035), to far more."""
    rows = random.normal(10, 2, (3, 4, ROWS))

    def seeded():
        return reference(*(rows + random.normal(0, 0.5, rows.shape) + random.normal(0, seed_noise, (3, 4, 1))))

    alarms = [bool(regressions(seeded(), seeded(), ["m"], Margin()).failures) for _ in range(250)]
    assert stats.binomtest(sum(alarms), len(alarms), 0.05, alternative="greater").pvalue > 0.05


def test_the_printed_detectable_loss_is_caught_about_80_percent_of_the_time(random, errors):
    seed = 0.5 / np.sqrt(ROWS) * np.sqrt(4 * ROWS / 1000)

    def rerun(loss):
        return gate([errors[:1]], [errors[:1] + random.normal(loss + random.normal(0, seed), 0.5, (1, ROWS))])

    reach = np.median([rerun(0).comparisons[0].detectable for _ in range(20)])
    assert np.mean([bool(rerun(reach).failures) for _ in range(300)]) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("broken", [np.s_[0, 0], np.s_[0]], ids=["one wild prediction", "one broken split"])
def test_a_huge_loss_cannot_hide_behind_its_own_variance(errors, broken):
    new = errors.copy()
    new[broken] = 1e6
    assert gate([errors], [new]).comparisons[0].verdict == "worse"


def test_only_a_loss_beyond_the_margin_fails(errors):
    assert not gate([errors], [errors - 1]).failures
    outcomes = [bool(gate([errors], [errors + 0.5], margin).failures) for margin in (0, 0.4, 0.6, "4%", "6%")]
    assert outcomes == [True, True, False, True, False]


def test_rounding_is_no_change_and_still_states_a_detectable_loss(errors):
    (row,) = gate([errors], [errors * (1 + 1e-8)]).comparisons
    assert (row.verdict, row.estimate) == ("unchanged", 0)
    assert 0.1 < row.detectable < 1


def test_a_small_loss_everywhere_fails_but_copies_count_once(random, errors):
    noise = random.normal(0, 0.5, errors.shape)
    new = errors + noise - noise.mean(axis=1, keepdims=True) + 0.04
    assert "together" in gate([errors] * 8, [new] * 8).failures[0]
    assert not gate([errors] * 8, [new] * 8, copies=True).failures


def test_unchanged_datasets_cost_no_power(random, errors):
    new = errors + random.normal(0.04, 0.5, errors.shape)
    alone, among = gate([errors], [new]), gate([errors] * 30, [new, *[errors] * 29])
    assert alone.comparisons[0] == among.comparisons[0]


@pytest.mark.parametrize(
    ("old", "new", "fails"),
    [
        ("scored", None, True),
        ("scored", "skipped", True),
        ("scored", "error", True),
        ("scored", "ok", True),
        ("timeout", "scored", True),
        (None, "scored", True),
        ("skipped", "skipped", False),
        ("skipped", "scored", False),
    ],
)
def test_a_missing_or_failed_cell_fails(errors, old, new, fails):
    old, new = (errors if s == "scored" else s and Record(status=s, scores=[]) for s in (old, new))
    assert bool(gate([errors, old], [errors, new]).failures) == fails


def test_a_gate_that_compared_nothing_fails():
    skipped = Record(status="skipped", scores=[])
    assert "no score to compare" in gate([skipped], [skipped]).failures[0]


@pytest.mark.parametrize("margin", ["-1", "nan", "inf", "a bit", "%"])
def test_a_bad_margin_is_refused(margin):
    with pytest.raises(UsageError, match="margin"):
        Margin.parse(margin)
