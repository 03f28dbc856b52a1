"""Cohorts and randomised trials: those that dependencies ship, DeepSurv's files, and a generator."""

from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import pandas as pd

from harness.adapters import files
from harness.contract.data import Protocol, Source, Split
from harness.contract.errors import unknown


def _shipped(package: str, folder: str, name: str) -> Source:
    """Read without importing the package, which takes far longer."""
    tables = {path.stem: path for path in Path(str(distribution(package).locate_file(folder))).rglob("*.csv")}
    if name not in tables:
        raise unknown(f"{package} dataset", name, sorted(tables))
    return files.load(tables[name])


def lifelines(name: str) -> Source:
    return _shipped("lifelines", "lifelines/datasets", name)


def causaldata(name: str) -> Source:
    return _shipped("causaldata", "causaldata", name)


def deepsurv(file: Path, official: bool = True) -> Source:
    """Training rows, then test rows. Unless `official` is false, that split comes with them."""
    import h5py

    with h5py.File(file) as stored:
        parts = {
            name: pd.DataFrame(part["x"][:], dtype=float).add_prefix("x").assign(time=part["t"][:], event=part["e"][:])
            for name, part in (("train", stored["train"]), ("test", stored["test"]))
        }
    table = pd.concat(parts.values(), ignore_index=True).astype({"time": float})
    train, test = np.split(np.arange(len(table)), [len(parts["train"])])
    description = f"DeepSurv's split: {len(train):,} training and {len(test):,} test rows."
    extras = {"protocol": Protocol([Split(train, test)], "holdout", description)} if official else {}
    return Source(table, extras, "survival", {"target": "time", "event_col": "event"})


def campaign(rows: int = 6000, treated_share: float = 0.5, effect: float = 0.2, seed: int = 0) -> Source:
    """A synthetic randomised offer. Those who buy most gain nothing from it, so a response model misses.

    The offer adds `effect` to the chance that a customer idle for over 60 days buys, and takes a quarter of that
    from one who has opted out of marketing. `true_effect` holds each row's sum, and is the score column.
    """
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "days_idle": rng.integers(0, 120, rows),
            "past_spend": rng.lognormal(4, 0.8, rows).round(2),
            "age": rng.integers(18, 80, rows),
            "channel": rng.choice(["web", "shop", "phone"], rows),
            "opted_out": 1 * (rng.random(rows) < 0.25),
            "offer": 1 * (rng.random(rows) < treated_share),
        }
    )
    usual = 0.1 + 0.55 * (1 - table["days_idle"] / 120) + 0.2 * table["past_spend"] / (table["past_spend"] + 60)
    table["true_effect"] = effect * ((table["days_idle"] > 60) - table["opted_out"] / 4)
    table["bought"] = 1 * (rng.random(rows) < usual + table["offer"] * table["true_effect"])
    options = {"target": "bought", "treatment_col": "offer", "score_col": "true_effect"}
    return Source(table, task="uplift", options=options)
