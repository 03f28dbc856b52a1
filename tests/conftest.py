"""Every test gets its own working directory and cache, and none can reach a host other than this one."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from harness.cli import main

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

MIRROR = os.environ.get("HARNESS_DATA_MIRROR")


def pytest_configure():
    # A request for any real host goes to a closed local port instead.
    os.environ.update(dict.fromkeys(["http_proxy", "https_proxy"], "http://127.0.0.1:9"))
    os.environ["no_proxy"] = "127.0.0.1,localhost"
    # Tests already run in parallel.
    os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1"))


def pytest_make_parametrize_id(val, argname):
    # Compressed bytes hold a timestamp, and parallel test processes must agree on every id.
    return argname if isinstance(val, bytes) else None


def pytest_runtest_setup(item):
    if item.get_closest_marker("public_data") and not MIRROR:
        reason = "needs public data: set HARNESS_DATA_MIRROR"
        (pytest.fail if os.environ.get("HARNESS_REQUIRE_DATA") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def mirror():
    """The mirror's folder, for tests marked `public_data`."""
    return Path(MIRROR)


@dataclass
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture
def cli():
    """Runs the real command line: in this process, which is quicker, or with `fresh=True` in a new one."""

    def run(*arguments, fresh=False):
        arguments = list(map(str, arguments))
        if fresh:
            done = subprocess.run([sys.executable, "-m", "harness", *arguments], capture_output=True, text=True)
            return Finished(done.returncode, done.stdout, done.stderr)
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            try:
                code = main(arguments)
            except SystemExit as stop:
                code = stop.code
        return Finished(code, out.getvalue(), err.getvalue())

    return run
