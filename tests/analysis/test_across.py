"""Comparison across datasets, on tables of scores."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit
from statsmodels.stats.multitest import multipletests

from harness.analysis import across
from harness.analysis.beating import beating
from harness.analysis.rank_tests import datasets_needed, rank_tests
from harness.analysis.verdict import Margin
from harness.contract.metric import MetricInfo
from harness.report import across_view, markdown
from harness.report.blocks import Figure
from harness.store.manifest import DatasetRecord, Manifest, MethodRecord, SplitRecord
from harness.store.results import Results

AUC = MetricInfo(name="roc_auc", label="ROC AUC")
RMSE = MetricInfo(name="rmse", label="RMSE", higher_is_better=False)
METHODS = ["majority", "linear", "boosted", "mine"]
WOBBLE = 1e-3 * np.array([1, -1, 2, -2])


def results(means, metric=AUC, statuses=None, copy=False):
    """`means` is [dataset, method]. `statuses` marks the first split of a (dataset, method)."""
    datasets, rows = [], []
    for position, own in enumerate(means):
        name = f"d{position}"
        content = "d0" if copy and position == len(means) - 1 else name
        record = DatasetRecord.model_construct(
            name=name,
            task="t",
            digest=content,
            truth_digest=name,
            options={"seed": position},
            scheme="repeated",
            folds=None,
            splits=[SplitRecord(train=80, test=20, digest="")] * 4,
            floor="majority",
            simple="linear",
            process=None,
            strong="boosted",
            effective_units=500,
            methods=[MethodRecord(name=m, baseline=m != "mine", description="") for m in METHODS],
            metrics=[metric],
            primary=metric.name,
        )
        datasets.append(record)
        for shift, (method, mean) in enumerate(zip(METHODS, own, strict=True)):
            for split, value in enumerate(mean + np.roll(WOBBLE, shift)):
                status = (statuses or {}).get((position, method), "ok") if split == 0 else "ok"
                rows.append((name, method, split, metric.name, value if status == "ok" else np.nan, status))
    scores = pd.DataFrame(rows, columns=["dataset", "method", "split", "metric", "value", "status"])
    draws = pd.DataFrame(columns=["dataset", "method", "split", "metric", "draws"])
    return Results(Manifest.model_construct(datasets=datasets), scores, scores, draws, {})


@pytest.fixture
def means():
    return np.random.default_rng(0).normal([0.5, 0.75, 0.85, 0.86], 0.03, (20, 4))


def mine_over_linear(found):
    (row,) = across.mean_lifts(found).query("method == 'mine' and over == 'linear'").itertuples()
    return row


def test_ranks_and_mean_lifts_agree_with_scipy(means):
    ranks = across.ranks(results(means)).set_index("method")["mean_rank"]
    assert ranks[METHODS].to_numpy() == pytest.approx(stats.rankdata(-means, axis=1).mean(axis=0))
    row = mine_over_linear(results(means))
    assert (row.low, row.high) == pytest.approx(tuple(stats.ttest_rel(means[:, 3], means[:, 1]).confidence_interval()))
    logits = stats.ttest_rel(logit(means[:, 3]), logit(means[:, 1])).confidence_interval()
    assert (row.logit_low, row.logit_high) == pytest.approx(tuple(logits))


def test_wins_ties_and_losses_are_each_datasets_verdict():
    row = mine_over_linear(results([[0.5, 0.7, 0.7, mine] for mine in (0.8, 1.0, 0.701, 0.6)]))
    assert (row.wins, row.ties, row.losses, row.verdict) == (2, 1, 1, "tie")
    assert np.isfinite(row.logit_estimate)


def test_errors_are_compared_in_relative_terms():
    found = results(np.outer([1, 1000, 30], [20, 10, 9, 8]), RMSE)
    row = mine_over_linear(found)
    assert (row.relative, row.estimate, row.wins) == (True, pytest.approx(0.2), 3)
    assert row.low < 0.2 - 1e-5
    assert across.ranks(found)["method"].iloc[0] == "mine"
    assert "+20.0 ±" in beating(found, ["mine"], ["linear"], None, Margin()).notes[0]


def test_a_failure_ranks_last_and_leaves_no_mean():
    found = results([[0.5, 0.7, 0.8, 0.9]] * 3, statuses={(0, "mine"): "timeout"})
    ranks = across.ranks(found).set_index("method")
    assert (ranks.loc["mine", "mean_rank"], ranks.loc["mine", "failed"]) == (2, 1)
    row = mine_over_linear(found)
    assert (row.wins, row.losses, row.verdict, np.isnan(row.estimate)) == (2, 1, "undetermined", True)
    assert "mine (failed on 1)" in markdown.render(across_view.summary_blocks(found))


def test_a_skipped_method_is_compared_where_it_applies_and_is_not_ranked():
    found = results([[0.5, 0.7, 0.8, 0.9]] * 3, statuses={(0, "mine"): "skipped"})
    assert across.ranks(found)["mean_rank"].tolist() == pytest.approx([1, 2, 3, np.nan], nan_ok=True)
    assert mine_over_linear(found).datasets == 2


def test_a_copy_counts_once(means):
    found = results([*means[:3], means[0]], copy=True)
    pd.testing.assert_frame_equal(across.mean_lifts(found), across.mean_lifts(results(means[:3])))
    assert "copies of other datasets: d3" in markdown.render(across_view.blocks(found))
    assert "on 3 datasets" in beating(found, ["mine"], ["linear"], None, Margin()).notes[0]


def test_beats_fails_on_one_dataset_that_is_worse_despite_the_mean():
    found = beating(results([[0.5, 0.7, 0.7, mine] for mine in (0.9, 0.9, 0.6)]), ["mine"], ["linear"], None, Margin())
    assert (found.failures, found.notes[0][:17]) == (["mine is worse than linear on d2."], "mine beats linear")


def test_rank_tests_agree_with_other_libraries_and_group_what_they_cannot_tell_apart(means):
    table = pd.DataFrame(means, columns=METHODS)
    tests = rank_tests(table, relative=False)
    raw = [stats.wilcoxon(table[a], table[b]).pvalue for a, b in tests.pairs]
    assert list(tests.pairs.values()) == pytest.approx(multipletests(raw, method="holm")[1])
    assert tests.friedman == pytest.approx(stats.friedmanchisquare(*means.T).pvalue)
    assert [set(group) for group in tests.groups] == [{"boosted", "mine"}]
    assert rank_tests(table * 0, relative=True).groups == [METHODS]
    table.loc[:15, "mine"] = -np.inf
    assert rank_tests(table, relative=False).pairs["boosted", "mine"] < 0.05


def test_the_diagram_appears_once_a_clean_sweep_could_be_significant():
    needed = datasets_needed(len(METHODS))
    sweep = np.array([0.5, 0.6, 0.7, 0.8]) * np.linspace(1, 1.1, needed)[:, None]
    assert rank_tests(pd.DataFrame(sweep, columns=METHODS), relative=False).groups == []
    assert 6 * stats.wilcoxon(np.arange(1, needed)).pvalue > 0.05
    drawn = [any(isinstance(b, Figure) for b in across_view.blocks(results(own))) for own in (sweep[1:], sweep)]
    assert drawn == [False, True]


def test_what_has_no_score_anywhere_is_left_out(means):
    means[:, 0] = np.nan
    assert "majority" not in markdown.render(across_view.blocks(results(means)))
    assert set(across.mean_lifts(results(means))["over"]) == {"linear", "boosted"}
    assert across_view.blocks(results(means * np.nan)) == []
