"""The real `openml` client against recorded replies on loopback."""

import hashlib
import logging
import os
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from openml_server import API, DROP, HANG, Server, study

import harness
from harness.adapters import openml as adapter
from harness.adapters.openml import client
from harness.contract.errors import UsageError

pytestmark = pytest.mark.public_data

IRIS = "/data/v1/download/61/iris.arff"
SPLITS = "/api_splits/get/3/Task_3_splits.arff"
QUICK = ("--json", "--no-report")


@pytest.fixture
def server(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENML_SKIP_PARQUET", "true")
    monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "openml"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    resolve = socket.getaddrinfo

    def loopback_only(host, *rest, **keywords):
        if host != "127.0.0.1":
            pytest.fail(f"The client tried to reach {host}.")
        return resolve(host, *rest, **keywords)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    import openml

    running = Server(mirror / "openml")
    monkeypatch.setattr(openml.config, "server", running.address + API)
    openml.config.set_retry_policy("human", 1)
    yield running
    running.stop()


def published_folds(mirror):
    results = pd.read_csv(mirror / "openml" / "results_small-8c1h_ref.csv")
    return results.query("task == 'kr-vs-kp' and framework == 'constantpredictor_enc'").sort_values("fold")["acc"]


def test_task_3_gives_the_published_constant_accuracy_on_every_official_fold(server, mirror, cli):
    done = cli("compare", "openml.task:3", "--baseline", "majority", *QUICK)
    ours = [row["value"] for row in done.json["scores"] if row["metric"] == "accuracy"]
    assert np.round(ours, 6).tolist() == published_folds(mirror).tolist()
    assert round(np.mean(ours), 6) == 0.522216
    (dataset,) = done.json["datasets"]
    assert (dataset["name"], dataset["scheme"], dataset["folds"]) == ("openml-task-3", "kfold", 10)


def test_the_pinned_copy_of_task_3_is_the_servers_and_reproduces_the_published_value(server, mirror):
    served = adapter.task(3)
    files = mirror / "openml/datasets/3/data-v1-dl-3.arff.gz", mirror / "openml/tasks/3/datasplits.arff"
    pinned = adapter.recorded(*files, "class")
    assert pinned.table.astype(str).equals(served.table.astype(str))
    for ours, theirs in zip(pinned.extras["protocol"].splits, served.extras["protocol"].splits, strict=True):
        assert np.array_equal(ours.train, theirs.train) and np.array_equal(ours.test, theirs.test)
    run = harness.bench("openml_task3", baselines=["majority"])
    assert run.published["verdict"].tolist() == ["reproduced"]


def test_a_repeated_task_keeps_its_types_gaps_and_splits(server):
    source = adapter.task(1882)
    features, protocol = source.table.drop(columns="class"), source.extras["protocol"]
    assert (features.shape, features.isna().sum().sum(), len(source.options["categorical"])) == ((898, 38), 22175, 32)
    assert source.table["class"].cat.categories.size == 5, "one declared class has no rows"
    assert not (features.dtypes == np.uint8).any()
    assert (protocol.scheme, protocol.folds, len(protocol.splits)) == ("kfold", 10, 100)
    assert (len(protocol.splits[0].train), len(protocol.splits[0].test)) == (808, 90)
    run = harness.compare("openml.task:1882", splits=2)
    accuracy = run.scores.query("metric == 'accuracy'").groupby("method")["value"].mean()
    assert set(run.cells["status"]) == {"ok"} and accuracy[["linear", "boosted"]].min() > accuracy["majority"]


def test_cc18_is_asked_for_at_run_time_and_filtered_before_any_download(server, cli):
    assert cli("list", "suites", "--json").code == 0
    assert server.requests == []
    done = cli("bench", "openml_cc18", "--min-rows", 1000, "--baseline", "majority", *QUICK)
    assert [dataset["name"] for dataset in done.json["datasets"]] == ["kr-vs-kp"]
    assert [row["verdict"] for row in done.json["published"]] == ["reproduced"]
    assert not [path for path in server.requests if "phpFsFYVN" in path or "1882_splits" in path]


def test_a_fetched_suite_needs_no_request(server, cli):
    server.replies[f"{API}/study/7"] = study(7, [3])
    arguments = "fetch", "openml.suite:7", "--max-features", 36, "--json"
    assert cli(*arguments).json == {"rows": {"kr-vs-kp": 3196}}
    server.requests.clear()
    assert cli(*arguments).json == {"rows": {"kr-vs-kp": 3196}}
    assert server.requests == []


def test_a_dataset_brings_its_target_and_is_never_fetched_as_parquet(server, cli, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    done = cli("compare", "openml:61", "--baseline", "majority", "--splits", 2, *QUICK)
    (dataset,) = done.json["datasets"]
    assert (dataset["name"], dataset["task"], dataset["options"]["target"]) == ("openml-61", "classify", "class")
    assert server.requests == [f"{API}/data/61", IRIS]
    assert logging.root.handlers == []


def test_a_damaged_cache_entry_is_fetched_again(server):
    whole = adapter.load(61).table
    (entry,) = Path("cache").rglob("dataset-61.parquet")
    for content in (b"", entry.read_bytes()[:-200]):
        entry.write_bytes(content)
        assert adapter.load(61).table.equals(whole)


def test_a_regression_task_on_one_holdout(server):
    """No such task was recorded, so this is task 3's reply with its kind, target and splits changed."""
    changes = {b"type_id>1<": b"type_id>2<", b"Supervised Classification": b"Supervised Regression"}
    changes |= {b"set_id>3<": b"set_id>61<", b">class<": b">petalwidth<", b"crossvalidation": b"holdout"}
    for old, new in changes.items():
        server.replies[f"{API}/task/3"] = server.replies[f"{API}/task/3"].replace(old, new)
    header = server.replies[SPLITS].lower().partition(b"@data")[0].replace(b"train", b"TRAIN").replace(b"test", b"TEST")
    lines = "".join(f"{'TRAIN' if row % 3 else 'TEST'},{row},0,0\n" for row in range(150))
    server.replies[SPLITS] = header + b"@data\n" + lines.encode()
    run = harness.compare("openml.task:3", baselines=["mean"])
    width, tested = adapter.load(61).table["petalwidth"], np.arange(150) % 3 == 0
    expected = np.sqrt(((width[tested] - width[~tested].mean()) ** 2).mean())
    assert run.scores.query("metric == 'rmse'")["value"].tolist() == [pytest.approx(expected)]


@pytest.mark.filterwarnings("ignore:factorize:FutureWarning")
def test_sparse_data_becomes_a_plain_table(server):
    arff = b"@relation r\n@attribute x numeric\n@attribute class {no,yes}\n@data\n{0 2.5}\n{1 yes}\n{0 1, 1 yes}\n"
    recorded = hashlib.md5(server.replies[IRIS]).hexdigest().encode()
    description = server.replies[f"{API}/data/61"].replace(b">ARFF<", b">Sparse_ARFF<")
    server.replies[f"{API}/data/61"] = description.replace(recorded, hashlib.md5(arff).hexdigest().encode())
    server.replies[IRIS] = arff
    assert adapter.load(61).table.to_dict("list") == {"x": [2.5, 0, 1], "class": ["0.0", "1.0", "1.0"]}


@pytest.mark.parametrize(
    ("path", "reply", "words"),
    [
        (f"{API}/data/61", None, "the server says 'Unknown dataset'"),
        (f"{API}/data/61", (503, b"<html><body>Down for repairs</body></html>"), "cannot be read"),
        (f"{API}/data/61", b"not XML", "cannot be read"),
        (f"{API}/data/61", DROP, "no answer"),
        (f"{API}/data/61", HANG, "silent for 0.3 s"),
        (IRIS, HANG, "silent for 0.3 s"),
        (IRIS, b"@relation cut", "checksum"),
    ],
)
def test_a_failing_server_gives_one_plain_message_and_spoils_nothing(server, cli, monkeypatch, path, reply, words):
    import openml

    monkeypatch.setattr(openml.config, "apikey", "my-own-key")
    working = server.replies.pop(path)
    server.replies |= {path: reply} if reply else {}
    with monkeypatch.context() as impatient:
        impatient.setattr(client, "SECONDS_OF_SILENCE", 0.3 if reply == HANG else 60)
        done = cli("compare", "openml:61")
    assert (done.code, done.err.count("\n")) == (2, 1)
    assert "OpenML's dataset 61" in done.err and words in done.err and "my-own-key" not in done.err
    server.replies[path] = working
    assert adapter.load(61).table.shape == (150, 5)


def test_splits_that_are_cut_short_are_refused_and_not_kept(server):
    whole = server.replies[SPLITS]
    server.replies[SPLITS] = whole[: whole.index(b"\n", len(whole) // 2)]
    with pytest.raises(UsageError, match="splits of task 3"):
        adapter.task(3)
    server.replies[SPLITS] = whole
    assert len(adapter.task(3).extras["protocol"].splits) == 10


def test_other_kinds_of_task_and_names_that_are_no_ids_are_refused(server, cli):
    reply = server.replies[f"{API}/task/3"].replace(b"type_id>1<", b"type_id>3<")
    server.replies[f"{API}/task/3"] = reply.replace(b"Supervised Classification", b"Learning Curve")
    assert "task 3 is Learning Curve" in cli("compare", "openml.task:3").err
    assert "openml.task:3 for a task" in cli("compare", "openml:iris").err
    assert "harness bench" in cli("compare", "openml.suite:99").err
