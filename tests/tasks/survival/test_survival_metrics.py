"""Survival metrics against lifelines and scikit-survival, with tied times and tied risks."""

import numpy as np
import pytest
from lifelines import KaplanMeierFitter, NelsonAalenFitter
from lifelines.utils import concordance_index

from harness.scoring.scores import score
from harness.tasks.survival.curves import GRID_POINTS, Lifetimes
from harness.tasks.survival.metrics import Scorable, survival_metrics, truth_of
from harness.tasks.survival.task import TASK


def cohort(seed, rows, tied):
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=rows)
    life, followed = rng.exponential(10 * np.exp(-risk)), rng.uniform(0, 30, rows)
    time = np.minimum(life, followed)
    return Lifetimes(np.ceil(time) if tied else time, life <= followed), risk.round(1) if tied else risk


def truth_for(train, test, horizons=()):
    rows = np.arange(len(test.time))
    return truth_of(train, test, np.append(train.grid(), horizons), rows, rows)


def scores(truth, **prediction):
    metrics = survival_metrics(truth)
    return dict(zip([metric.info.name for metric in metrics], score(TASK, metrics, truth, prediction), strict=True))


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("rows", [7, 64, 333])
def test_concordance_agrees_with_lifelines(rows, tied):
    test, risk = cohort(rows, rows, tied)
    found = scores(truth_for(test, test), risk=risk)["concordance"].value
    assert found == pytest.approx(concordance_index(test.time, -risk, test.event), abs=1e-12)


@pytest.mark.parametrize("tied", [False, True])
def test_uno_and_brier_agree_with_scikit_survival(tied):
    reference = pytest.importorskip("sksurv.metrics")
    from sksurv.util import Surv

    (train, _), (test, risk) = cohort(0, 600, tied), cohort(1, 300, tied)
    # scikit-survival refuses times outside the test rows' range, and test rows past the training rows'.
    test.time[:2] = train.time.min(), train.time.max()
    np.minimum(test.time, train.time.max(), out=test.time)
    truth = truth_for(train, test, [7.5])
    times, limit = truth.extras["times"], truth.extras["limit"][0]
    survival = np.exp(-np.outer(np.exp(risk), times / 10))
    found = {name: own.value for name, own in scores(truth, risk=risk, survival=survival).items()}

    pair = Surv.from_arrays(train.event, train.time), Surv.from_arrays(test.event, test.time)
    assert found["uno_concordance"] == pytest.approx(reference.concordance_index_ipcw(*pair, risk, tau=limit)[0])
    for name, column in {"brier_q25": 5, "brier_q50": 10, "brier_q75": 15, "brier_at_7_5": -1}.items():
        assert found[name] == pytest.approx(reference.brier_score(*pair, survival[:, column], times[column])[1][0])
    grid, distinct = np.unique(times[:GRID_POINTS], return_index=True)
    assert found["integrated_brier"] == pytest.approx(
        reference.integrated_brier_score(*pair, survival[:, distinct], grid)
    )
    marginal = np.tile(KaplanMeierFitter().fit(train.time, train.event).predict(grid), (300, 1))
    floor = reference.integrated_brier_score(*pair, marginal, grid)
    assert found["brier_skill"] == pytest.approx(1 - found["integrated_brier"] / floor)


def test_curves_agree_with_lifelines():
    train, _ = cohort(2, 200, tied=True)
    times = np.array([0, 0.5, 1, 2.5, 9, 100])
    survival = KaplanMeierFitter().fit(train.time, train.event).predict(times)
    hazard = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(train.time, train.event).predict(times)
    np.testing.assert_allclose(train.survival().at(times), survival)
    np.testing.assert_allclose(train.hazard().at(times), hazard)


def test_a_weight_is_a_repeated_row():
    (train, _), (test, risk) = cohort(3, 200, tied=True), cohort(4, 90, tied=True)
    truth = truth_for(train, test)
    prediction = {"risk": risk, "survival": np.exp(-np.outer(np.exp(risk), truth.extras["times"] / 10))}
    scorable, counts = Scorable(truth, prediction), np.random.default_rng(0).poisson(1, (2, 4, 90))
    for chunk in counts:
        weights = chunk.astype(float)
        drawn = {metric.info.name: metric.compute(truth, scorable, weights) for metric in survival_metrics(truth)}
        for draw, repeats in enumerate(chunk):
            rows = np.repeat(np.arange(90), repeats)
            plain = scores(truth_for(train, test[rows]), **{name: own[rows] for name, own in prediction.items()})
            assert {n: own[draw] for n, own in drawn.items()} == pytest.approx({n: s.value for n, s in plain.items()})


@pytest.mark.parametrize(("risk", "expected"), [([3, 2, 1], 1.0), ([1, 2, 3], 0.0), ([5, 5, 5], 0.5)])
def test_higher_risk_means_sooner(risk, expected):
    test = Lifetimes(np.array([1.0, 2, 3]), np.ones(3, bool))
    found = scores(truth_for(test, test), risk=np.array(risk, float))
    assert found["concordance"].value == found["uno_concordance"].value == expected


@pytest.mark.parametrize("event", [[0, 0, 0], [0, 0, 1]])
def test_no_comparable_pair_is_undefined_with_a_reason(event):
    train, _ = cohort(0, 50, tied=False)
    found = scores(truth_for(train, Lifetimes(np.array([1.0, 2, 3]), np.array(event, bool))), risk=np.arange(3.0))
    assert np.isnan(found["concordance"].value)
    assert "no comparable pairs" in found["concordance"].reason
    assert found["integrated_brier"].reason == "the method gives no survival"
