"""Survival metrics and the whole ladder, on SUPPORT and on 100,000 rows like it.

Needs the data and scikit-survival. `--small` runs the first alone.
"""

import sys

import numpy as np
from common import scratch
from lifelines.utils import concordance_index
from looping import race_ladder, race_metrics

from harness.adapters import load_source
from harness.catalog.loading import card
from harness.tasks.survival.curves import Lifetimes
from harness.tasks.survival.metrics import survival_metrics, truth_of
from harness.tasks.survival.task import TASK


def metrics(name, table, draws):
    tested = table.iloc[: len(table) // 5]
    test = Lifetimes(tested["time"].to_numpy(), tested["event"].to_numpy() == 1)
    rows, risk = np.arange(len(tested)), (tested["x0"] + tested["x7"] / 7).to_numpy()
    truth = truth_of(test, test, test.grid(), rows, rows)

    def one_draw(rows):
        return concordance_index(test.time[rows], -risk[rows], test.event[rows])

    race_metrics(f"{name}, concordance", TASK, truth, {"risk": risk}, survival_metrics(truth)[:1], one_draw, draws)


with scratch():
    support = load_source(card("support")).table
    large = support.sample(100_000, replace=True, random_state=0, ignore_index=True)
    # Jittered, so that rows are no copies and no two times tie, which is the costly case.
    measured = [name for name in large if large[name].nunique() > 20]
    large[measured] *= np.random.default_rng(0).lognormal(0, 0.05, (len(large), len(measured)))
    cases = [("SUPPORT", support, 10), ("100,000 rows", large, 1)]
    for name, table, draws in cases[: 1 if "--small" in sys.argv else 2]:
        metrics(name, table, 5 * draws)
        options = {"target": "time", "event_col": "event"}
        race_ladder(name, table, options, "survival_script.py", draws, ("cox", "concordance"))
