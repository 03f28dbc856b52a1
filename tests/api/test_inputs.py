"""Inputs that could be misread without a word."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import QUICK, table

import harness
from harness.tasks.ranked.answers import answer_table


def test_forecasts_made_inside_their_window_are_refused():
    history = pd.DataFrame({"ds": pd.date_range("2020-01-01", periods=40, freq="MS"), "y": np.arange(40.0)})
    options = {"time_col": "ds", "horizon": 4, "splits": 1, "baselines": ["naive"]}
    made = history.tail(4).rename(columns={"y": "forecast"})
    run = harness.compare(history, "y", predictions={"m": made.assign(cutoff=history["ds"][35])}, **options)
    assert run.scores.query("method == 'm' and metric == 'mae'")["value"].item() == 0
    with pytest.raises(harness.UsageError, match="3 of the predictions 'm' were made inside"):
        harness.compare(history, "y", predictions={"m": made.assign(cutoff=history["ds"].shift())}, **options)


def test_a_series_of_numbers_is_not_taken_for_item_ids():
    with pytest.raises(harness.UsageError, match="to_dict"):
        answer_table({"ann": pd.Series([7, 7, 3]).value_counts()}, ["ann"])


def test_a_duration_is_regressed_in_days():
    frame = table().assign(y=pd.to_timedelta(np.arange(200) * 12, unit="h"))
    rows = harness.compare(frame, "y", baselines=["mean"], splits=1).predictions()
    assert list(rows["target"]) == list(rows["row"] / 2)


def test_a_tilde_in_out_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    run = harness.compare(table(), "y", out="~/runs", **QUICK)
    assert harness.load("~/runs").path == run.path
    assert not Path("~").exists()
