from pathlib import Path

import numpy as np
import pytest
from samples import DEBUG_LEARNER, QUICK, table, write_suite
from scipy import stats
from sklearn.metrics import roc_auc_score

import harness


def lift_of(run, method, over, metric="roc_auc"):
    (row,) = run.lifts.query("method == @method and over == @over and metric == @metric").itertuples()
    return row


def test_repeated_splits_get_nadeau_and_bengios_interval():
    run = harness.compare(table(), "y", test_frac=0.2, **QUICK | {"splits": 6})
    scores = run.scores.query("metric == 'roc_auc'").pivot(index="split", columns="method", values="value")
    gains = scores["linear"] - scores["majority"]
    # The allowances of docs/statistics.md, with the positives that six splits are expected to test between them.
    events = run.results.manifest.datasets[0].effective_units * 200 * (1 - 0.8**6) / 240
    spread = 1.15 * np.sqrt((1 / 6 + 40 / 160) * gains.var() + 0.25 / events**2)
    expected = stats.t.interval(0.95, 5, gains.mean(), spread)
    found = lift_of(run, "linear", "majority")
    assert (found.low, found.high) == pytest.approx(expected)
    assert (found.verdict, lift_of(run, "majority", "linear").verdict) == ("better", "worse")


def test_one_split_agrees_with_a_plain_bootstrap():
    run = harness.compare(table(2000), "y", test_frac=0.5, **QUICK | {"splits": 1})
    rows = run.predictions(method="linear")
    target, score = rows["target"].to_numpy(), rows["probability_1"].to_numpy()
    plain = stats.bootstrap((target, score), roc_auc_score, paired=True, n_resamples=400, method="percentile", rng=0)
    found = lift_of(run, "linear", "majority")
    assert found.estimate == pytest.approx(roc_auc_score(target, score) - 0.5)
    assert found.high - found.estimate == pytest.approx(1.96 * plain.standard_error, rel=0.15)


def test_a_method_that_fails_on_one_split_is_not_averaged_over_the_others(cli):
    suite = write_suite()
    fine = harness.bench(suite)
    tested = [set(fine.predictions(method="linear", split=split)["row"]) for split in range(2)]
    only_in_second_training = table().loc[min(tested[0] - tested[1]), "x"]
    Path("code/flaky.py").write_text(
        DEBUG_LEARNER.replace(
            'X["x"].iloc[0] > self.when_first_x_above', f'(X["x"] == {only_in_second_training}).any()'
        )
    )
    done = cli("bench", suite, "--method", "flaky=code/flaky.py:raises", "--no-report")
    run = harness.load("results/suite")
    assert done.code == 1
    assert list(run.cells.query("method == 'flaky'")["status"]) == ["ok", "error"]
    lifts = run.lifts.query("method == 'flaky'")
    assert lifts["estimate"].isna().all()
    assert set(lifts["verdict"]) == {"undetermined"}
    assert all("error" in line for line in done.out.splitlines() if line.startswith("flaky "))
    assert "asked to fail" in done.out


def test_in_sample_scores_have_no_lifts():
    assert harness.compare(table(), "y", baselines=["majority", "linear"], split="in_sample").lifts.empty
