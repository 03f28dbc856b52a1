"""What the survival and uplift benchmarks share. Their rivals loop over draws, so a few are timed and scaled up."""

import json
import os
import sys
from pathlib import Path

import numpy as np
from common import HARNESS, Timed, report, timed, timed_command

import harness
from harness.scoring.bootstrap import DRAWS, Scored, bootstrap


def race_metrics(case, task, truth, prediction, metrics, one_draw, draws):
    """`one_draw(rows)` gives the library's values of `metrics` on a resample. Each side has one core."""
    rows = len(truth.units)
    ones = np.ones((1, rows))
    own = [metric.compute(truth, task.scorable(truth, prediction), ones)[0] for metric in metrics]
    np.testing.assert_allclose(own, one_draw(np.arange(rows)), atol=1e-3)
    ours = timed(lambda: bootstrap({0: truth}, [Scored(0, task.scorable(truth, prediction), metrics)]))
    loop = timed(lambda: [one_draw(sample) for sample in np.random.default_rng(0).integers(rows, size=(draws, rows))])
    report(f"{case} (peer: {draws} draws, scaled)", ours, Timed(loop.seconds * DRAWS / draws, loop.peak_mb, None), 10)


def race_ladder(case, table, options, script, draws, agreeing):
    """The whole ladder with its intervals, from the same CSV file and on the same holdout."""
    table.to_csv("data.csv", index=False)
    options = {**options, "test_frac": 0.2}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = timed_command([*HARNESS, "compare", "data.csv", *flags, "--no-cache", "--no-report"])
    call = timed(lambda: harness.compare("data.csv", cache=False, **options))
    np.save("test.npy", call.result.predictions(method=agreeing[0])["row"].to_numpy())
    peer = timed_command([sys.executable, Path(__file__).with_name(script), draws * os.cpu_count()])
    theirs = json.loads(peer.result)
    own = call.result.scores.set_index(["method", "metric"])["value"][agreeing]
    # The metrics agree exactly, as `race_metrics` shows. Our rungs encode columns better, so they may score higher.
    print(f"{case}: {' '.join(agreeing)} is {own:.4f}, and the peer's {theirs['score']:.4f}")
    assert own > theirs["score"] - 0.01
    extra = theirs["looping"] * (DRAWS / (draws * os.cpu_count()) - 1)
    report(f"{case}, CLI (peer's draws scaled)", command, Timed(peer.seconds + extra, peer.peak_mb, None), 2)
    in_process = Timed(peer.seconds - theirs["importing"] + extra, peer.peak_mb, None)
    report(f"{case}, Python (peer's draws scaled)", call, in_process, 2)
    bare = Timed(peer.seconds - theirs["looping"], peer.peak_mb, None)
    report(f"{case}, CLI (peer gives no intervals)", command, bare)
