"""Never a stale result, and never a needless fit. Edits to users' code are tested with their packing."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from samples import QUICK, table, write_suite
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import harness


def run(frame=None, **options):
    return harness.compare(table() if frame is None else frame, "y", **(QUICK | options))


def refitted(result):
    return set(result.cells.query("not cached")["method"])


def test_an_unchanged_rerun_fits_nothing_and_overwrites_nothing():
    first, second = run(), run()
    assert (first.counts["ran"], second.counts["ran"]) == (4, 0)
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    assert first.path != second.path
    assert harness.load("results/data").path == second.path


def test_a_rerun_does_not_import_scikit_learn():
    """That import alone would be a third of its time."""
    program = f"import sys, harness; harness.bench({write_suite()!r}); print('sklearn' in sys.modules)"
    runs = [subprocess.run([sys.executable, "-c", program], capture_output=True, text=True) for _ in range(2)]
    assert [done.stdout for done in runs] == ["True\n", "False\n"]


def test_editing_one_data_cell_refits_everything():
    run()
    edited = table()
    edited.loc[7, "x"] += 0.0001
    assert run(edited).counts["cached"] == 0


@pytest.mark.parametrize(("library", "expected"), [("scipy", {"majority", "linear", "mine"}), ("other", {"mine"})])
def test_upgrading_a_library_refits_all_that_may_use_it(library, expected):
    info = Path(f"site/{library}-1.0.dist-info")
    info.mkdir(parents=True)
    sys.path.insert(0, str(info.parent.absolute()))
    for version in ("1.0", "1.1"):
        (info / "METADATA").write_text(f"Name: {library}\nVersion: {version}\n")
        result = run(methods={"mine": GaussianNB()})
    assert refitted(result) == expected


def test_adding_or_reordering_methods_runs_nothing_else():
    bayes, tree = GaussianNB(), DecisionTreeClassifier(max_depth=2, random_state=0)
    run(methods={"bayes": bayes})
    added = run(methods={"bayes": bayes, "tree": tree})
    reordered = run(methods={"tree": tree, "bayes": bayes})
    assert (refitted(added), refitted(reordered)) == ({"tree"}, set())
    by_cell = [own.scores.set_index(["method", "split", "metric"]).sort_index() for own in (added, reordered)]
    pd.testing.assert_frame_equal(*by_cell, check_exact=True)


def test_another_metric_or_more_splits_reuses_the_fits():
    run()
    rescored = run(metric="accuracy")
    assert rescored.counts["ran"] == 0
    assert rescored.lifts["metric"][0] == "accuracy"
    assert run(splits=3).counts == {"ran": 2, "cached": 4, "failed": 0}


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_entry_is_rebuilt(kept):
    first = run()
    entry = next(Path("cache/cells").glob("*/*.parquet"))
    entry.write_bytes(entry.read_bytes()[: int(kept * entry.stat().st_size)])
    second = run()
    assert second.counts["ran"] == 1
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    assert run().counts["ran"] == 0


def test_no_cache_neither_reads_nor_writes():
    run(cache=False)
    assert not Path("cache").exists()
    run()
    assert run(cache=False).counts["cached"] == 0


def test_a_failure_is_never_cached():
    for _ in range(2):
        result = harness.bench(write_suite(splits=1), methods={"mine": "code/debug.py:raises"})
    assert result.counts == {"ran": 1, "cached": 2, "failed": 1}
