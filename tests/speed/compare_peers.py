"""`harness compare` beside skore and lazypredict: a constant, a logistic and a boosted model on the same splits.

The peers run in an environment of their own, .venv-peers/, which the first run makes. Every tool runs in a fresh
process, once to warm up on a few rows and once on the clock. Only the harness works out intervals.
"""

import json
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import compare_script as script
from common import ROOT, in_turn, report, scratch, timed_command
from sklearn.model_selection import RepeatedStratifiedKFold, train_test_split

PEERS = ROOT / ".venv-peers"
RUNGS = ["prior", "linear", "boosted"]
# lazypredict takes no pipeline and encodes the columns its own way, so its logistic model is not quite the same.
TOLERANCE = {"skore": 0.002, "lazypredict": 0.02}
CASES = [(5_000, 1), (50_000, 1), (5_000, 5)]


def with_harness(frame, splits):
    import harness

    run = harness.compare(frame, "y", splits=splits, baselines=RUNGS, cache=False)
    assert len(run.lifts)
    return run.scores.query("method == 'linear' and metric == 'roc_auc'")["value"].mean()


def holdout(frame):
    return train_test_split(frame.drop(columns="y"), frame["y"], test_size=0.2, stratify=frame["y"], random_state=0)


def with_skore(frame, splits):
    import skore

    models = {name: script.models()[name] for name in RUNGS}
    if splits == 1:
        parts = dict(zip(["X_train", "X_test", "y_train", "y_test"], holdout(frame), strict=True))
        reports = {name: skore.EstimatorReport(model, **parts, pos_label=1) for name, model in models.items()}
    else:
        folds = RepeatedStratifiedKFold(n_splits=splits, n_repeats=1, random_state=0)
        data = {"X": frame.drop(columns="y"), "y": frame["y"], "splitter": folds, "pos_label": 1, "n_jobs": -1}
        reports = {name: skore.CrossValidationReport(model, **data) for name, model in models.items()}
    skore.ComparisonReport(reports).metrics.summarize().frame()
    area = reports["linear"].metrics.roc_auc()
    return float(area if splits == 1 else area.to_numpy().ravel()[0])


def with_lazypredict(frame, splits):
    from lazypredict.Supervised import LazyClassifier

    kinds = [script.DummyClassifier, script.LogisticRegression, script.HistGradientBoostingClassifier]
    scores, _ = LazyClassifier(classifiers=kinds, random_state=0).fit(*holdout(frame))
    assert len(scores) == len(kinds)
    return scores.loc["LogisticRegression", "ROC AUC"]


def measure(tool, rows, splits):
    work, frame = globals()[f"with_{tool}"], script.table(rows)
    work(frame.head(300), splits)
    started = time.perf_counter()
    area = work(frame, splits)
    print(json.dumps([time.perf_counter() - started, float(area)]))


def peers_python():
    python, uv = PEERS / "bin" / "python", Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "-q", "--allow-existing", "--python", sys.executable, PEERS], check=True)
    wanted = ["skore", "lazypredict", "psutil", f"scikit-learn=={version('scikit-learn')}"]
    subprocess.run([uv, "pip", "install", "-q", "--python", python, *wanted], check=True)
    subprocess.run([uv, "pip", "tree", "--python", python, "--depth", "0"], check=True)
    return python


def run(python, tool, rows, splits):
    done = timed_command([python, Path(__file__).resolve(), tool, rows, splits])
    seconds, area = json.loads(done.result.splitlines()[-1])
    return replace(done, seconds=seconds, result=area)


def main():
    python = peers_python()
    with scratch():
        for rows, splits in CASES:
            peers = ["skore", "lazypredict"] if splits == 1 else ["skore"]
            tools = {"harness": sys.executable} | dict.fromkeys(peers, python)
            mine, *others = in_turn(*(partial(run, own, tool, rows, splits) for tool, own in tools.items()))
            for peer, theirs in zip(peers, others, strict=True):
                assert abs(mine.result - theirs.result) < TOLERANCE[peer], (peer, mine.result, theirs.result)
                report(f"{peer}, {'holdout' if splits == 1 else f'{splits} folds'}, {rows:,} rows", mine, theirs, 2)


if __name__ == "__main__":
    measure(sys.argv[1], *map(int, sys.argv[2:])) if sys.argv[1:] else main()
