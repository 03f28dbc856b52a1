from pathlib import Path

import pandas as pd
import pytest
from samples import table, write_suite

from harness.catalog import loading
from harness.tasks import BUILT_IN, options_of


@pytest.mark.parametrize("name", loading.suite_names())
def test_shipped_suites_use_only_options_that_their_tasks_have(name):
    suite = loading.load_suite(name)
    assert suite.title
    for card in suite.datasets:
        if card.task:
            assert {*suite.options, *card.options} <= set(options_of(card.task).model_fields)


def test_no_two_cards_share_a_name():
    names = [name for path in (loading.CATALOG / "cards").glob("*.toml") for name in loading.read_toml(path)]
    assert sorted(names) == sorted(loading.cards())


def test_starter_runs_every_task_offline(cli, monkeypatch):
    monkeypatch.delenv("HARNESS_DATA_MIRROR", raising=False)
    done = cli("bench", "starter", "--json")
    assert done.code == 0
    assert {dataset["task"] for dataset in done.json["datasets"]} == set(BUILT_IN)
    assert done.json["cells"]["failed"] == 0
    assert max(map(len, cli("report", "results/starter").out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("baselines =", "baseline =", "Did you mean 'baselines'"),
        ('"linear"', '"liner"', "Did you mean 'linear'"),
        ("splits = 2", "splits = 0", "splits"),
        ("target =", "taget =", "target"),
        ('"files"', '"fils"', "Did you mean 'files'"),
        ("[[datasets]]", "[[datasets]", "line 3"),
    ],
)
def test_a_mistake_in_a_suite_is_named(cli, old, new, message):
    suite = Path(write_suite())
    suite.write_text(suite.read_text().replace(old, new))
    done = cli("bench", suite)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_files_that_a_suite_names_are_found_beside_it(cli):
    folder = Path("elsewhere")
    folder.mkdir()
    suite = folder / write_suite(folder, splits=1)
    suite.write_text(suite.read_text().replace("splits = 1", 'splits = 1, predictions = { theirs = "theirs.csv" }'))
    pd.DataFrame({"row": range(200), "probability": 0.1 + 0.8 * table()["y"]}).to_csv(
        folder / "theirs.csv", index=False
    )
    scores = cli("bench", suite, "--json", "--no-report").json["scores"]
    assert [row["value"] for row in scores if (row["method"], row["metric"]) == ("theirs", "roc_auc")] == [1.0]


def test_unknown_names_list_the_choices(cli):
    assert "Did you mean 'pmlb6'" in cli("bench", "pmbl6").err
    assert "Did you mean 'adult'" in cli("bench", "pmlb6", "--only", "adlt").err
    assert "pmlb6" in [suite["name"] for suite in cli("list", "--json").json["suites"]]


@pytest.mark.public_data
def test_fetch_lets_a_suite_run_without_the_mirror(cli, monkeypatch):
    assert cli("fetch", "pmlb6", "--only", "churn").code == 0
    monkeypatch.delenv("HARNESS_DATA_MIRROR")
    assert cli("fetch", "pmlb6", "--only", "churn", "--json").json == {"rows": {"churn": 5000}}
