"""A cell that hangs or dies costs that cell alone, and a run that dies resumes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from samples import table, write_suite
from sklearn.dummy import DummyClassifier

import harness
from harness.engine.slot import Slot


def methods(*names):
    return [part for name in names for part in ("--method", f"{name}=code/debug.py:{name}")]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_each_way_of_failing_is_named_and_the_rest_finish(cli):
    failing = {"raises": "error", "quits": "error", "exits": "crashed", "segfaults": "crashed", "sleeps": "timeout"}
    arguments = [write_suite(splits=1), *methods(*failing, "talks"), "--timeout", 4, "--jobs", 2]
    done = cli("bench", *arguments, "--json", "--no-report", fresh=True)
    assert done.code == 1
    statuses = {row["method"]: row["status"] for row in done.json["scores"]}
    assert statuses == failing | dict.fromkeys(["majority", "linear", "talks"], "ok")
    assert all(row["value"] is None for row in done.json["scores"] if row["status"] != "ok")
    assert done.json["cells"] == {"ran": 8, "cached": 0, "failed": 5}
    messages = harness.load("results/suite").cells.set_index("method")["message"]
    assert "asked to fail" in messages["raises"]
    assert "137" in messages["exits"]
    assert "SIGSEGV" in messages["segfaults"]


def test_one_worker_and_two_give_the_same_scores():
    options = {"target": "y", "split": "random", "splits": 2, "cache": False}
    one, two = (harness.compare(table(), jobs=jobs, **options).scores for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_run_leaves_no_workers_and_resumes(cli, monkeypatch, stop, code):
    arguments = ["bench", write_suite(), *methods("sleeps"), "--jobs", "1", "--json", "--no-report"]
    parent = subprocess.Popen(
        [sys.executable, "-m", "harness", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: list(Path().glob("asleep-*")) and len(list(Path("cache/cells").glob("*/*.parquet"))) >= 2)
    workers = psutil.Process(parent.pid).children(recursive=True)
    finished = len(list(Path("cache/cells").glob("*/*.parquet")))
    # A terminal sends Ctrl-C to the whole group; SIGKILL reaches the parent alone.
    (os.killpg if stop == signal.SIGINT else os.kill)(parent.pid, stop)
    assert parent.wait(60) == code
    wait_for(lambda: not any(map(alive, workers)))
    assert workers
    assert "Traceback" not in parent.stderr.read()
    assert cli("report", "results/suite").code == 2

    monkeypatch.setenv("NAP", "0")
    resumed = cli(*arguments).json["cells"]
    assert resumed["cached"] >= finished
    assert (resumed["ran"] + resumed["cached"], resumed["failed"]) == (6, 0)
    assert len(list(Path("results/suite").iterdir())) == 1


def workers_of(**methods):
    """The processes that are left after a run."""
    assert harness.compare("wine", methods=methods, baselines=[], splits=1, jobs=1, cache=False).ok
    return {child.pid for child in psutil.Process().children() if alive(child)}


def test_a_worker_outlives_a_library_model_but_not_the_users_own_code():
    Path("mine.py").write_text("from sklearn.dummy import DummyClassifier\ndef build(): return DummyClassifier()\n")
    first = workers_of(plain=DummyClassifier())
    assert workers_of(plain=DummyClassifier(strategy="uniform")) == first
    assert workers_of(mine="mine.py:build") < first


def test_forked_workers_draw_their_own_numbers_and_may_start_processes(cli):
    Path("mine.py").write_text(
        "import os, pathlib, joblib, numpy\nfrom sklearn.dummy import DummyClassifier\n"
        "def dies():\n"
        "    pathlib.Path(f'drew {numpy.random.random()}').touch()\n"
        "    os._exit(1)\n"
        "def spreads():\n"
        "    assert os.getpid() not in joblib.Parallel(2)(joblib.delayed(os.getpid)() for _ in range(2))\n"
        "    return DummyClassifier()\n"
    )
    methods = ["--method", "mine.py:dies", "--method", "mine.py:spreads", "--baseline", "majority"]
    done = cli("compare", "wine", *methods, "--splits", 2, "--json", "--no-report", fresh=True)
    statuses = {row["method"]: row["status"] for row in done.json["scores"]}
    assert statuses == {"majority": "ok", "dies": "crashed", "spreads": "ok"}
    assert len(list(Path().glob("drew *"))) == 2


SCRIPT = """
import multiprocessing
import harness, joblib
from sklearn.ensemble import BaggingClassifier

def run(jobs):
    methods = {"bagged": BaggingClassifier(n_jobs=jobs)}
    return harness.compare("wine", methods=methods, baselines=["majority"], splits=2, jobs=jobs, cache=False).ok

print("started")
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(run, [1])
for _ in range(2):
    assert run(2)
    joblib.Parallel(2)(joblib.delayed(abs)(n) for n in range(2))
"""


def test_an_unguarded_script_runs_once_and_quietly_beside_joblib_and_in_a_pool():
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "started\n", "")


def test_a_file_named_like_a_standard_module_does_not_reach_a_starting_worker():
    Path("random.py").write_text("raise RuntimeError")
    slot = Slot()
    assert slot.call(abs, -1) == 1
    slot.close()


def test_a_reader_that_leaves_early_is_no_failed_cell():
    command = [sys.executable, "-m", "harness", "list"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
