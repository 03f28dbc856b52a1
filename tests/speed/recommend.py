"""Popularity and ItemKNN on Amazon Sports, with each user's last item held out, beside implicit and LensKit.

Then ten copies of it, and the whole ladder on a log of MovieLens 10M's size. The first run installs the peers into
.venv-peers-recommend, which takes some minutes.
"""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from common import HARNESS, ROOT, in_turn, report, scratch, timed, timed_command

import harness
from harness.adapters import load_source
from harness.adapters.interactions import shop
from harness.catalog.loading import card
from harness.contract.data import Source
from harness.contract.task import Context
from harness.scoring.scores import score
from harness.tasks.recommend.task import TASK

PEERS = ROOT / ".venv-peers-recommend"
# The peers' ItemKNN has no shrinkage. implicit keeps 100 neighbours of each item in a history, and we of each
# item that is scored, so the scores are close and not equal.
SETTINGS = {"user_col": "user", "item_col": "item", "held_out_col": "held_out", "item_knn": {"shrink": 0}}
SUITE = """baselines = ["popular", "item_knn"]
[[datasets]]
name = "sports"
adapter = "files"
source.path = "log.csv"
options = { user_col = "user", item_col = "item", held_out_col = "held_out", item_knn = { shrink = 0 } }
"""
LENSKIT_SAMPLE = 50


def install_peers():
    if not (PEERS / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        for packages in (["torch==2.13.0"], ["implicit==0.7.3", "lenskit==2025.8.1"]):
            subprocess.run([PEERS / "bin/pip", "install", "-q", *packages], check=True)
        (PEERS / "ready").touch()


def peer(library, *arguments):
    script = Path(__file__).with_name("recommend_peers.py")
    return timed_command([PEERS / "bin/python", script, library, "log.csv", *arguments])


def work_of(whole):
    """The peer's time without imports and reading, and its scores."""
    found = json.loads(whole.result.splitlines()[-1])
    return replace(whole, seconds=found.pop("seconds")), found


def fit_and_score(log):
    """The peers' job and no more: without workers, intervals, figures or a stored run."""
    options = TASK.options(**SETTINGS)
    data = TASK.prepare(Source(log), options)
    (split,) = TASK.protocol(data, options).splits
    fold, truth = TASK.fold(data, split), TASK.truth(data, split, options)
    rungs = [rung for rung in TASK.ladder(data, options).rungs if rung.name in ("popular", "item_knn")]
    lists = {rung.name: rung.predict(fold, Context(0, os.cpu_count())).columns for rung in rungs}
    return {name: score(TASK, TASK.metrics(options, truth), truth, own)[0].value for name, own in lists.items()}


def race(title, log):
    log.to_csv("log.csv", index=False)
    Path("suite.toml").write_text(SUITE)
    command, call, bare, whole = in_turn(
        lambda: timed_command([*HARNESS, "bench", "suite.toml", "--no-cache", "--no-report", "--json"]),
        lambda: timed(lambda: harness.compare(log, baselines=["popular", "item_knn"], cache=False, **SETTINGS)),
        lambda: timed(lambda: fit_and_score(log)),
        lambda: peer("implicit"),
    )
    work, theirs = work_of(whole)
    report(f"{title}, CLI, beside implicit", command, whole, target=2)
    report(f"{title}, Python, beside implicit", call, work, target=2)
    report(f"{title}, fit and score alone, beside implicit", bare, work, target=2)
    ours = {row["method"]: row["value"] for row in json.loads(command.result)["scores"] if row["metric"] == "ndcg@10"}
    assert bare.result == ours
    print(f"  nDCG@10: ours {ours}, implicit {theirs}")
    assert abs(ours["popular"] - theirs["popular"]) < 0.0002
    assert abs(ours["item_knn"] / theirs["item_knn"] - 1) < 0.03
    return call


install_peers()
sports = load_source(card("amazon_sports")).table
sports["held_out"] = sports["user"] != sports["user"].shift(-1)
with scratch():
    call = race("Sports", sports)
    work, theirs = work_of(peer("lenskit", LENSKIT_SAMPLE))
    report(f"Sports, Python, beside LensKit on 1 user in {LENSKIT_SAMPLE}", call, work, target=2)
    print(f"  nDCG@10 on those users: LensKit {theirs}")

    users, items = sports["user"].max(), sports["item"].max()
    copies = [sports.assign(user=sports["user"] + n * users, item=sports["item"] + n * items) for n in range(10)]
    race("Sports x 10", pd.concat(copies, ignore_index=True))

    shop(users=70_000, items=10_000, events=10**7).table.to_parquet("large.parquet")
    columns = ["--user-col", "user", "--item-col", "item", "--time-col", "time", "--segment-col", "region"]
    large = timed_command([*HARNESS, "compare", "large.parquet", *columns, "--no-report"])
    report("10 million interactions, seven rungs, CLI", large)
    assert large.peak_mb < 4000
