"""`make bench SUITE=pmlb6` on one split from a cold cache, beside the plain script. About 17 minutes on two cores.

Name a folder to keep the runs and their caches.
"""

import json
import sys
from pathlib import Path

from common import HARNESS, ROOT, report, scratch, timed_command

import harness

with scratch() as temporary:
    folder = Path(sys.argv[1]) if sys.argv[1:] else temporary

    def bench(search):
        arguments = f"ARGS=--splits 1 --search {search} --out {folder / search}"
        return timed_command(
            ["make", "-C", ROOT, "bench", "SUITE=pmlb6", arguments],
            HARNESS_CACHE_DIR=folder / f"{search}-cache",
        )

    raced = bench("raced")
    report("pmlb6, unchanged rerun", bench("raced"))
    report("harness --help", timed_command([*HARNESS, "--help"]))
    script = timed_command(
        [sys.executable, Path(__file__).with_name("pmlb6_script.py"), folder / "raced-cache/data/pmlb"]
    )
    report("pmlb6, one split, raced", raced, script, target=10)
    report("pmlb6, one split, exhaustive", bench("exhaustive"), script, target=1 / 1.15)
    cells = harness.load(folder / "exhaustive").cells.query("method == 'boosted_tuned'")
    theirs = json.loads(script.result)
    for cell in cells.itertuples():
        winner = json.loads(cell.details)["winner"]
        print(f"{cell.dataset}: exhaustive picks {winner}, the script {theirs[cell.dataset]['winner']}")
