import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.api.compare import request_for
from harness.contract.task import Context
from harness.tasks import get_task

HOSTILE = 'a"\'""" \\\nopen("hacked", "w") # {{ 7*7 }}'


def customers(rows=300):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "row": np.arange(rows),
            "spend": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "plan": random.choice(["basic", "pro", "NA", None, "rare"], rows, p=[0.4, 0.3, 0.2, 0.09, 0.01]),
            "ratio": np.where(np.arange(rows) == 5, np.inf, random.random(rows)),
            "zip": random.choice([2134, 10001, 94110], rows),
            "k": random.integers(5, size=rows),
            "day": pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(900, size=rows), "D"),
            "note": [f"note number {row}" for row in range(rows)],
        }
    )
    signal = frame["spend"].fillna(1) + 2 * (frame["k"] % 2) + (frame["plan"] == "pro") + random.normal(size=rows)
    return frame.assign(y=np.exp(signal))


def binary(frame):
    return frame.assign(y=np.where(frame["y"] > 8, "left", "stayed"))


def with_copies(frame):
    return pd.concat([frame, frame.iloc[:60]], ignore_index=True).assign(row=range(len(frame) + 60))


CASES = {
    "copies": (with_copies(binary(customers())), {"splits": 2}),
    "copies across groups": (
        with_copies(customers()).assign(user=np.where(np.arange(360) % 50, np.arange(360) // 2, np.nan)),
        {"test_frac": 0.3, "splits": 2, "seed": 4},
    ),
    "a class of one": (customers().assign(y=lambda own: [3, *pd.qcut(own["y"][1:], 3, labels=False)]), {"splits": 1}),
    "one against the rest": (customers().assign(y=lambda own: own["k"] + (own["y"] > 8)), {"splits": 1, "positive": 2}),
    "rolling": (binary(customers()), {"time_col": "day", "splits": 2}),
    "periods": (customers(), {"time_col": "day", "valid_from": "2023-06", "test_from": "2024-01", "refit": False}),
    "numbered time": (customers(), {"time_col": "row", "valid_from": 150}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_script_makes_the_same_splits_and_predictions(case):
    frame, options = CASES[case]
    harness.scaffold(frame, "y", out="script.py", **options)
    script = runpy.run_path("script.py")
    request = request_for(frame, None, {"target": "y", **options})
    task = get_task(request.task)
    settings = task.options.parse(request.options, case)
    data = task.prepare(request.source, settings)
    splits = task.protocol(data, settings).splits
    assert [own.test.tolist() for own in splits] == [test.tolist() for _, test in script["splits"]]
    rungs, fold = {rung.name: rung for rung in task.ladder(data, settings).rungs}, task.fold(data, splits[0])
    for model in script["MODELS"]:
        ours = rungs[model.__name__].predict(fold, Context(settings.seed, 1)).columns
        # Solvers stop within their tolerance, at points that depend on the order of the columns.
        tolerance = 2e-3 if model.__name__ == "linear" else 1e-9
        expected = ours.get("probability", ours.get("prediction"))
        np.testing.assert_allclose(model(*script["splits"][0]), expected, rtol=tolerance, atol=tolerance)


def test_the_script_runs_alone_on_the_users_file_and_prints_compares_scores(cli):
    frame = binary(customers()).assign(user=np.arange(300) // 3).rename(columns={"spend": HOSTILE})
    frame.replace({"left": HOSTILE, np.inf: 1.0, "NA": "free"}).to_csv("it's.csv", index=False)
    arguments = ["it's.csv", "--target", "y", "--splits", 2]
    assert cli("scaffold", *arguments, "--out", "code/script.py").code == 0
    text = Path("code/script.py").read_text()
    assert "import harness" not in text
    printed = subprocess.run([sys.executable, "-I", "script.py"], cwd="code", capture_output=True, text=True).stdout
    header, _, *lines = map(str.split, printed.splitlines())
    scores = pd.DataFrame(cli("compare", *arguments, "--jobs", 1, "--json", "--no-report").json["scores"])
    means = scores.groupby(["method", "metric"])["value"].mean()
    assert [line[0] for line in lines] == ["prior", "linear", "boosted"]
    for method, *values in lines:
        assert list(map(float, values)) == pytest.approx([means[method, metric] for metric in header], abs=2e-4)
    assert not list(Path().rglob("hacked"))


def test_a_plain_file_is_read_where_it_is_and_another_kind_is_copied(cli):
    frame = binary(customers())[["spend", "plan", "day", "y"]]
    frame.to_csv("plain.csv", index=False)
    frame.to_csv("german.csv", index=False, sep=";", decimal=",")
    assert "plain.csv" in cli("scaffold", "plain.csv", "--target", "y").out
    assert not list(Path().glob("*_data.csv"))
    cli("scaffold", "german.csv", "--target", "y", "--out", "script.py")
    np.testing.assert_allclose(runpy.run_path("script.py")["X"]["spend"], frame["spend"])
    assert Path("script_data.csv").exists()


def test_an_edited_script_is_replaced_only_by_force(cli):
    Path("script.py").write_text("mine")
    done = cli("scaffold", "wine", "--out", "script.py")
    assert (done.code, Path("script.py").read_text()) == (2, "mine")
    assert "--force" in done.err
    assert cli("scaffold", "wine", "--out", "script.py", "--force").code == 0
