"""Real `dask scheduler` and `dask worker` processes on loopback. Workers have their own folders and import path."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

import harness
from harness.engine import cluster as cluster_module

SUITE = 'datasets = ["wdbc", "wine"]\nbaselines = ["majority", "linear"]\noptions.splits = 3\n'
ROOT = Path(harness.__file__).parents[1]

# Notes each parcel that reaches a worker's memory, from the client or from another worker.
ARRIVALS = """
from pathlib import Path

class Noting(dict):
    def __setitem__(self, key, value):
        if isinstance(value, bytes):
            with Path("arrivals.txt").open("a") as file:
                print(len(value), file=file)
        super().__setitem__(key, value)

def dask_setup(worker):
    worker.state.data = worker.memory_manager.data = Noting()
"""

PROJECT = {
    "model.py": """
import json, os, signal, time
from pathlib import Path
import psutil
from sklearn.naive_bayes import GaussianNB

HERE = Path(__file__).parent

class Lazy(GaussianNB):
    def fit(self, X, y):
        import helper
        from tools.scaling import FACTOR
        assert HERE == Path(helper.__file__).parent == Path(__file__).parent
        assert os.environ.get("ON_WORKER", "") in str(HERE), "it read the client's disk"
        self.var_smoothing = helper.SMOOTHING * FACTOR * json.loads((HERE / "settings.json").read_text())
        return super().fit(X, y)

class Hangs(GaussianNB):
    def fit(self, X, y):
        time.sleep(600)

class Crashes(GaussianNB):
    def fit(self, X, y):
        os._exit(137)

class Sabotaged(GaussianNB):
    def fit(self, X, y):
        if Path(os.environ.get("DOOM", "nothing")).exists():
            psutil.Process().parent().send_signal(signal.SIGKILL)
            time.sleep(600)
        return super().fit(X, y)
""",
    "helper.py": "SMOOTHING = 0.001",
    "settings.json": "2",
    "tools/__init__.py": "",
    "tools/scaling.py": "FACTOR = 3",
}


class Dask:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        flags = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file found.json"
        self._start("scheduler", ["scheduler", *flags.split()])
        self.address = until(lambda: json.loads((folder / "scheduler/found.json").read_text())["address"])

    def worker(self, name, *flags, **variables):
        (self.folder / name).mkdir(exist_ok=True)
        usual = "--host 127.0.0.1 --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0 --memory-limit 0"
        arguments = ["worker", self.address, *usual.split(), "--name", name, "--local-directory", self.folder / name]
        return self._start(name, [*arguments, *flags], ON_WORKER=str(self.folder / name), **variables)

    def wait_for(self, count):
        from distributed import Client

        with Client(self.address, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == count)

    def _start(self, name, arguments, **variables):
        (self.folder / name).mkdir(exist_ok=True)
        variables = os.environ | {"PYTHONPATH": str(ROOT), "HARNESS_CACHE_DIR": os.devnull} | variables
        with (self.folder / name / "log.txt").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments]
            process = psutil.Popen(command, cwd=self.folder / name, env=variables, stdout=log, stderr=subprocess.STDOUT)
        self.processes.append(process)
        return process

    def stop(self):
        for process in self.processes:
            kill(process)


def kill(process):
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                each.kill()
    process.wait()


def until(condition):
    for _ in range(2400):
        with suppress(OSError, ValueError):
            if found := condition():
                return found
        time.sleep(0.05)
    pytest.fail("It never happened.")


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    started = Dask(tmp_path_factory.mktemp("cluster"))
    yield started
    started.stop()


@pytest.fixture
def dask(scheduler):
    """A scheduler with no worker yet, and the user's project in the working directory."""
    Path("suite.toml").write_text(SUITE)
    Path("tools").mkdir()
    for name, text in PROJECT.items():
        Path(name).write_text(text)
    yield scheduler
    while scheduler.processes[1:]:
        kill(scheduler.processes.pop())
    scheduler.wait_for(0)
    for name in ("helper", "tools", "tools.scaling"):
        sys.modules.pop(name, None)


def test_scores_match_a_local_run_and_each_dataset_reaches_each_worker_once(dask, cli):
    Path("arrivals.py").write_text(ARRIVALS)
    # One runs under a nanny, as `dask worker` does by default, and so is a daemon.
    workers = {"first": ["--nanny"], "second": ["--no-nanny"]}
    for name, flags in workers.items():
        dask.worker(name, *flags, "--preload", Path("arrivals.py").absolute())
    dask.wait_for(2)
    arguments = "bench", "suite.toml", "--method", "lazy=model.py:Lazy", "--json", "--no-report"
    remote = cli(*arguments, "--scheduler", dask.address)
    assert remote.json["cells"] == {"ran": 18, "cached": 0, "failed": 0}
    local = cli(*arguments, "--no-cache")
    assert (remote.json["scores"], remote.json["lifts"]) == (local.json["scores"], local.json["lifts"])
    for name in workers:
        sizes = Counter((dask.folder / name / "arrivals.txt").read_text().split())
        assert len(sizes) >= 2 and set(sizes.values()) == {1}, "the code and a dataset or two, once each"
        assert not list((dask.folder / name).rglob("harness-*")), "the run's files are gone"
    assert cli(*arguments).json["cells"]["cached"] == 18, "the same software shares this machine's cache"


def test_a_hang_and_a_crash_cost_their_own_cells_and_no_worker(dask):
    worker = dask.worker("sturdy", "--no-nanny")
    methods = {"hangs": "model.py:Hangs", "crashes": "model.py:Crashes", "lazy": "model.py:Lazy"}
    run = harness.compare("wine", methods=methods, baselines=[], splits=1, timeout=3, scheduler=dask.address)
    assert run.cells["status"].tolist() == ["timeout", "crashed", "ok"]
    assert "137" in run.cells["message"][1]
    assert worker.poll() is None
    assert not [child for child in worker.children() if "LokyProcess" in " ".join(child.cmdline())]


def test_a_worker_killed_midway_changes_no_score(dask):
    """The first worker holds the only copy of the data, and dies in a fit. The second joins after that."""
    doomed = dask.worker("doomed", "--no-nanny", DOOM=str(Path("suite.toml").absolute()))
    methods = {"mine": "model.py:Sabotaged"}
    running = ThreadPoolExecutor(1).submit(
        harness.bench, "suite.toml", methods=methods, scheduler=dask.address, cache=False
    )
    until(lambda: doomed.poll() is not None or running.done())
    dask.worker("heir", "--no-nanny")
    remote = running.result(timeout=120)
    assert doomed.poll() == -9
    assert remote.counts == {"ran": 18, "cached": 0, "failed": 0}
    pd.testing.assert_frame_equal(remote.scores, harness.bench("suite.toml", methods=methods, cache=False).scores)


def test_results_from_other_versions_are_cached_apart_and_noted(dask, tmp_path):
    record = tmp_path / "other/joblib-0.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: joblib\nVersion: 99.0\n")
    dask.worker("other", "--no-nanny", PYTHONPATH=os.pathsep.join(map(str, [record.parent, ROOT])))

    def run(scheduler):
        return harness.compare("wine", baselines=["majority"], splits=2, scheduler=scheduler)

    first = run(dask.address)
    assert "joblib 99.0" in first.results.manifest.notes[0]
    assert [first.counts["cached"], run(dask.address).counts["cached"], run(None).counts["cached"]] == [0, 2, 0]


def test_a_worker_with_other_harness_code_is_refused(dask, cli, tmp_path):
    shutil.copytree(ROOT / "harness", tmp_path / "older/harness")
    (tmp_path / "older/harness/extra.py").write_text("")
    dask.worker("older", "--no-nanny", PYTHONPATH=str(tmp_path / "older"))
    done = cli("bench", "suite.toml", "--scheduler", dask.address)
    assert done.code == 2 and "other code of baseline-harness" in done.err


def test_a_scheduler_without_workers_is_named(dask, cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "SECONDS_WITHOUT_WORKERS", 0.1)
    done = cli("bench", "suite.toml", "--scheduler", dask.address)
    assert done.code == 2 and f"dask worker {dask.address}" in done.err


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{port}", "carrier-pigeon://127.0.0.1:{port}"])
def test_an_unreachable_scheduler_is_named_and_nothing_is_left(cli, monkeypatch, form):
    monkeypatch.setattr(cluster_module, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = form.format(port=unused.getsockname()[1])
        done = cli("compare", "wine", "--scheduler", address)
    assert done.code == 2 and f"No Dask scheduler answers at {address}" in done.err
    assert not Path("results").exists()


def test_without_the_extra_the_message_says_how_to_install_it(scheduler, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    done = cli("compare", "wine", "--scheduler", scheduler.address)
    assert done.code == 2 and "[dask]" in done.err
