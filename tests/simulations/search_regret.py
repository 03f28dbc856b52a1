"""What the raced search gives up against the exhaustive one: on pmlb6, and on ten datasets that its design never saw.

Regret is the best candidate's five-fold AUC under scikit-learn, minus that of the candidate which the race chose.
About 20 minutes on two cores; finished cells are cached.
"""

import json
import tempfile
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


def searched(suite, search, folder):
    run = harness.bench(suite, splits=1, search=search, out=folder, progress=True)
    cells = run.cells.query("method == 'boosted_tuned'").set_index("dataset")
    scores = run.scores.query("method == 'boosted_tuned' and metric == 'roc_auc'").set_index("dataset")
    details = pd.DataFrame(map(json.loads, cells["details"]), index=cells.index)
    return details.assign(test=scores["value"], cpu=cells["cpu_seconds"])


with tempfile.TemporaryDirectory() as temporary:
    for suite in ("pmlb6", unseen_suite(Path(temporary))):
        raced, exhaustive = (searched(suite, search, temporary) for search in ("raced", "exhaustive"))
        pairs = zip(exhaustive["validation"], raced["winner"], strict=True)
        table = pd.DataFrame(
            {
                "regret": [max(scores) - scores[chosen] for scores, chosen in pairs],
                "test AUC, raced - exhaustive": raced["test"] - exhaustive["test"],
                "CPU saved": exhaustive["cpu"] / raced["cpu"],
            }
        )
        table.loc["mean"] = table.mean()
        print(table.round(5).to_string(), flush=True)
