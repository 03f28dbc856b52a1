"""`harness compare` beside a scikit-learn script with the same rungs, splits, metrics and resamples.

Both sides have their imports done and their workers running before the clock starts. The script's 1,000 resamples
would take up to ten minutes, so fewer are timed and that part of its time is scaled up.
"""

from dataclasses import replace
from functools import partial

import compare_script as script
from common import HARNESS, in_turn, report, scratch, timed, timed_command

import harness

RESAMPLES = 1000


def ours(frame, splits):
    return harness.compare(frame, "y", splits=splits, cache=False).lifts, harness.load("results/data")


def agree(run, theirs):
    """The trees see the columns in another order, which moves them a little."""
    found = run.scores.query("metric == 'roc_auc'").groupby("method")["value"].mean()
    for name, tolerance in {"prior": 0, "stump": 0.002, "one_feature": 0.002, "linear": 0.002, "boosted": 0.01}.items():
        assert abs(found[name] - theirs[name]) <= tolerance, (name, found[name], theirs[name])


def fitting(run):
    print(f"{'  of which fitting, summed over workers':<52} {run.cells['seconds'].sum():8.2f} s", flush=True)


def one_holdout(rows, timed_resamples):
    frame = script.table(rows)
    mine, fits = timed(partial(ours, frame, 1)), timed(partial(script.holdout, frame))
    draws = timed(partial(script.resampled, *fits.result, timed_resamples))
    actual, predictions = fits.result
    agree(mine.result[1], {name: script.scores(name, actual, own)["roc_auc"] for name, own in predictions.items()})
    theirs = replace(fits, seconds=fits.seconds + draws.seconds * RESAMPLES / timed_resamples)
    report(f"holdout, {rows:,} rows (peer scaled from {timed_resamples} draws)", mine, theirs, target=5)
    fitting(mine.result[1])
    return mine


def folds(rows):
    frame = script.table(rows)
    mine, theirs = in_turn(lambda: timed(partial(ours, frame, 5)), lambda: timed(partial(script.over_folds, frame)))
    agree(mine.result[1], {name: own["test_roc_auc"].mean() for name, own in theirs.result.items()})
    report(f"5 folds, {rows:,} rows", mine, theirs, target=2)
    fitting(mine.result[1])


def command(rows, *flags):
    script.table(rows).to_csv("table.csv", index=False)
    return timed_command([*HARNESS, "compare", "table.csv", "--target", "y", "--no-cache", *flags])


if __name__ == "__main__":
    with scratch():
        cold = command(5_000, "--splits", 1, "--no-report")
        report("CLI, holdout, 5,000 rows", cold)
        report("CLI, 5 folds, 5,000 rows, with the report", command(5_000))
        report("CLI, holdout, 330,000 rows (limit 1,024 MB)", command(330_000, "--no-report"))
        small = script.table(500)
        ours(small, 5), script.resampled(*script.holdout(small), 4), script.over_folds(small)
        warm = one_holdout(5_000, 100)
        print(f"{'start-up: the CLI less the warm call':<52} {cold.seconds - warm.seconds:8.2f} s")
        folds(5_000)
        folds(50_000)
        tenth = timed(partial(ours, script.table(33_000), 1))
        report("holdout, 33,000 rows", tenth)
        growth = one_holdout(330_000, 20).seconds / tenth.seconds
        print(f"ten times the rows: {growth:.1f}x the time (target at most 12x: {'met' if growth <= 12 else 'MISSED'})")
