"""The survival ladder, its inputs, users' methods and the suite."""

from pathlib import Path

import lifelines
import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from sklearn.linear_model import LogisticRegression

import harness
from harness.contract.data import Source
from harness.contract.errors import Skip, UsageError
from harness.contract.task import Context
from harness.tasks.survival.options import Options
from harness.tasks.survival.task import TASK

CONTEXT = Context(seed=0, threads=1)


@pytest.fixture
def patients():
    rng, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame({"age": rng.normal(60, 10, rows), "marker": rng.normal(size=rows)})
    frame["ward"] = rng.choice(["north", "south", "east"], rows)
    life = rng.exponential(20 * np.exp(-(frame["age"] - 60) / 10 - 0.4 * (frame["ward"] == "east")))
    followed = rng.uniform(5, 60, rows)
    frame.loc[::9, "marker"] = np.nan
    return frame.assign(months=np.ceil(np.minimum(life, followed)), died=1 * (life <= followed))


class Study:
    """A prepared table with its first split."""

    def __init__(self, frame, **options):
        self.options = Options.parse({"target": "months", "event_col": "died", "splits": 1} | options, "test")
        self.data = TASK.prepare(Source(frame), self.options)
        self.protocol = TASK.protocol(self.data, self.options)
        self.split = self.protocol.splits[0]
        self.rungs = {rung.name: rung for rung in TASK.ladder(self.data, self.options).rungs}
        self.checks = {(c.code, c.column) for c in TASK.describe(self.data, self.protocol, self.options).checks}
        self.fold, self.test = TASK.fold(self.data, self.split), self.data.lifetimes[self.split.test]

    def rung(self, name):
        return self.rungs[name].predict(self.fold, CONTEXT)

    def method(self, method):
        return TASK.predict(method, self.fold, CONTEXT).columns

    def concordance(self, columns):
        return concordance_index(self.test.time, -columns["risk"], self.test.event)


def test_compare_from_the_command_line(cli, patients):
    patients.assign(lifetime=-patients["age"]).to_csv("patients.csv", index=False)
    Path("mine.py").write_text("from lifelines import CoxPHFitter\nmodel = CoxPHFitter()\n")
    done = cli(
        *("compare", "patients.csv", "--target", "months", "--event-col", "died", "--splits", 1, "--jobs", 1),
        *("--rule", "age > ?", "--score-col", "lifetime", "--brier-at", 12, "--method", "mine=mine.py:model"),
        *("--json", "--no-report"),
    )
    assert done.code == 0, done.err
    scores = {(row["method"], row["metric"]): row["value"] for row in done.json["scores"]}
    assert scores["kaplan_meier", "concordance"] == 0.5
    assert scores["kaplan_meier", "brier_skill"] == 0
    assert scores["rule", "integrated_brier"] is None
    assert scores["mine", "brier_at_12"] < scores["kaplan_meier", "brier_at_12"]
    lifts = [row for row in done.json["lifts"] if (row["over"], row["metric"]) == ("kaplan_meier", "concordance")]
    better = dict.fromkeys(["rule", "one_feature", "cox", "boosted", "mine"], "better")
    assert {row["method"]: row["verdict"] for row in lifts} == better | {"score_col": "worse"}
    assert [check["code"] for check in done.json["checks"]] == ["backwards_risk"]
    charts = harness.load("results/patients").results.charts["patients"]
    assert [chart.name for chart in charts] == ["risk_groups", "brier"]
    high, _, low = charts[0].panels[-1].series
    assert low.y[len(low.y) // 2] > high.y[len(high.y) // 2]


def test_boosted_finds_what_cox_cannot_and_is_calibrated():
    rng, rows = np.random.default_rng(1), 3000
    frame = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["noise", "dose", "age"])
    hazard = np.exp(2.0 * (frame["dose"].abs() > 0.7))
    life = rng.exponential(1 / hazard)
    study = Study(frame.assign(months=np.minimum(life, 2), died=life < 2))
    boosted, single = study.rung("boosted").columns, study.rung("one_feature")
    assert study.concordance(boosted) > 0.65 > 0.55 > study.concordance(study.rung("cox").columns)
    assert single.details["column"] == "dose"
    true = np.exp(-np.outer(hazard.iloc[study.split.test], study.fold.times))
    assert np.abs(boosted["survival"] - true).mean() < 0.04


def test_test_outcomes_change_no_prediction(patients):
    study, changed = Study(patients), patients.copy()
    changed.loc[study.split.test, ["months", "died"]] = 999, 1
    other = TASK.fold(TASK.prepare(Source(changed), study.options), study.split)
    for name, rung in study.rungs.items():
        np.testing.assert_equal(dict(rung.predict(other, CONTEXT).columns), dict(study.rung(name).columns))


def test_cox_survives_constant_collinear_and_many_columns(patients):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 120))).add_prefix("gene")
    study = Study(patients.assign(same=1, twice=2 * patients["age"], empty=np.nan).join(noise))
    found = study.rung("cox")
    assert "the 100 of" in found.details["summary"]
    assert study.concordance(found.columns) > 0.55


@pytest.mark.parametrize(
    ("coding", "positive"),
    [((0, 1), None), ((False, True), None), (("No", "yes "), None), (("alive", "Dead"), None), ((1, 2), "2")],
)
def test_event_codings(patients, coding, positive):
    study = Study(patients.assign(died=[coding[died] for died in patients["died"]]), positive=positive)
    np.testing.assert_array_equal(study.data.lifetimes.event, patients["died"] == 1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"died": lambda frame: frame["died"] + 1}, {}, "holds 1, 2.*--positive"),
        ({"died": 0}, {}, "no row as an event"),
        ({}, {"event_col": "age"}, "cannot be the event column"),
        ({}, {"event_col": "months"}, "name two columns"),
        ({"months": lambda frame: frame["months"] - 5}, {}, "numbers from 0 up"),
        ({"months": "long"}, {}, "such as 'long'"),
        ({"months": pd.Timestamp("2024-01-01")}, {}, "holds dates"),
        ({}, {"brier_at": [500]}, "not within follow-up"),
        ({}, {"rule": "died = 1"}, "died"),
        ({}, {"score_col": "ward"}, "must hold numbers"),
        ({}, {"score_col": "months"}, "names the duration"),
    ],
)
def test_refusals(patients, change, options, message):
    with pytest.raises(UsageError, match=message):
        Study(patients.assign(**change), **options)


def test_columns_recorded_with_the_outcome(patients):
    frame = patients.assign(cause=np.where(patients["died"], "heart", None), days=patients["months"] * 30.5)
    study = Study(frame.assign(in_shock=1 * (frame["months"] < 4) * frame["died"]), score_col="marker")
    assert "in_shock" in study.data.table.features
    assert "cause" not in study.data.table.features
    assert {("second_outcome", "cause"), ("leaking_column", "days"), ("unscored_rows", "marker")} <= study.checks
    assert "cause" in Study(frame, categorical="cause").data.table.features


def test_splits_keep_the_share_of_events(patients):
    study = Study(patients, splits=5)
    assert np.ptp([patients["died"].iloc[split.test].sum() for split in study.protocol.splits]) <= 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "fitter",
    [
        lifelines.CoxPHFitter(strata=["ward"]),
        lifelines.WeibullAFTFitter,
        lifelines.AalenAdditiveFitter(coef_penalizer=1),
    ],
)
def test_lifelines_fitters(patients, fitter):
    patients.loc[0, "months"] = 0
    study = Study(patients)
    found = study.method(fitter)
    assert study.concordance(found) > 0.65
    assert np.corrcoef(found["survival"][:, 10], patients["age"].iloc[study.split.test])[0, 1] < -0.8


def test_every_curve_is_read_as_steps(patients):
    study = Study(patients, brier_at=[0.5, 6, 6.9], textbook_cox=True)
    ours = study.rung("cox").columns["survival"]
    np.testing.assert_allclose(study.method(lifelines.CoxPHFitter)["survival"], ours)
    assert (ours[:, -3] == 1).all()
    np.testing.assert_array_equal(ours[:, -2], ours[:, -1])
    marginal = study.method(lifelines.KaplanMeierFitter)["survival"]
    np.testing.assert_allclose(marginal, study.rung("kaplan_meier").columns["survival"])


@pytest.mark.filterwarnings("ignore")
def test_scikit_survival_estimators(patients):
    linear = pytest.importorskip("sksurv.linear_model")
    from sklearn.compose import make_column_transformer
    from sklearn.pipeline import make_pipeline

    study = Study(patients, brier_at=[0.5], textbook_cox=True)
    found = study.method(linear.CoxPHSurvivalAnalysis(ties="efron"))
    np.testing.assert_allclose(found["survival"], study.rung("cox").columns["survival"], atol=1e-4)
    by_name = make_column_transformer(("passthrough", ["age"]))
    assert study.concordance(study.method(make_pipeline(by_name, linear.CoxPHSurvivalAnalysis()))) > 0.65
    # The first predicts times, and the second has no baseline hazard by default.
    for model in (linear.IPCRidge(), linear.CoxnetSurvivalAnalysis()):
        found = study.method(model)
        assert list(found) == ["risk"]
        assert study.concordance(found) > 0.65


def test_functions_files_and_other_tasks_methods(patients):
    study = Study(patients, export_splits="splits.csv")
    ages = patients["age"].iloc[study.split.test]
    np.testing.assert_array_equal(study.method(lambda rows: rows["age"])["risk"], ages)
    made = pd.read_csv("splits.csv").assign(risk=lambda rows: patients["age"].to_numpy()[rows["row"]])
    elsewhere = Study(patients, predictions={"made": made})
    given = TASK.ladder(elsewhere.data, elsewhere.options).given["made"]
    np.testing.assert_array_equal(given(elsewhere.fold, CONTEXT).columns["risk"], ages)
    with pytest.raises(ValueError, match="missing or infinite"):
        study.method(lambda rows: rows["marker"])
    with pytest.raises(Skip):
        study.method(LogisticRegression())


def test_textbook_models_reproduce():
    published = harness.bench("survival", only=["rossi_in_sample", "lung_in_sample"], jobs=1).published
    assert list(published["verdict"]) == ["reproduced"] * 5


@pytest.mark.public_data
def test_deepsurv_splits():
    from harness.adapters import load_source
    from harness.catalog.loading import load_suite

    cards = {card.name: card for card in load_suite("survival").datasets}
    expected = {"gbsg": 0.6563, "metabric": 0.6324, "support": 0.5831, "whas": 0.8160, "whas_grouped": None}
    for name, concordance in expected.items():
        source = load_source(cards[name])
        options = Options.parse({**source.options, **cards[name].options}, name)
        data = TASK.prepare(source, options)
        protocol = TASK.protocol(data, options)
        overlaps = [c.message[:10] for c in TASK.describe(data, protocol, options).checks if c.code == "overlap"]
        assert overlaps == ["229 of the"] * (name == "whas")
        if concordance:
            cox = next(rung for rung in TASK.ladder(data, options).rungs if rung.name == "cox")
            (split,) = protocol.splits
            risk, test = cox.predict(TASK.fold(data, split), CONTEXT).columns["risk"], data.lifetimes[split.test]
            assert concordance_index(test.time, -risk, test.event) == pytest.approx(concordance, abs=0.002)


def test_brier_scores_of_a_later_period_allow_for_its_shorter_follow_up():
    """Everyone is censored on one date. With no signal, the true score at a time is S(1 - S)."""
    rng, rows = np.random.default_rng(0), 20_000
    start, life = rng.uniform(0, 1500, rows), rng.exponential(600, rows)
    frame = pd.DataFrame(
        {
            "start": start,
            "x": rng.normal(size=rows),
            "days": np.minimum(life, 1500 - start),
            "left": life < 1500 - start,
        }
    )
    options = {"event_col": "left", "time_col": "start", "brier_at": [150, 400], "splits": 1, "jobs": 1}
    scores = harness.compare(frame, "days", baselines=["kaplan_meier"], **options).scores.set_index("metric")
    alive = np.exp(-150 / 600)
    assert scores["value"]["brier_at_150"] == pytest.approx(alive * (1 - alive), abs=0.015)
    assert "followed for that long" in scores["reason"]["brier_at_400"]
    assert 0 < scores["value"]["integrated_brier"] < 0.25
