"""The gate on stored runs, through the command line, `run.gate()` and the test helper."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import harness
from harness.store.reference import FORMAT, Reference
from harness.testing import assert_gate


def method(reads="xz", flip_at=None, fail_at=None, skip_at=None):
    """`*_at` is the width of the dataset on which it goes wrong."""

    class Method:
        classes_ = np.array([0, 1])

        def fit(self, X, y):
            if X.shape[1] == fail_at:
                raise RuntimeError("out of <memory>")
            if X.shape[1] == skip_at:
                raise harness.Skip("too wide")
            return self

        def predict_proba(self, X):
            p = expit(X[list(reads)].prod(axis=1).to_numpy() * (-1 if X.shape[1] == flip_at else 1))
            return np.column_stack([1 - p, p])

        def predict(self, X):
            return self.predict_proba(X).argmax(axis=1)

    return Method()


def table(seed, *extra):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(500, 2 + len(extra))).round(3), columns=["x", "z", *extra])
    return frame.assign(y=(frame.x * frame.z + random.normal(0, 0.3, 500) > 0).astype(int))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Runs of one suite: `a` has four splits, so its draws are made on demand; `b` has one, and stores them."""
    folder = tmp_path_factory.mktemp("gate")
    table(0).to_csv(folder / "a.csv", index=False)
    table(1, "w").to_csv(folder / "b.csv", index=False)
    entries = [
        f'[[datasets]]\nname = "{name}"\nadapter = "files"\nsource.path = "{name}.csv"\noptions.splits = {splits}\n'
        for name, splits in {"a": 4, "b": 1}.items()
    ]
    head = 'baselines = ["majority", "linear"]\noptions = { target = "y", split = "random", positive = 1 }\n'
    (folder / "suite.toml").write_text(head + "".join(entries))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE_DIR", str(folder / "cache"))

        def bench(name, methods=None, **settings):
            harness.bench(folder / "suite.toml", methods=methods, out=folder / name, jobs=1, **settings)

        bench("old", {"mine": method(), "flipped": method(), "broken": method(), "choosy": method(), "gone": method()})
        worse = {"flipped": method(flip_at=3), "broken": method(fail_at=2), "choosy": method(skip_at=3)}
        bench("new", {"mine": method(), "guess": method("x"), **worse})
        bench("plain")
        bench("half", only="a")
        bench("reseeded", seed=5)
        bench("relabelled", positive=0, only="b")
        table(2, "w").to_csv(folder / "b.csv", index=False)
        bench("edited")
    return folder


@pytest.fixture
def gate(cli, runs):
    def run(line):
        words = line.split()
        return cli("gate", *(runs / word if (runs / word).is_dir() else word for word in words))

    return run


def test_an_unchanged_method_passes_and_the_detectable_loss_is_printed(gate):
    done = gate("new --against old --method mine")
    assert (done.code, done.err) == (0, "")
    assert done.out.startswith("## Gate passed")
    assert "smallest loss that it could have detected" in done.out
    assert len(done.out.splitlines()) < 20


def test_a_loss_on_one_dataset_fails_unless_the_margin_allows_it(gate):
    done = gate("new --against old --method flipped --json")
    assert (done.code, done.json["passed"]) == (1, False)
    assert {row["dataset"]: row["verdict"] for row in done.json["comparisons"]} == {"a": "unchanged", "b": "worse"}
    assert gate("new --against old --method flipped --margin 1").code == 0


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("new --against old --method broken", r"broken failed on a (error): RuntimeError: out of \<memory\>"),
        ("old --against new --method broken", "broken failed in the reference on a"),
        ("new --against old --method choosy", "choosy was skipped, unlike before, on b"),
        ("new --against old --method gone", "gone is missing from this run on a, b"),
        ("new --against old --method guess", "guess is missing from the reference"),
        ("half --against plain", "linear is missing from this run on b"),
        ("new --against old", "flipped has become worse on b"),
        ("new --method broken --beats linear", "broken failed on a"),
        ("new --method guess --beats linear", "guess is not shown to beat linear"),
        ("new --method flipped --beats majority", "flipped is worse than majority on b"),
        ("new --method mine --beats linear --margin 0.6", "not shown to beat linear by more than 0.6"),
    ],
)
def test_failures_say_why(gate, line, reason):
    done = gate(line)
    assert done.code == 1
    assert reason in done.out


def test_beats_takes_names_and_roles_and_leaves_out_what_was_skipped(gate):
    assert "mine beats linear: its mean lift on 2 datasets" in gate("new --method mine --beats linear").out
    assert gate("new --method mine --beats simple --beats floor --against old").code == 0
    done = gate("new --method choosy --beats linear")
    assert (done.code, "choosy does not apply on b" in done.out) == (0, True)


def test_on_one_dataset_beats_is_the_verdict_of_the_lift(runs):
    run = harness.load(runs / "new")
    (row,) = run.lifts.query("method == 'choosy' and over == 'linear' and metric == 'roc_auc'").head(1).itertuples()
    assert run.gate(method="choosy", beats="linear", margin=row.low - 1e-6)
    assert not run.gate(method="choosy", beats="linear", margin=row.low + 1e-6)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reseeded --against plain", "on a, the splits differ (seed was 0, now 5)"),
        ("edited --against plain", "cannot be paired: on b, the data differ."),
        ("relabelled --against plain", "(positive was 1, now 0)"),
        ("new", "Give --against"),
        ("new --against nowhere.json", "--save"),
        ("new --against old --method mien", "Did you mean 'mine'"),
        ("new --against plain --method mien", "Did you mean 'mine'"),
        ("new --beats linaer", "Did you mean 'linear'"),
        ("new --beats linear --metric auc", "Unknown metric"),
        ("new --beats linear --margin=-1", "margin"),
        ("plain --beats linear", "--method"),
        ("new --save gate.json", "broken failed on a, so this run cannot be a reference"),
    ],
)
def test_refusals_name_the_cause(gate, line, message):
    done = gate(line)
    assert (done.code, done.out) == (2, "")
    assert message in done.err


def test_a_change_of_truth_alone_is_refused(gate):
    gate("plain --save gate.json")
    fields = json.loads(Path("gate.json").read_text())
    fields["datasets"]["a"]["identity"]["truth"] = "other"
    Path("gate.json").write_text(json.dumps(fields))
    assert "on a, the truth" in gate("plain --against gate.json").err


def test_the_reference_file_is_small_and_stable_and_gives_the_runs_answer(gate):
    assert gate("old --save gate.json --method flipped").code == 0
    saved = Path("gate.json").read_bytes()
    assert len(saved) < 3000 * 2
    by_file, by_run = (gate(f"new --against {old} --method flipped --json").json for old in ("gate.json", "old"))
    assert by_file == by_run
    assert gate("new --against gate.json --method flipped --save gate.json").code == 1
    assert gate("old --against gate.json --method flipped --save gate.json").code == 0
    assert Path("gate.json").read_bytes() == saved


def test_the_gate_follows_the_references_metric(gate):
    gate("old --save gate.json --method mine --metric accuracy")
    rows = gate("new --against gate.json --method mine --json").json["comparisons"]
    assert {row["metric"] for row in rows} == {"accuracy"}
    assert "holds accuracy, not roc_auc" in gate("new --against gate.json --metric roc_auc").err


def test_saving_never_overwrites_another_file(gate):
    Path("notes.json").write_text("{}")
    assert gate("old --save notes.json").code == 2
    assert Path("notes.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "Cannot read"),
        (lambda text: "<<<<<<< HEAD\n" + text, "Cannot read"),
        (lambda text: "[]", "not a gate reference"),
        (lambda text: text.replace(f'reference": {FORMAT}', 'reference": 99'), "format 99"),
        (lambda text: text.replace('"draws": "', '"draws": "AAAAAAAA'), "damaged"),
    ],
)
def test_a_damaged_reference_is_refused(gate, damage, message):
    gate("plain --save gate.json")
    Path("gate.json").write_text(damage(Path("gate.json").read_text()))
    done = gate("plain --against gate.json")
    assert (done.code, message in done.err) == (2, True)


def test_draws_made_on_demand_match_an_independent_bootstrap(runs):
    from sklearn.metrics import roc_auc_score

    run = harness.load(runs / "old")
    record = Reference.read(run.save_reference("gate.json", method="mine")).datasets["a"].methods["mine"]
    splits = [part for _, part in run.predictions("a", "mine").groupby("split")]
    draws = [
        np.mean([roc_auc_score(s["target"], s["probability_1"], sample_weight=weights[s["row"]]) for s in splits])
        for weights in np.random.default_rng(0).poisson(1, (100, 501))
    ]
    assert record.deviations.std() == pytest.approx(np.std(draws), rel=0.25)


def test_a_run_without_its_predictions_is_refused(gate, runs):
    copy = shutil.copytree(harness.load(runs / "plain").path, "copy", ignore=shutil.ignore_patterns("predictions"))
    assert "has no predictions" in gate(f"plain --against {copy}").err


def test_python_and_the_test_helper(runs):
    old, new = harness.load(runs / "old"), harness.load(runs / "new")
    result = new.gate(against=old, method="mine", beats="linear")
    assert result
    assert str(result) == result.to_markdown()
    assert list(result.comparisons["over"]) == ["reference"] * 2 + ["linear"] * 2
    assert assert_gate(runs / "new", runs / "old", method="mine")
    with pytest.raises(AssertionError, match="flipped has become worse on b"):
        assert_gate(new, against=old, method="flipped")
