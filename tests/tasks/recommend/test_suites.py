from pathlib import Path

import pytest

import harness
from harness.catalog.loading import CATALOG

pytestmark = pytest.mark.public_data


def with_baselines(suite, names):
    text = (CATALOG / "suites" / f"{suite}.toml").read_text()
    start = text.index("baselines = [")
    Path("suite.toml").write_text(f"{text[:start]}baselines = {names}{text[text.index(']', start) + 1 :]}")
    return "suite.toml"


def test_dacrema_reproduces():
    run = harness.bench("dacrema", only=["citeulike_cmn", "citeulike_cvae"])
    assert run.published["verdict"].value_counts().to_dict() == {"reproduced": 18, "quoted": 7, "approximate": 3}
    sampled = run.published.query("dataset == 'citeulike_cmn' and verdict != 'quoted'")
    assert sampled["ours"].round(4).tolist() == sampled["published"].tolist()
    chance = run.scores.query("dataset == 'citeulike_cmn' and method == 'random' and metric == 'hit_rate@10'")
    assert chance["value"].item() == pytest.approx(10 / 101, abs=0.015)


def test_amazons_popularity_row_is_matched_only_by_counting_test_items():
    run = harness.bench(with_baselines("amazon", ["popular", "transitions", "popular_with_test"]))
    assert run.published["verdict"].value_counts().to_dict() == {"quoted": 18, "reproduced": 9}
    hit_rates = run.scores.query("metric == 'hit_rate@10'").groupby("method")["value"].agg(list)
    # From an independent implementation; these two rows are not published.
    assert hit_rates["popular"] == pytest.approx([0.0115, 0.0091, 0.0090], abs=0.00005)
    assert hit_rates["transitions"] == pytest.approx([0.0668, 0.0369, 0.0706], abs=0.00005)
    assert run.checks["code"].tolist().count("popularity_counts_test") == 3
