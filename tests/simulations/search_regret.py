"""What the raced search gives up against the exhaustive one: on pmlb6, and on ten datasets that its design never saw.

Regret is the best candidate's five-fold AUC under scikit-learn, minus that of the candidate which the race chose.
The six are raced on four splits, against the committed exhaustive run. About 15 minutes on two cores; finished cells
are cached.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

import harness
from harness.adapters.pmlb import load

UNSEEN = [
    "agaricus_lepiota",
    "allhyper",
    "allrep",
    "ann_thyroid",
    "Hill_Valley_without_noise",
    "led7",
    "wine_quality_white",
    "tic_tac_toe",
    "xd6",
    "GAMETES_Epistasis_2_Way_20atts_0.4H_EDM_1_1",
]


def unseen_suite(folder):
    """The commonest class against the rest; columns of 3 to 12 values are categories."""
    lines = ['baselines = ["boosted_tuned"]', 'options = { pinned = true, split = "random", test_frac = 0.2 }']
    for name in UNSEEN:
        table = load(name).table
        positive = table.pop("target").mode()[0]
        categorical = [column for column in table if 3 <= table[column].nunique() <= 12]
        lines += ["[[datasets]]", f'card = "pmlb:{name}"', f"options.positive = {positive}"]
        lines.append(f"options.categorical = {json.dumps(categorical)}")
    path = folder / "unseen.toml"
    path.write_text("\n".join(lines))
    return path


def searched(run):
    cells = run.cells.query("method == 'boosted_tuned'").set_index(["dataset", "split"])
    scores = run.scores.query("method == 'boosted_tuned' and metric == 'roc_auc'").set_index(["dataset", "split"])
    details = pd.DataFrame(map(json.loads, cells["details"]), index=cells.index)
    return details.assign(test=scores["value"], cpu=cells["cpu_seconds"])


def show(raced, exhaustive):
    raced = searched(raced)
    exhaustive = searched(exhaustive).loc[raced.index]
    pairs = zip(exhaustive["validation"], raced["winner"], strict=True)
    table = pd.DataFrame(
        {
            "regret": [max(scores) - scores[chosen] for scores, chosen in pairs],
            "test AUC, raced - exhaustive": raced["test"] - exhaustive["test"],
            "CPU saved": exhaustive["cpu"] / raced["cpu"],
            "fits": raced["fits"],
        }
    )
    print(table.round(5).to_string(), table.mean().round(5).to_string(), sep="\n", flush=True)


with tempfile.TemporaryDirectory() as temporary:
    bench = partial(harness.bench, out=temporary, progress=True)
    show(bench("pmlb6"), harness.load(Path(__file__).parents[2] / "results/reference/pmlb6"))
    unseen = unseen_suite(Path(temporary))
    show(bench(unseen, splits=1), bench(unseen, splits=1, search="exhaustive"))
