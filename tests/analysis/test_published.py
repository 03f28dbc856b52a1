import json

import pytest
from samples import write_suite

import harness

TABLE = """
[[published]]
source = "A paper"
metrics = ["roc_auc"]
tolerance = [0.001]
{}
rows = [["data", "{}", {}]]
"""
CLAIM = """
[[claims]]
text = "A claim."
method = "linear"
over = "majority"
metric = "roc_auc"
datasets = ["data"]
{}
"""


@pytest.mark.parametrize(
    ("setting", "method", "value", "verdict", "code"),
    [
        ("", "majority", 0.5, "reproduced", 0),
        ("", "majority", 0.502, "differs", 1),
        ('approximate = "Its seeds are unknown."', "majority", 0.5, "approximate", 0),
        ('approximate = "Its seeds are unknown."', "majority", 0.6, "differs", 1),
        ("quoted = true", "DeepNet", 0.9, "quoted", 0),
    ],
)
def test_verdicts_set_the_exit_code(cli, setting, method, value, verdict, code):
    done = cli("bench", write_suite(extra=TABLE.format(setting, method, value)), "--json", "--no-report")
    (row,) = done.json["published"]
    assert (row["verdict"], row["published"], done.code) == (verdict, value, code)
    assert row["ours"] == (None if verdict == "quoted" else 0.5)


def test_another_seed_is_not_compared_with_published_values(cli):
    done = cli("bench", write_suite(extra=TABLE.format("", "majority", 0.9)), "--seed", 5, "--no-report")
    assert done.code == 0
    assert "not compared" in done.out


def test_claims_are_reported_and_never_fail_a_run():
    settings = [
        'measure = "every_gain"\nat_least = 0.1',
        'measure = "mean_gain"\nat_most = 0.1',
        'measure = "sign_change"\ncount = 0',
    ]
    run = harness.bench(write_suite(extra="".join(map(CLAIM.format, settings))))
    assert list(run.claims["verdict"]) == ["holds", "does not hold", "holds"]
    assert run.ok


def test_a_claim_about_one_way_of_running_a_method_is_not_checked_on_another():
    claim = CLAIM.format('measure = "mean_gain"\nat_least = 0.1\nneeds.summary = "{}"')
    cells = harness.bench(write_suite()).cells
    summary = json.loads(cells.query("method == 'linear'")["details"].iloc[0])["summary"]
    run = harness.bench(write_suite(extra=claim.format(summary) + claim.format("another")))
    assert list(run.claims["verdict"]) == ["holds", "not checked"]
    assert run.claims["ours"][1] == "needs summary = another"
