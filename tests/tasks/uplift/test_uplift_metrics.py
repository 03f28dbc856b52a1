"""Uplift metrics against scikit-uplift and against sums by hand, with ties."""

import numpy as np
import pytest
from sklift import metrics as sklift

from harness.scoring.scores import score
from harness.tasks.uplift.metrics import Scorable, truth_of, uplift_metrics
from harness.tasks.uplift.task import TASK

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def trial(seed, rows=400, share=0.5, base=0.3, effect=0.3):
    rng = np.random.default_rng(seed)
    uplift, treated = rng.random(rows), rng.random(rows) < share
    return 1.0 * (rng.random(rows) < base + effect * uplift * treated), uplift, treated


def truth_for(outcome, treated):
    rows = np.arange(len(outcome))
    return truth_of(treated, outcome, set(outcome) <= {0, 1}, 0.3, rows, rows)


def values(outcome, uplift, treated, cost=0.0, **more):
    truth = truth_for(outcome, treated)
    metrics = uplift_metrics(truth, cost)
    found = score(TASK, metrics, truth, {"uplift": uplift, **more})
    return {metric.info.name: own.value for metric, own in zip(metrics, found, strict=True)}


@pytest.mark.parametrize("digits", [0, 1, 9])
@pytest.mark.parametrize("design", [{}, {"share": 0.85}, {"base": 0.8, "effect": -0.3, "share": 0.2}])
def test_areas_agree_with_scikit_uplift(design, digits):
    outcome, uplift, treated = trial(digits, **design)
    arguments = outcome.astype(np.int64), uplift.round(digits), treated.astype(np.int64)
    found = values(outcome, uplift.round(digits), treated)
    assert found["qini"] == pytest.approx(sklift.qini_auc_score(*arguments), abs=1e-12)
    assert found["auuc"] == pytest.approx(sklift.uplift_auc_score(*arguments), abs=1e-12)


def test_the_top_share_and_the_policy():
    outcome, uplift, treated = trial(0)
    found, top = values(outcome, uplift, treated, cost=0.1), uplift > np.quantile(uplift, 0.7)
    assert found["uplift_at_k"] == pytest.approx(sklift.uplift_at_k(outcome, uplift, 1 * treated, "overall", 0.3))
    by_hand = 0.3 * (outcome[top & treated].mean() - 0.1) + 0.7 * outcome[~top & ~treated].mean()
    assert found["policy_value"] == pytest.approx(by_hand)
    for arm in (False, True):
        fixed = values(outcome, 0 * uplift, treated, cost=0.1, treat=np.full(400, arm))
        assert fixed["policy_value"] == pytest.approx(outcome[treated == arm].mean() - 0.1 * arm)


@pytest.mark.parametrize("levels", [1, 2, 5])
def test_row_order_does_not_matter(levels):
    outcome, uplift, treated = trial(1)
    uplift = np.floor(uplift * levels)
    for order in (np.lexsort([outcome, treated]), np.random.default_rng(0).permutation(400)):
        assert values(outcome[order], uplift[order], treated[order]) == pytest.approx(values(outcome, uplift, treated))


def test_a_constant_score_is_random_targeting():
    outcome, uplift, treated = trial(2)
    found = values(outcome, np.full_like(uplift, 7), treated)
    assert found["qini"] == found["auuc"] == 0
    assert found["uplift_at_k"] == pytest.approx(outcome[treated].mean() - outcome[~treated].mean())


@pytest.mark.parametrize("scale", [1.0, 3.5])
def test_a_weight_is_a_repeated_row(scale):
    outcome, uplift, treated = trial(3, 900)
    outcome, uplift = outcome * scale, uplift.round(2)
    truth, counts = truth_for(outcome, treated), np.random.default_rng(0).poisson(1, (4, 900))
    scorable, weights = Scorable(truth, {"uplift": uplift}), counts.astype(float)
    drawn = {metric.info.name: metric.compute(truth, scorable, weights) for metric in uplift_metrics(truth, 0)}
    for draw, repeats in enumerate(counts):
        rows = np.repeat(np.arange(900), repeats)
        plain = values(outcome[rows], uplift[rows], treated[rows])
        assert {name: own[draw] for name, own in drawn.items()} == pytest.approx(plain)


def test_a_continuous_outcome_gets_areas_in_its_own_units():
    outcome, uplift, treated = trial(4)
    uplift = uplift.round(1)
    rows, gained = sklift.qini_curve(outcome, uplift, 1 * treated)
    found = values(25 * outcome, uplift, treated)
    assert not {"qini", "auuc"} & set(found)
    assert found["qini_area"] == pytest.approx(25 * (np.trapezoid(gained, rows) - 200 * gained[-1]) / 400**2)
    assert values(25 * outcome + 1e4, uplift, treated)["qini_area"] == pytest.approx(found["qini_area"])


def test_a_top_of_one_arm_shows_no_false_effect():
    outcome, uplift, treated = trial(5, effect=0)
    assert np.isnan(list(values(outcome, uplift + treated, treated).values())).all()
