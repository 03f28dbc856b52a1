"""Logs of users and items: the published benchmarks' own formats, and a synthetic shop."""

import hashlib
import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.catalog import loading
from harness.contract.data import Source
from harness.contract.errors import UsageError

_COLUMNS = {"user_col": "user", "item_col": "item"}


def sequences(events: Path, attributes: Path | None = None) -> Source:
    """Each line is a user and then their items in time order. `attributes` is JSON, from item to attribute ids."""
    lines = _numbers_by_line(events)
    table = _pairs([line[0] for line in lines], [line[1:] for line in lines])
    extras = {}
    if attributes:
        described = json.loads(Path(attributes).read_bytes())
        items = np.repeat([int(item) for item in described], [len(own) for own in described.values()])
        extras["item_attributes"] = pd.DataFrame({"item": items, "attribute": np.concatenate([*described.values()])})
    return Source(table, extras, task="recommend", options={**_COLUMNS, "split": "last_item"})


def libraries(train: Path, test: Path) -> Source:
    """Line n of each file is user n: a count, and then that many items."""
    parts = [_numbers_by_line(path) for path in (train, test)]
    return _given(*(_pairs(range(len(lines)), [line[1:] for line in lines]) for lines in parts))


def citeulike_cmn(archive: Path, sampled: bool = True) -> Source:
    """One held-out item and 100 sampled negatives a user, which the archive keeps in a pickle."""
    content = Path(archive).read_bytes()
    # Unpickling runs code. The checksum that counts is the shipped card's, never that of the suite being run.
    if hashlib.sha256(content).hexdigest() != loading.card("citeulike_cmn").files["archive"].sha256:
        raise UsageError(
            f"{Path(archive).name} is not the catalog's CiteULike file, and reading it would unpickle it. "
            "Use the card citeulike_cmn as it is, or save your data as a table."
        )
    arrays = np.load(io.BytesIO(content), allow_pickle=True)
    held = arrays["test_data"].item()
    train = pd.DataFrame(arrays["train_data"].astype(np.int64), columns=["user", "item"])
    test = _pairs(list(held), [[positive] for positive, _ in held.values()])
    candidates = _pairs(list(held), [[positive, *negatives] for positive, negatives in held.values()])
    return _given(train, test, candidates=candidates) if sampled else _given(train, test)


def shop(users: int = 1500, items: int = 400, events: int = 20_000, seed: int = 0) -> Source:
    """Synthetic: shoppers favour one aisle, which depends on their region, and some items lead to another."""
    generator = np.random.default_rng(seed)
    aisles, regions = 20, np.array(["north", "east", "south", "west"])
    region = generator.integers(len(regions), size=users)
    favourite = (region * 5 + generator.integers(8, size=users)) % aisles
    activity = generator.lognormal(0, 0.8, users)
    user = np.repeat(np.arange(users), generator.multinomial(events, activity / activity.sum()))
    aisle = np.where(generator.random(events) < 0.6, favourite[user], generator.integers(aisles, size=events))
    item = aisle + aisles * (items // aisles * generator.random(events) ** 2.5).astype(np.int64)
    follows = np.flatnonzero((generator.random(events - 1) < 0.25) & (user[1:] == user[:-1])) + 1
    item[follows] = generator.permutation(items)[item[follows - 1]]
    year = 365 * 24 * 3600
    seconds = np.sort(user * year + generator.integers(year, size=events)) % year
    time = np.datetime64("2025-01-01", "s") + seconds.astype("timedelta64[s]")
    table = pd.DataFrame(
        {"user": user, "item": item, "time": time, "region": pd.Categorical.from_codes(region[user], regions)}
    )
    return Source(table, task="recommend", options={**_COLUMNS, "time_col": "time", "segment_col": "region"})


def _numbers_by_line(path: Path) -> list[list[int]]:
    try:
        return [list(map(int, line.split())) for line in Path(path).read_bytes().strip().splitlines()]
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {Path(path).name} as lines of whole numbers: {error}.") from None


def _pairs(users: Any, items: list[list[int]]) -> pd.DataFrame:
    flat = np.array([item for own in items for item in own], np.int64)
    return pd.DataFrame({"user": np.repeat(np.array(users, np.int64), [len(own) for own in items]), "item": flat})


def _given(train: pd.DataFrame, test: pd.DataFrame, **extras: pd.DataFrame) -> Source:
    """These protocols rank every item of the dataset, with or without training interactions."""
    table = pd.concat([train.assign(held_out=False), test.assign(held_out=True)], ignore_index=True)
    options = {**_COLUMNS, "held_out_col": "held_out"}
    return Source(table, {"catalogue": table["item"].unique(), **extras}, task="recommend", options=options)
