"""The forecast task beside statsforecast and utilsforecast, and the `ltsf` suite. About four minutes on two cores.

The Python lines leave imports out on both sides. The peer gets the better of one process and two, except with
Theta on 50,000 series, where it gets the count that won on 5,000.
Name cases (naive, theta, m3, ltsf) to run those alone.
"""

import json
import os
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from common import HARNESS, in_turn, report, scratch, timed, timed_command
from forecast_script import cross_validate

import harness
from harness.adapters.forecasting import competition

NAIVE = ["naive", "seasonal_naive", "mean", "moving_average", "drift"]
ALL = [*NAIVE, "ses", "theta"]
COLUMNS = {"target": "y", "time_col": "ds", "series_col": "unique_id"}


def monthly(count, length=60):
    rng = np.random.default_rng(0)
    waves = np.sin(2 * np.pi * (np.arange(length) / 12 + rng.random((count, 1)))) * rng.uniform(0, 20, (count, 1))
    values = 100 + waves + rng.normal(size=(count, length)).cumsum(axis=1) + rng.normal(0, 2, (count, length))
    names = np.array([f"item {number}" for number in range(count)], dtype=object).repeat(length)
    months = np.tile(pd.date_range("2020-01-01", periods=length, freq="MS"), count)
    return pd.DataFrame({"unique_id": names, "ds": months, "y": values.ravel()})


def ours(table, names, horizon, windows=1):
    run = harness.compare(table, **COLUMNS, horizon=horizon, season=12, splits=windows, baselines=names, cache=False)
    assert len(run.lifts)
    return run


def agree(scores, theirs):
    mase = scores[scores["metric"] == "mase"].groupby("method")["value"].mean()
    np.testing.assert_allclose(mase[list(theirs)], list(theirs.values()), rtol=1e-4)


def race(case, table, names, target=None, horizon=6, freq="MS", windows=1, jobs=(1, 2)):
    """Returns the peer's better number of processes."""
    sides = [partial(cross_validate, table, names, 12, horizon, windows, n, freq) for n in jobs]
    own, *others = in_turn(*(partial(timed, side) for side in [partial(ours, table, names, horizon, windows), *sides]))
    peers = dict(zip(jobs, others, strict=True))
    best = min(peers, key=lambda n: peers[n].seconds)
    agree(own.result.scores, peers[best].result)
    report(f"forecast, {case}, {windows} window{'s' * (windows > 1)}, Python", own, peers[best], target)
    if "theta" in names:
        fits = own.result.cells["seconds"]
        fitting = max(fits.max(), fits.sum() / min(joblib.cpu_count(), len(fits)))
        print(f"  time outside the fits: {1 - fitting / own.seconds:.0%} (target on 50,000 series: under 15%)")
    return best


def race_commands(case, table):
    table.to_parquet("sales.parquet")
    options = ", ".join(f"{name} = {value!r}" for name, value in (COLUMNS | {"horizon": 6, "splits": 1}).items())
    card = f"name = 'sales'\nadapter = 'files'\nsource.path = 'sales.parquet'\noptions = {{ {options} }}"
    Path("sales.toml").write_text(f"baselines = {NAIVE}\n[[datasets]]\n{card}\n")
    command = [*HARNESS, "bench", "sales.toml", "--json", "--no-report", "--no-cache"]
    script = [sys.executable, Path(__file__).with_name("forecast_script.py"), "sales.parquet", ",".join(NAIVE), 1]
    own, peer = in_turn(partial(timed_command, command), partial(timed_command, script))
    agree(pd.DataFrame(json.loads(own.result)["scores"]), json.loads(peer.result))
    report(f"forecast, {case}, CLI", own, peer)


def main(cases):
    usual, large = monthly(5_000), monthly(50_000)
    ours(monthly(20), ALL, 6)
    cross_validate(monthly(20), ALL, 12, 6, 1, 1, "MS")
    if "naive" in cases:
        for table, size, target in ((usual, "5,000", None), (large, "50,000", 3)):
            race(f"{size} series, five naive models", table, NAIVE, target)
            race_commands(f"{size} series, five naive models", table)
    if "theta" in cases:
        # A cell has one core, so with a single window Theta leaves the other idle.
        best = race("5,000 series, with SES and Theta", usual, ALL)
        race("50,000 series, with SES and Theta", large, ALL, 1.5, windows=2, jobs=[best])
    if "m3" in cases:
        m3 = competition("M3", "monthly").table.set_axis(["unique_id", "ds", "y"], axis="columns")
        race("M3 monthly, with SES and Theta", m3, ALL, horizon=18, freq=1)
    if "ltsf" in cases and os.environ.get("HARNESS_DATA_MIRROR"):
        report("ltsf, whole suite (target: under 120 s)", timed_command([*HARNESS, "bench", "ltsf"]))


if __name__ == "__main__":
    with scratch():
        main(sys.argv[1:] or ["naive", "theta", "m3", "ltsf"])
