"""Clustering benchmarks in the layout of Gagolewski's suite: a file of points, and a file of their labels."""

from pathlib import Path

import numpy as np
import pandas as pd

from harness.contract.data import Source


def load(points: Path, labels: Path) -> Source:
    table = pd.DataFrame(np.loadtxt(points, ndmin=2)).rename(columns=lambda position: f"x{position + 1}")
    return Source(table.assign(group=np.loadtxt(labels, dtype=np.int64)), task="cluster", options={"target": "group"})
