"""A small table, and a learner that misbehaves on request."""

from pathlib import Path

import numpy as np
import pandas as pd

QUICK = {"baselines": ["majority", "linear"], "split": "random", "splits": 2}

DEBUG_LEARNER = """
import ctypes, os, sys, time
from pathlib import Path
from sklearn.dummy import DummyClassifier


class Debug(DummyClassifier):
    def __init__(self, action="fit", when_first_x_above=-99):
        super().__init__()
        self.action, self.when_first_x_above = action, when_first_x_above

    def fit(self, X, y):
        if X["x"].iloc[0] > self.when_first_x_above:
            getattr(self, "_" + self.action)()
        return super().fit(X, y)

    def _fit(self): pass
    def _print(self): print("chatter"); os.system("echo more chatter")
    def _error(self): raise RuntimeError("asked to fail")
    def _exit(self): os._exit(137)
    def _quit(self): sys.exit(0)
    def _segfault(self): ctypes.string_at(0)
    def _sleep(self):
        Path(os.environ.get("MARKS", "."), f"asleep-{os.getpid()}").touch()
        time.sleep(float(os.environ.get("NAP", 600)))


fine, talks, raises, exits, quits, segfaults, sleeps = map(
    Debug, ["fit", "print", "error", "exit", "quit", "segfault", "sleep"]
)
"""


def table(rows=200, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, rows)).round(4)
    return pd.DataFrame({"x": x, "z": z, "y": (x + random.normal(size=rows) > 0.5).astype(int)})


def write_suite(folder=Path(), extra="", splits=2):
    """suite.toml on data.csv, with debug.py in a folder of its own."""
    table().to_csv(folder / "data.csv", index=False)
    (folder / "code").mkdir(exist_ok=True)
    (folder / "code/debug.py").write_text(DEBUG_LEARNER)
    (folder / "suite.toml").write_text(
        f"""
        baselines = ["majority", "linear"]
        [[datasets]]
        name = "data"
        adapter = "files"
        source.path = "data.csv"
        options = {{ target = "y", split = "random", splits = {splits} }}
        {extra}
        """
    )
    return "suite.toml"
