"""What the harness adds to a cell, and whether memory grows with their number. About 100 s on two cores.

Overhead is the whole command's time less the time inside fit and predict, with one worker, over the number of cells.
It includes start-up, scoring, the cache, the stored run and the lifts.
"""

import json
import sys
from pathlib import Path

from common import HARNESS, report, scratch, timed, timed_command

import harness

SPLITS = int(sys.argv[1]) if sys.argv[1:] else 250
RUNGS, TARGET_MS = ["majority", "prior", "random"], 5
METHOD = """
import numpy as np

class Even:
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)
"""


def measure(case, timing):
    cells = harness.load("results/many").cells
    assert (cells["status"] == "ok").all()
    overhead = 1000 * (timing.seconds - cells["seconds"][~cells["cached"]].sum()) / len(cells)
    report(f"{len(cells):,} cells, {case}", timing)
    verdict = f" (target {TARGET_MS} ms: {'met' if overhead < TARGET_MS else 'MISSED'})" * (len(cells) >= 10_000)
    print(f"    {overhead:.2f} ms a cell{verdict}; {1000 * timing.seconds / len(cells):.2f} ms with the fits")


for datasets in (1, 10):
    with scratch():
        Path("even.py").write_text(METHOD)
        # Each has its own seed, or they would share cached cells.
        entries = ", ".join(f'{{ card = "wdbc", name = "d{n}", options = {{ seed = {n} }} }}' for n in range(datasets))
        Path("many.toml").write_text(f"datasets = [{entries}]\nbaselines = {json.dumps(RUNGS)}")
        flags = ["--splits", SPLITS, "--method", "even=even.py:Even", "--jobs", 1, "--no-report"]
        measure("command line", timed_command([*HARNESS, "bench", "many.toml", *flags]))
        measure("unchanged rerun", timed_command([*HARNESS, "bench", "many.toml", *flags]))
        settings = {"splits": SPLITS, "methods": {"even": "even.py:Even"}, "jobs": 1, "cache": False}
        measure("Python, no cache", timed(lambda settings=settings: harness.bench("many.toml", **settings).lifts))
