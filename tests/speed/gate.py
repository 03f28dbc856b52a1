"""The gate beside a script that bootstraps the same paired AUC difference with scikit-learn, on every core.

`python tests/speed/gate.py OLD.parquet NEW.parquet` is that script.
"""

import json
import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

DRAWS = 400


def change(old, new, weights):
    def auc(part):
        return roc_auc_score(part["target"], part["score"], sample_weight=weights[part["row"]])

    return np.mean([auc(after) - auc(before) for before, after in zip(old, new, strict=True)])


def draws(old, new, rows, seeds):
    return [change(old, new, np.random.default_rng(seed).poisson(1, rows)) for seed in seeds]


def script(*files):
    tables = [pd.read_parquet(file, columns=["split", "row", "target", "score"]) for file in files]
    old, new = ([part for _, part in table.groupby("split")] for table in tables)
    rows = tables[0]["row"].max() + 1
    spread = np.std(Parallel(-1)(delayed(draws)(old, new, rows, s) for s in np.split(np.arange(DRAWS), 8)), ddof=1)
    estimate = change(old, new, np.ones(rows))
    return {"estimate": estimate, "passed": bool(estimate + 1.96 * spread >= 0)}


def measure(rows):
    from common import HARNESS, report, timed, timed_command
    from sklearn.datasets import make_classification
    from sklearn.naive_bayes import GaussianNB

    import harness

    features, target = make_classification(rows, 10, random_state=0)
    table = pd.DataFrame(features).add_prefix("x").assign(y=target)
    runs = {}
    for name, smoothing in {"old": 1e-1, "new": 1e-9}.items():
        methods = {"mine": GaussianNB(var_smoothing=smoothing)}
        runs[name] = harness.compare(table, "y", methods=methods, baselines=[], split="random", splits=4, out=name)
        runs[name].predictions().to_parquet(f"{name}.parquet")
    runs["old"].save_reference("gate.json")
    files = "old.parquet", "new.parquet"
    ours = timed_command([*HARNESS, "gate", "new", "--against", "gate.json", "--margin", "0.01", "--json"])
    theirs = timed_command([sys.executable, __file__, *files])
    estimates = json.loads(ours.result)["comparisons"][0]["estimate"], json.loads(theirs.result)["estimate"]
    np.testing.assert_allclose(*estimates, atol=1e-12)
    report(f"gate, {rows:,} rows, 4 splits, CLI", ours, theirs, 2)
    ours, theirs = timed(lambda: runs["new"].gate(runs["old"])), timed(lambda: script(*files))
    assert ours.result.passed == theirs.result["passed"]
    report(f"gate, {rows:,} rows, 4 splits, Python", ours, theirs, 2)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(script(*sys.argv[1:])))
    else:
        from common import scratch

        for size in (10_000, 100_000):
            with scratch():
                measure(size)
