"""A user's own suite, with their files, their published values and their methods."""

from pathlib import Path

import pandas as pd
import pytest

SUITE = """
title = "Our paper"
baselines = ["majority"]
options = {{ target = "y", split = "random", splits = 2 }}

[[datasets]]
name = "north"
adapter = "files"
source.path = "data/north.csv"

[[published]]
source = "Our paper, table 1"
metrics = ["accuracy"]
tolerance = [0.001]
rows = [["north", "majority", {}]]

[[published]]
source = "Their paper"
quoted = true
metrics = ["accuracy"]
rows = [["north", "their net", 0.99]]
"""
METHOD = """
from sklearn.dummy import DummyClassifier

class Model(DummyClassifier):
    def fit(self, X, y):
        import helper
        self.strategy, self.constant = "constant", helper.CLASS
        return super().fit(X, y)
"""


@pytest.fixture
def bench(cli):
    Path("paper/data").mkdir(parents=True)
    pd.DataFrame({"x": [row**0.5 % 1 for row in range(200)], "y": [0, 0, 0, 1] * 50}).to_csv(
        "paper/data/north.csv", index=False
    )

    def run(*arguments, published=0.75):
        Path("paper/suite.toml").write_text(SUITE.format(published))
        return cli("bench", "paper/suite.toml", "--jobs", "1", "--no-report", "--json", *arguments)

    return run


def test_published_values_set_the_exit_code(bench):
    for published, code, verdict in (0.75, 0, "reproduced"), (0.8, 1, "differs"):
        done = bench(published=published)
        assert (done.code, [row["verdict"] for row in done.json["published"]]) == (code, [verdict, "quoted"])


def test_adding_a_method_or_editing_its_helper_fits_that_method_alone(bench):
    for folder, constant in ("a", 0), ("b", 1):
        Path(folder).mkdir()
        Path(folder, "model.py").write_text(METHOD)
        Path(folder, "helper.py").write_text(f"CLASS = {constant}")

    def fitted(*methods):
        found = bench(*(f"--method={name}={name}/model.py:Model" for name in methods)).json
        scores = {row["method"]: row["value"] for row in found["scores"] if row["metric"] == "accuracy"}
        return found["cells"]["ran"], [scores[name] for name in methods]

    assert fitted() == (2, [])
    assert fitted("a", "b") == (4, [0.75, 0.25])
    assert fitted("b", "a") == (0, [0.25, 0.75])
    Path("b/helper.py").write_text("CLASS = 1 - 1")
    assert fitted("a", "b") == (2, [0.75, 0.75])
