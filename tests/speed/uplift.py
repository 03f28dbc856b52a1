"""Uplift metrics and the whole ladder, on Hillstrom and on a million synthetic rows.

Needs the data. `--small` runs the first alone.
"""

import sys
import warnings

import numpy as np
from common import scratch
from looping import race_ladder, race_metrics
from sklift.metrics import qini_auc_score, uplift_at_k, uplift_auc_score

from harness.adapters import load_source
from harness.adapters.trials import campaign
from harness.catalog.loading import card
from harness.tasks.uplift.metrics import truth_of, uplift_metrics
from harness.tasks.uplift.task import TASK

warnings.simplefilter("ignore", FutureWarning)


def metrics(name, table, draws):
    outcome, treated = (table[column].to_numpy()[: len(table) // 5] for column in ("outcome", "treated"))
    rows, score = np.arange(len(outcome)), np.random.default_rng(0).random(len(outcome))
    truth = truth_of(treated == 1, 1.0 * outcome, True, 0.3, rows, rows)

    def one_draw(rows):
        drawn = outcome[rows], score[rows], treated[rows]
        return qini_auc_score(*drawn), uplift_auc_score(*drawn), uplift_at_k(*drawn, "overall")

    race_metrics(f"{name}, 3 metrics", TASK, truth, {"uplift": score}, uplift_metrics(truth, 0)[:3], one_draw, draws)


with scratch():
    hillstrom = load_source(card("hillstrom")).table.query("segment != 'Mens E-Mail'")
    hillstrom = hillstrom.assign(outcome=hillstrom["visit"], treated=1 * (hillstrom["segment"] == "Womens E-Mail"))
    hillstrom = hillstrom.drop(columns=["segment", "visit", "conversion", "spend"])
    large = (
        campaign(1_000_000).table.drop(columns="true_effect").rename(columns={"bought": "outcome", "offer": "treated"})
    )
    cases = [("Hillstrom", hillstrom, 15), ("1,000,000 rows", large, 1)]
    for name, table, draws in cases[: 1 if "--small" in sys.argv else 2]:
        metrics(name, table, 3 * draws)
        options = {"target": "outcome", "treatment_col": "treated"}
        race_ladder(name, table, options, "uplift_script.py", draws, ("two_models", "qini"))
