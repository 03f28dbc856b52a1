from pathlib import Path

import numpy as np
import pytest
from forecasting import COLUMNS, long, seasonal
from scipy import stats

import harness
from harness.catalog.loading import CATALOG


def test_the_command_line_scores_a_users_function(cli):
    long(seasonal(12) | {"flat": np.full(60, 3.0)}).to_csv("sales.csv", index=False)
    Path("mine.py").write_text("def last(history, horizon):\n    return [history[-1]] * horizon\n")
    flags = "--target y --time-col ds --series-col unique_id --horizon 6 --method mine=mine.py:last --jobs 1"
    done = cli("compare", "sales.csv", *flags.split(), "--json", "--no-report")
    assert done.code == 0
    assert {(row["split"], row["status"]) for row in done.json["scores"]} == {(0, "ok"), (1, "ok"), (2, "ok")}
    lifts = {(row["method"], row["over"]): row for row in done.json["lifts"] if row["metric"] == "mase"}
    assert (lifts["mine", "naive"]["estimate"], lifts["mine", "naive"]["verdict"]) == (0, "tie")
    assert lifts["mine", "seasonal_naive"]["low"] < lifts["mine", "seasonal_naive"]["high"]
    assert lifts["theta", "naive"]["verdict"] == "better"
    assert {row["code"]: row["message"] for row in done.json["checks"]}["no_scale"].startswith("3 of 39")
    examples, by_horizon = harness.load("results/sales").results.charts["sales"]
    assert [line.label for line in examples.panels[0].series] == ["actual", "mine", "seasonal_naive", "naive"]
    mase = np.mean([r["value"] for r in done.json["scores"] if (r["method"], r["metric"]) == ("mine", "mase")])
    assert np.mean(by_horizon.panels[0].series[0].y) == pytest.approx(mase)


def test_one_series_gets_its_interval_from_the_windows():
    table = long(seasonal(1, 200))
    run = harness.compare(table, **COLUMNS, horizon=4, splits=20, baselines=["naive", "seasonal_naive"], jobs=1)
    scores = run.scores.query("metric == 'mase'").pivot(index="split", columns="method", values="value")
    expected = stats.ttest_rel(scores["naive"], scores["seasonal_naive"]).confidence_interval()
    lift = run.lifts.query("metric == 'mase' and method == 'seasonal_naive'").iloc[0]
    assert lift["high"] - lift["low"] == pytest.approx(expected.high - expected.low, rel=0.15)

    once = harness.compare(table, **COLUMNS, horizon=4, splits=1, baselines=["naive", "seasonal_naive"], jobs=1)
    assert set(once.lifts["verdict"]) == {"undetermined"}


@pytest.mark.parametrize(
    ("suite", "only", "reproduced"),
    [
        ("tourism", ["tourism_yearly", "tourism_monthly"], 4),
        ("m3", ["m3_yearly", "m3_monthly"], 2),
        pytest.param("m3", ["m3_all"], 12, marks=pytest.mark.public_data),
        pytest.param("m4", [], 30, marks=pytest.mark.public_data),
        pytest.param("carparts", [], 6, marks=pytest.mark.public_data),
        pytest.param("ltsf", ["etth2_192", "exchange_96", "ili_24", "ili_60"], 8, marks=pytest.mark.public_data),
    ],
)
def test_published_values_reproduce(suite, only, reproduced):
    # statsforecast's Theta takes most of these suites' time, and has no published value.
    text = (CATALOG / "suites" / f"{suite}.toml").read_text()
    Path("quick.toml").write_text(text.replace(', "theta_statsforecast"' if suite == "m4" else ', "theta"', ""))
    verdicts = harness.bench("quick.toml", only=only, jobs=1).published["verdict"].value_counts()
    assert verdicts["reproduced"] == reproduced
    assert "differs" not in verdicts
