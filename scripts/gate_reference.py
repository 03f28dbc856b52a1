"""Rewrite the reference that the tests gate the baselines against. Run it when one changes on purpose."""

import sys
import tempfile
from pathlib import Path

import harness

REFERENCE = Path(__file__).resolve().parents[1] / "tests" / "starter_reference.json"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        run = harness.bench("starter", seed=0, out=out)
        try:
            print(run.gate(against=REFERENCE))
        except harness.UsageError as error:
            print(error, file=sys.stderr)
        print(f"Wrote {run.save_reference(REFERENCE)}")
