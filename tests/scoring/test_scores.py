from types import SimpleNamespace

import numpy as np
import pytest

from harness.contract.data import Truth
from harness.contract.metric import Metric, MetricInfo, weighted_mean
from harness.scoring.bootstrap import Scored, bootstrap
from harness.scoring.scores import score

TASK = SimpleNamespace(scorable=lambda truth, prediction: prediction)
TRUTH = Truth({"target": np.zeros(4)}, units=np.arange(4))
INFO = MetricInfo(name="m", label="m")
MEAN = Metric(INFO, lambda truth, prediction, weights: weighted_mean(prediction["loss"], weights))


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        (Metric(INFO, lambda *_: 1 / 0), "ZeroDivisionError"),
        (Metric(INFO, lambda *_: np.array([np.inf]), undefined="no events"), "no events"),
        (Metric(INFO, MEAN.compute, needs="probability"), "gives no probability"),
    ],
)
def test_a_metric_that_cannot_be_computed_is_null_with_a_reason(metric, reason):
    broken, sound = score(TASK, [metric, MEAN], TRUTH, {"loss": np.arange(4.0)})
    assert np.isnan(broken.value)
    assert reason in broken.reason
    assert sound.value == 1.5


def test_a_prediction_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="3 rows"):
        score(TASK, [MEAN], TRUTH, {"loss": np.zeros(3)})


def test_rows_of_one_unit_are_resampled_together_whatever_the_threads():
    losses = np.random.default_rng(0).normal(size=200)
    truth = Truth({}, units=np.repeat(np.arange(200), 10))
    cells = [Scored(0, {"loss": np.repeat(losses, 10)}, [MEAN])]
    one, two = (bootstrap({0: truth}, cells, threads)[0] for threads in (1, 2))
    np.testing.assert_array_equal(one, two)
    assert one.std() == pytest.approx(losses.std() / np.sqrt(200), rel=0.1)
