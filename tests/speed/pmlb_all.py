"""Every mirrored PMLB dataset through the untuned ladder, beside a `cross_validate(n_jobs=-1)` loop.

Needs HARNESS_DATA_MIRROR as a folder. The argument is the number of folds: by default 5, as in scikit-learn. The loop
leaves cores idle unless that is a multiple of them. About 200 s on two cores.
"""

import json
import os
import sys
from pathlib import Path

import numpy as np
from common import HARNESS, report, scratch, timed_command

import harness

SPLITS = int(sys.argv[1]) if sys.argv[1:] else 5
FILES = {path.parent.name: path for path in sorted(Path(os.environ["HARNESS_DATA_MIRROR"]).glob("pmlb/*/*.tsv.gz"))}


def same_problem(run):
    """What the script needs in order to make the same fits."""
    return {
        dataset.name: {
            "path": str(FILES[dataset.name].absolute()),
            "task": dataset.task,
            "features": [name for name, role in dataset.roles.items() if role in ("numeric", "categorical")],
            "categorical": [name for name, role in dataset.roles.items() if role == "categorical"],
            "tests": [run.folder.truth(position, split).columns["row"].tolist() for split in range(SPLITS)],
        }
        for position, dataset in enumerate(run.results.manifest.datasets)
    }


with scratch():
    Path("all.toml").write_text(f"datasets = {json.dumps([f'pmlb:{name}' for name in FILES])}")
    command = [*HARNESS, "bench", "all.toml", "--splits", SPLITS, "--no-report", "--json"]
    ours = timed_command(command)
    run = harness.load("results/all")
    Path("problem.json").write_text(json.dumps(same_problem(run)))
    theirs = timed_command([sys.executable, Path(__file__).with_name("pmlb_all_script.py"), "problem.json"])
    report(f"{len(FILES)} PMLB datasets, {SPLITS} folds, {len(run.cells):,} cells", ours, theirs, target=1.6)
    report("the same, unchanged rerun", timed_command(command))

    share = run.cells["seconds"].sum() / (run.results.manifest.provenance.jobs * ours.seconds)
    print(f"Cells by status: {run.cells['status'].value_counts().to_dict()}")
    print(f"Fit and predict took {share:.1%} of workers x the whole command's time (target 80%).")
    means = run.scores.query("metric in ('accuracy', 'r2')").groupby(["method", "dataset"])["value"].mean()
    for method in ("linear", "boosted"):
        gaps = [abs(means[method, name] - scores[method]) for name, scores in json.loads(theirs.result).items()]
        print(f"{method}: accuracy or R2 is within 0.01 of the script's on {np.sum(np.less(gaps, 0.01))} datasets")
        assert method == "linear" or np.nanmedian(gaps) < 0.005, "the two do not make the same fits"
