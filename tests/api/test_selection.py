"""PMLB's suites, and choosing among a suite's datasets."""

import gc
import weakref
from pathlib import Path

import pandas as pd
import pytest

import harness
from harness.adapters import pmlb
from harness.api import intake
from harness.api.selection import select


def names(suite, only=(), skip=(), **sizes):
    return [card.name for card in select(suite, only, skip, sizes).datasets]


@pytest.mark.parametrize("suite", ["pmlb_classification", "pmlb_regression"])
def test_the_listing_counts_what_the_suite_runs(suite):
    (listed,) = [row for row in harness.listing()["suites"] if row["name"] == suite]
    assert listed["datasets"] == len(names(suite))


def test_the_suites_hold_every_live_dataset_under_its_true_task():
    classify, regress = (names(f"pmlb.suite:{task}") for task in ("classify", "regress"))
    assert len({*classify, *regress}) == len(classify) + len(regress) == 415
    assert {"banana", "titanic"} <= set(classify), "the pmlb package calls these regression"


def test_size_limits_are_inclusive_and_act_before_any_download():
    assert names("pmlb_classification", min_rows=48842, max_rows=48842) == ["adult"]
    assert names("pmlb_classification", min_features=784, max_features=784) == ["mnist"]
    assert not Path("cache").exists()


def test_a_suites_filter_is_overridden_limit_by_limit_and_its_options_reach_the_members():
    entry = '{ card = "pmlb.suite:classify", options = { splits = 2 } }'
    Path("big.toml").write_text(f"datasets = [{entry}]\nfilter = {{ min_rows = 48000, max_features = 14 }}")
    assert names("big.toml") == ["adult", "poker", "shuttle", "sleep"]
    assert names("big.toml", skip="shuttle", max_features=10) == ["poker"]
    assert names("big.toml", only="iris") == ["iris"]
    (adult,) = select("big.toml", "adult", (), {}).datasets
    assert (adult.options["splits"], adult.options["positive"]) == (2, 0)


def test_other_sources_are_measured_by_reading_them(cli):
    Path("two.toml").write_text('datasets = ["wdbc", "wine"]')
    assert cli("fetch", "two.toml", "--max-features", 13, "--json").json == {"rows": {"wine": 178}}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["bench", "pmlb_classification", "--max-rows", 5], "No dataset of pmlb_classification is left after max_rows"),
        (["bench", "pmlb_classification", "--max-rows", -1], "max_rows: Input should be greater"),
        (["bench", "pmlb_classification", "--skip", "adlut"], "Did you mean 'adult'?"),
        (["bench", "pmlb.suite:classification"], "Did you mean 'classify'?"),
        (["compare", "pmlb:german"], "pmlb:_deprecated_german"),
    ],
)
def test_a_wrong_choice_is_explained(cli, arguments, words):
    done = cli(*arguments)
    assert done.code == 2 and words in done.err


def test_a_dataset_that_cannot_be_prepared_is_named_before_any_fit(cli):
    Path("bad.toml").write_text('datasets = ["wdbc", { card = "wine", options = { drop = ["colour"] } }]')
    done = cli("bench", "bad.toml")
    assert done.code == 2 and done.err.startswith("harness: wine: ") and "colour" in done.err
    assert not Path("results").exists() and not Path("cache/cells").exists()


def test_a_suite_keeps_only_its_latest_dataset_in_memory(monkeypatch):
    prepare, seen, alive = intake.prepare, [], []

    def watched(*arguments):
        gc.collect()
        alive.append(sum(reference() is not None for reference in seen))
        prepared = prepare(*arguments)
        seen.append(weakref.ref(prepared.workload.data))
        return prepared

    monkeypatch.setattr(intake, "prepare", watched)
    entries = ", ".join(f'{{ card = "wine", name = "{name}" }}' for name in "abc")
    Path("three.toml").write_text(f"datasets = [{entries}]")
    run = harness.bench("three.toml", baselines=["linear"], splits=2)
    assert alive == [0, 0, 0]
    assert run.ok and (run.scores.groupby(["split", "metric"])["value"].nunique() <= 1).all()


@pytest.mark.public_data
def test_the_index_is_true_of_the_mirrored_files(mirror):
    listed = pd.read_csv(mirror / "pmlb/index.tsv", sep="\t", index_col="dataset")
    assert {name: entry["sha256"] for name, entry in pmlb.index()["datasets"].items()} == listed["sha256"].to_dict()
    for name in listed.query("mirrored == 1").index:
        source = pmlb.load(name)
        assert (len(source.table), source.table.shape[1] - 1) == pmlb.size(name), name
        assert source.task == "regress" or source.table["target"].nunique() <= 10, name


@pytest.mark.public_data
def test_a_pmlb_suite_runs_what_its_filter_leaves(cli):
    done = cli("bench", "pmlb_classification", "--max-rows", 42, "--splits", 2, "--json", "--no-report")
    assert done.code == 0
    assert [dataset["name"] for dataset in done.json["datasets"]] == ["analcatdata_fraud", "parity5"]


def test_each_dataset_of_a_mixed_suite_runs_the_named_rungs_that_it_has():
    Path("mixed.toml").write_text('datasets = ["wine", "packaged.sklearn:diabetes"]')
    run = harness.bench("mixed.toml", baselines=["majority", "mean", "random"], splits=1)
    ran = run.cells.groupby("dataset")["method"].agg(list).to_dict()
    assert ran == {"wine": ["majority", "random"], "diabetes": ["mean", "random"]}
    with pytest.raises(harness.UsageError, match="Unknown baseline 'meen'"):
        harness.bench("mixed.toml", baselines=["meen", "random"], splits=1)
