"""Rewrite the committed reference run of pmlb6, and its report. About 35 minutes on two cores.

The search is exhaustive, so the table and its costs are those of the article's own protocol.
"""

import shutil
import sys
from pathlib import Path

import harness

ROOT = Path(__file__).resolve().parents[1]

run = harness.bench("pmlb6", search="exhaustive", progress=True)
print(run)
kept = ROOT / "results/reference/pmlb6"
shutil.rmtree(kept, ignore_errors=True)
# Truth and predictions are row by row, and so are part of data that is not ours to publish.
shutil.copytree(run.path, kept, ignore=shutil.ignore_patterns("truth", "predictions"))
harness.load(kept).report(ROOT / "reports/reference/pmlb6")
sys.exit(not run.ok)
