"""A task that lives outside the package gets caching, lifts, the gate and the report."""

import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from sklearn.metrics import mean_pinball_loss

import harness

EXAMPLE = Path(__file__).parents[2] / "examples" / "toy_task"
METHOD = "from sklearn.linear_model import QuantileRegressor\nmodel = QuantileRegressor(quantile={}, alpha=0)\n"


@pytest.fixture
def plug_in(tmp_path):
    """What an editable install leaves: the module on the import path, and metadata that advertises it."""
    folder = shutil.copytree(EXAMPLE, tmp_path / "plug_in")
    points = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["entry-points"]
    info = folder / "toy_task-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: toy-task\nVersion: 1.0\n")
    lines = [f"[{group}]\n{name} = {value}\n" for group, own in points.items() for name, value in own.items()]
    (info / "entry_points.txt").write_text("".join(lines))
    sys.path.insert(0, str(folder))
    yield folder
    sys.modules.pop("toy_task", None)


def test_it_is_under_100_lines():
    assert sum(len((EXAMPLE / name).read_text().splitlines()) for name in ("toy_task.py", "pyproject.toml")) < 100


def test_it_gets_caching_lifts_the_gate_and_the_report(cli, plug_in):
    def compare(quantile):
        Path("mine.py").write_text(METHOD.format(quantile))
        arguments = "deliveries:400 --level 0.8 --name toy --method mine=mine.py:model --jobs 1 --no-report --json"
        return cli("compare", *arguments.split()).json

    first = compare(0.8)
    assert first["cells"] == {"ran": 15, "cached": 0, "failed": 0}
    verdicts = {lift["over"]: lift["verdict"] for lift in first["lifts"] if lift["method"] == "mine"}
    assert verdicts == {"constant": "better", "linear": "tie"}
    run = harness.load("results/toy")
    rows = run.predictions(method="mine", split=0)
    score = run.scores.query("method == 'mine' and split == 0")["value"].item()
    assert score == pytest.approx(mean_pinball_loss(rows["target"], rows["bound"], alpha=0.8))

    assert compare(0.8)["cells"] == {"ran": 0, "cached": 15, "failed": 0}
    assert cli("gate", "results/toy", "--beats", "constant", "--save", "gate.json").code == 0
    assert compare(0.3)["cells"] == {"ran": 5, "cached": 10, "failed": 0}
    gated = cli("gate", "results/toy", "--against", "gate.json")
    assert gated.code == 1
    assert "mine has become worse on toy: pinball loss" in gated.out

    assert cli("report", "results/toy").code == 0
    assert "pinball loss" in Path("reports/toy/index.html").read_text()
    assert {"name": "quantile"} in cli("list", "tasks", "--json").json["tasks"]


def test_editing_the_task_moves_its_key(plug_in):
    from harness.engine.environment import Environment
    from harness.engine.packing import pack
    from harness.tasks import get_task

    before = pack(get_task("quantile"), Environment(), ours=True).fingerprint
    with (plug_in / "toy_task.py").open("a") as source:
        source.write("# edited\n")
    assert pack(get_task("quantile"), Environment(), ours=True).fingerprint not in (None, before)


def test_a_broken_plug_in_is_named(cli, plug_in):
    (plug_in / "toy_task.py").write_text("raise RuntimeError('no licence key')")
    refused = cli("compare", "deliveries:400")
    assert refused.code == 2
    assert "toy_task:TASK" in refused.err
    assert "no licence key" in refused.err
