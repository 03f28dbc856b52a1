"""A method's key moves with all that can change its predictions, and with nothing else."""

import importlib
import os
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from harness.api.methods import resolve_methods
from harness.contract.errors import UsageError
from harness.engine.environment import Environment
from harness.engine.packing import pack

ENVIRONMENT = Environment()


@pytest.fixture(autouse=True)
def _own_modules(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    before = set(sys.modules)
    yield
    forget(set(sys.modules) - before)


def forget(names):
    for name in sorted(names, reverse=True):
        if str(Path.cwd()) in repr(sys.modules[name]):
            del sys.modules[name]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))


def quick_edit(name, old="1", new="2"):
    """Same size and same time: the edit that Python's bytecode cache cannot see."""
    before = Path(name).stat()
    Path(name).write_text(Path(name).read_text().replace(old, new))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


def packed(method, environment=ENVIRONMENT):
    return pack(resolve_methods({"m": method})["m"], environment, ours=False)


def as_worker(method):
    """Call it as a new worker would, with none of the user's modules loaded."""
    path, modules = list(sys.path), set(sys.modules)
    try:
        return pickle.loads(method.content)()
    finally:
        sys.path[:] = path
        forget(set(sys.modules) - modules)


LAZY = "def f():\n    import helper\n    return helper.X"
EDITS = {
    "the file itself": ("m.py:f", {"m.py": "def f(): return 1"}),
    "a helper": ("a/m.py:f", {"a/m.py": "from helper import X\ndef f(): return X", "a/helper.py": "X = 1"}),
    "a lazy helper": ("a/m.py:f", {"a/m.py": LAZY, "a/helper.py": "X = 1"}),
    "a helper's helper": ("m.py:f", {"m.py": LAZY, "helper.py": "from deep import X", "deep.py": "X = 1"}),
    "a helper in the working folder": ("a/m.py:f", {"a/m.py": LAZY, "helper.py": "X = 1"}),
    "a module": ("m:f", {"m.py": LAZY, "helper.py": "X = 1"}),
    "a package": ("p.m:f", {"p/__init__.py": "", "p/m.py": "from .h import X\ndef f(): return X", "p/h.py": "X = 1"}),
    "a file of a package": (
        "src/p/m.py:f",
        {"src/p/__init__.py": "", "src/p/m.py": "def f():\n    from . import h\n    return h.X", "src/p/h.py": "X = 1"},
    ),
    "a folder with no __init__": ("m.py:f", {"m.py": "import n.h\ndef f(): return n.h.X", "n/h.py": "X = 1"}),
    "a computed import": (
        "m.py:f",
        {"m.py": "import importlib\ndef f(): return importlib.import_module('hel' + 'per').X", "helper.py": "X = 1"},
    ),
    "a folder put on the path": (
        "a/m.py:f",
        {"a/m.py": f"import os, sys\nsys.path.insert(0, os.path.abspath('lib'))\n{LAZY}", "lib/helper.py": "X = 1"},
    ),
    "a cached function": ("m.py:f", {"m.py": "import functools\n@functools.cache\ndef f(): return 1"}),
    "a script that cannot travel by value": (
        "m.py:f",
        {"m.py": "import threading\nlock = threading.Lock()\ndef f():\n    with lock: return 1"},
    ),
    "a settings file": (
        "m.py:f",
        {"m.py": "def f():\n    with open('x.txt') as x: return int(x.read())", "x.txt": "1"},
    ),
    "a file named like a library": ("a/random.py:f", {"a/random.py": "import random\ndef f(): return 1"}),
    "a file with an odd name": (
        "my model.v2.py:f",
        {"my model.v2.py": "from scipy.special import expit\nf = lambda: expit(99) * 1"},
    ),
}


@pytest.mark.parametrize(("reference", "files"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_the_key_and_what_runs(reference, files):
    write(files | {"other/unrelated.py": "def g(): return 1"})
    path, other = list(sys.path), packed("other/unrelated.py:g").fingerprint
    first = packed(reference)
    assert as_worker(first) == 1
    assert first.fingerprint is not None
    assert packed(reference).fingerprint == first.fingerprint

    quick_edit(list(files)[-1])
    second = packed(reference)
    assert as_worker(second) == 2
    assert second.fingerprint not in (None, first.fingerprint)
    assert packed("other/unrelated.py:g").fingerprint == other
    assert sys.path == path


def test_neighbours_and_logs_leave_the_key_alone():
    source = "import n.a\ndef f():\n    open('calls.txt', 'a').close()\n    return 'fit.log'"
    write({"m.py": source, "neighbour.py": "X = 1", "n/a.py": "", "n/b.py": "X = 1"})
    first = packed("m.py:f").fingerprint
    write({"neighbour.py": "X = 2", "n/b.py": "X = 2", "calls.txt": "called", "fit.log": "fitted"})
    assert packed("m.py:f").fingerprint == first


def test_a_helper_that_the_caller_imported_is_read_afresh_and_left_in_place():
    write({"m.py": "from helper import X\ndef f(): return X", "helper.py": "X = 1"})
    sys.path.insert(0, str(Path.cwd()))
    helper = importlib.import_module("helper")
    quick_edit("helper.py")
    assert as_worker(packed("m.py:f")) == 2
    assert sys.modules["helper"] is helper
    assert "m" not in sys.modules


def test_an_object_imported_before_an_edit_does_not_take_the_new_codes_key():
    write({"m.py": "def f(): return 1"})
    sys.path.insert(0, str(Path.cwd()))
    module = importlib.import_module("m")
    quick_edit("m.py")
    old = packed(module.f)
    new = packed(importlib.reload(module).f)
    assert (as_worker(old), as_worker(new)) == (1, 2)
    assert old.fingerprint != new.fingerprint


def test_two_folders_with_the_same_file_names_share_one_worker():
    write({"a/m.py": LAZY, "a/helper.py": "X = 1", "b/m.py": LAZY, "b/helper.py": "X = 2"})
    methods = resolve_methods({"a": "a/m.py:f", "b": "b/m.py:f"})
    a, b = (pack(method, ENVIRONMENT, ours=False) for method in methods.values())
    length = len(sys.path)
    assert [pickle.loads(method.content)() for method in (a, b, a, b)] == [1, 2, 1, 2]
    assert a.fingerprint != b.fingerprint
    assert len(sys.path) <= length + 2


def test_parameters_and_the_files_that_they_name_are_in_the_key():
    from sklearn.linear_model import LogisticRegression

    keys = [packed(LogisticRegression(C=c)).fingerprint for c in (1.0, 2.0, 1.0)]
    assert keys[0] == keys[2] != keys[1]
    for name in ("weights.bin", Path("weights.bin")):
        write({"weights.bin": "1"})
        first = packed(LogisticRegression(class_weight=name)).fingerprint
        quick_edit("weights.bin")
        assert packed(LogisticRegression(class_weight=name)).fingerprint != first


def test_an_edit_during_a_run_is_noticed():
    write({"m.py": LAZY, "helper.py": "X = 1"})
    method = packed("m.py:f")
    assert not method.edited()
    os.utime("helper.py", (0, 0))
    assert method.edited()


def install(code, record):
    site = "env/site-packages"
    write(
        {
            f"{site}/mine/__init__.py": "def f():\n    import mine_core\n    return mine_core.X",
            f"{site}/mine_core.py": code,
            f"{site}/mine-1.0.dist-info/METADATA": "Name: mine\nVersion: 1.0\n",
            f"{site}/mine-1.0.dist-info/RECORD": f"mine_core.py,sha256={record},5\n",
            f"{site}/mine-1.0.dist-info/entry_points.txt": "[harness.methods]\nours = mine:f\n",
        }
    )
    return str(Path(site).absolute())


def test_reinstalling_under_the_same_version_moves_the_methods_key_and_no_baselines():
    from harness.tasks import get_task

    def keys():
        environment = Environment()
        ours = environment.digest, pack(get_task("classify"), environment, ours=True).fingerprint
        plug_in = pack(importlib.import_module("mine").f, environment, ours=True).fingerprint
        return packed("ours", environment).fingerprint, plug_in, ours

    sys.path.insert(0, install("X = 1", "aaa"))
    before = keys()
    install("X = 2", "bbb")
    assert [old == new for old, new in zip(before, keys(), strict=True)] == [False, False, True]


def test_code_that_cannot_be_traced_to_files_runs_but_is_never_cached():
    cell = {"__name__": "notebook_cell"}
    exec("def f(): return 1", cell)
    write({"m.py": "def f():\n    import sys\n    sys.path.append('lib')\n    import helper\n    return helper.X"})
    write({"lib/helper.py": "X = 1"})
    for method in map(packed, (cell["f"], "m.py:f")):
        assert (as_worker(method), method.fingerprint) == (1, None)


KINDS = """
import enum, functools, logging, re, typing
from dataclasses import dataclass, field
import numpy as np, pydantic
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

log = logging.getLogger("kinds")
class Colour(enum.Enum):
    RED = "red"
class Pair(typing.NamedTuple):
    a: int = 1
class Settings(pydantic.BaseModel):
    depth: int = 3
@dataclass(frozen=True)
class Frozen:
    words: frozenset = frozenset("abcdefgh")
    squash: object = lambda x: x
    sizes: list = field(default_factory=lambda: [1, 2])
class Estimator(BaseEstimator):
    def fit(self, X, y, sample_weight=None):
        log.info(re.compile("a+"))
        return super().get_params() if y in {"yes", "no", "maybe"} else (Colour.RED, Pair(), Settings())
    @property
    def size(self): return (1, 2), (1, 2)
def make(k):
    return lambda: k * np.ones(2)
frozen, closure, other_closure, bound = Frozen(), make(1), make(2), Estimator().fit
partial = functools.partial(make, np.arange(3))
pipeline = make_pipeline(FunctionTransformer(lambda x: np.log1p(x)), Estimator())
"""
PRINT_KEYS = """
from harness.api.methods import resolve_methods
from harness.engine.environment import Environment
from harness.engine.packing import pack
environment = Environment()
for name in "Frozen frozen Estimator closure other_closure bound partial pipeline".split():
    print(pack(resolve_methods({"m": f"kinds.py:{name}"})["m"], environment, ours=False).fingerprint)
"""


def test_keys_are_equal_across_processes(capsys):
    write({"kinds.py": KINDS})
    exec(PRINT_KEYS, {})
    here = capsys.readouterr().out.split()
    # The second process reads the first one's bytecode, and orders its sets differently.
    there = subprocess.check_output([sys.executable, "-c", PRINT_KEYS], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert there.decode().split() == here
    assert len(set(here) - {"None"}) == 8


@pytest.mark.parametrize(
    ("reference", "source", "message"),
    [
        ("m.py:f", "import sys\nsys.exit(0)", r"exits when imported \(m.py, line 2\)"),
        ("m.py:f", "x = 1\n1 / 0", r"ZeroDivisionError.*m.py, line 2"),
        ("m.py:f", "def f(:", r"SyntaxError.*line 1"),
        ("m.py:modle", "def model(): ...", "Did you mean 'model'"),
        ("m.py:x", "x = 3", "Give a model"),
        ("m.py", "", "Which object"),
        ("m.py:", "", "NAME=file.py:object"),
        ("absent.py:f", "", "there is no file"),
        ("absent:f", "", "No module named 'absent'"),
        ("absent", "", "Unknown installed method"),
    ],
)
def test_a_bad_reference_is_refused_with_its_cause(reference, source, message):
    write({"m.py": source})
    path = list(sys.path)
    with pytest.raises(UsageError, match=message):
        resolve_methods({"m": reference})
    assert sys.path == path
    assert "m" not in sys.modules
