import numpy as np
import pytest
from sklearn import metrics as reference

from harness.contract.data import Truth
from harness.contract.errors import UsageError
from harness.scoring.scores import score
from harness.tasks.classify.data import from_decision, from_probability
from harness.tasks.classify.options import Options
from harness.tasks.classify.task import TASK


def truth_of(target, prior, **extras):
    target = np.asarray(target)
    extras = {"classes": np.arange(len(prior)).astype(str), "prior": np.array(prior), **extras}
    return Truth({"target": target}, np.arange(len(target)), extras)


def scores(truth, prediction, threshold=None):
    metrics = TASK.metrics(Options(target="y", threshold=threshold), truth)
    return {m.info.name: s for m, s in zip(metrics, score(TASK, metrics, truth, prediction), strict=True)}


def sample(classes):
    """Rounded, so that scores tie and some probabilities are 0."""
    rng = np.random.default_rng(classes)
    target = rng.integers(0, classes, 300)
    counts = np.round(4 * rng.random((300, classes)) + 2 * np.eye(classes)[target] * rng.random((300, 1)))
    counts[:, 0] += 1
    weights = np.vstack([np.ones(300), rng.poisson(1, (3, 300))])
    return target, counts / counts.sum(axis=1, keepdims=True), np.asfortranarray(weights)


def by_scikit_learn(target, probability, decision, weights):
    binary, own = probability.shape[1] == 2, {"sample_weight": weights}
    ranked = (target, probability[:, 1]) if binary else (np.eye(probability.shape[1])[target], probability)
    values = {
        "roc_auc": reference.roc_auc_score(*ranked, **own),
        "pr_auc": reference.average_precision_score(*ranked, **own),
        "log_loss": reference.log_loss(target, probability, **own),
        "brier": reference.brier_score_loss(target, probability, **own),
        "accuracy": reference.accuracy_score(target, decision, **own),
        "balanced_accuracy": reference.balanced_accuracy_score(target, decision, **own),
        "macro_f1": reference.f1_score(target, decision, average="macro", **own),
    }
    if binary:
        names = ["true_negatives", "false_positives", "false_negatives", "true_positives"]
        values |= dict(zip(names, reference.confusion_matrix(target, decision, **own).ravel(), strict=True))
        values |= {n: getattr(reference, f"{n}_score")(target, decision, **own) for n in ("precision", "recall", "f1")}
        values["cost"] = (values["false_positives"] + 4 * values["false_negatives"]) / weights.sum()
    return values


@pytest.mark.parametrize(
    ("classes", "threshold", "cut"),
    [(2, None, 0.5), (2, 0.3, 0.3), (2, "prevalence", 0.4), (2, "costs:1,4", 0.2), (4, None, None)],
)
def test_every_metric_agrees_with_scikit_learn_under_weights(classes, threshold, cut):
    target, probability, weights = sample(classes)
    truth = truth_of(target, [0.6, 0.4] if classes == 2 else [0.25] * 4)
    decision = probability[:, 1] > cut if cut else probability.argmax(axis=1)
    expected = [by_scikit_learn(target, probability, decision, draw) for draw in weights]
    scorable = TASK.scorable(truth, from_probability(probability))
    for metric in TASK.metrics(Options(target="y", threshold=threshold), truth):
        wanted = [own[metric.info.name] for own in expected]
        np.testing.assert_allclose(metric.compute(truth, scorable, weights), wanted, err_msg=metric.info.name)
        np.testing.assert_allclose(metric.compute(truth, scorable, weights[2:]), wanted[2:], err_msg=metric.info.name)


def test_hard_labels_get_no_probability_metric():
    found = scores(truth_of([0, 1, 1, 0], [0.5, 0.5]), from_decision([0, 1, 0, 0]))
    assert [found[name].reason for name in ("roc_auc", "pr_auc")] == ["the method gives no score"] * 2
    assert [found[name].reason for name in ("log_loss", "brier")] == ["the method gives no probability"] * 2
    assert found["accuracy"].value == 0.75


def test_undefined_metrics_are_null_with_a_reason():
    silent = scores(truth_of([0, 1], [0.5, 0.5]), from_decision([0, 0]))
    assert np.isnan(silent["precision"].value)
    assert (silent["precision"].reason, silent["recall"].value) == ("no row is predicted positive", 0)
    one_class = scores(truth_of([0, 0], [0.5, 0.5]), from_probability(np.array([[0.9, 0.1], [0.2, 0.8]])))
    assert one_class["roc_auc"].reason == one_class["balanced_accuracy"].reason == "the test rows have one class"
    assert one_class["recall"].reason == "no test row is positive"


@pytest.mark.parametrize("threshold", ["top:2", "top:40%"])
@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0]])
def test_rows_that_tie_at_a_capacity_share_its_last_place(threshold, order):
    target, ranks = np.array([1, 1, 0, 0, 1])[order], np.array([9.0, 5, 5, 5, 1])[order]
    truth = truth_of(target, [0.5, 0.5], alerts=np.array([4]))
    found = scores(truth, from_decision(np.zeros(5), ranks), threshold)
    assert found["precision"].value == pytest.approx((1 + 1 / 3) / 2)
    assert (found["precision_at_rule"].value, found["recall_at_rule"].value) == pytest.approx((2 / 4, 2 / 3))


@pytest.mark.parametrize("threshold", ["1.5", 0, "nan", "top:0", "top:150%", "costs:0,1", "costs:5", "high"])
def test_a_bad_threshold_is_refused_with_the_choices(threshold):
    with pytest.raises(UsageError, match="prevalence"):
        TASK.metrics(Options(target="y", threshold=threshold), truth_of([0, 1], [0.5, 0.5]))
