"""OpenML: `openml:61` is a dataset, `openml.task:3` a task with its official splits, `openml.suite:99` a suite."""

import gzip
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from harness.adapters.openml import records
from harness.catalog.schema import Card
from harness.contract.data import Protocol, Scheme, Source, Split
from harness.contract.errors import UsageError


def load(name: str | int) -> Source:
    table = records.table(_number(name))
    target = table.attrs.pop("target")
    return Source(table, options={"target": target} if target in table else {})


def task(name: str | int) -> Source:
    about = records.description(_number(name))
    table = records.table(about["dataset"])
    table.attrs.clear()
    protocol = _protocol(records.assignments(_number(name), len(table)), about["procedure"])
    return _official(table, protocol, about["task"], about["target"])


def recorded(data: Path, splits: Path, target: str) -> Source:
    """A cross-validated classification task from pinned copies of its two ARFF files, which needs no server."""
    from scipy.io import arff

    def read(path: Path) -> pd.DataFrame:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            frame = pd.DataFrame(arff.loadarff(file)[0])
        nominal = frame.select_dtypes(object).items()
        return frame.assign(**{name: column.str.decode("utf-8").astype("category") for name, column in nominal})

    table, lines = read(data), read(splits)
    protocol = _protocol(lines.assign(test=lines["type"] == "TEST"), "crossvalidation")
    return _official(table, protocol, "classify", target)


def suite(name: str | int) -> list[Card]:
    """Each task under its dataset's name, with its number too where a suite has two on one dataset."""
    if not re.fullmatch(r"[\w-]+", str(name)):
        raise UsageError(f"{name!r} is not the number or alias of an OpenML suite, as in openml.suite:99.")
    names = {number: records.description(number)["name"] for number in records.tasks(str(name))}
    uses = Counter(names.values())
    return [
        Card(
            name=own if uses[own] == 1 else f"{own}-{number}",
            adapter="openml.task",
            source={"name": number},
            credit=f"OpenML task {number}",
        )
        for number, own in names.items()
    ]


def size(name: str | int) -> tuple[int | None, int | None]:
    return records.size(_number(name))


def task_size(name: str | int) -> tuple[int | None, int | None]:
    return records.size(records.description(_number(name))["dataset"])


def _number(name: str | int) -> int:
    if not re.fullmatch("[0-9]{1,12}", str(name)):
        raise UsageError(
            f"{name!r} is not an OpenML id. Write openml:61 for a dataset, openml.task:3 for a task, "
            "or openml.suite:99 for a suite."
        )
    return int(name)


def _official(table: pd.DataFrame, protocol: Protocol, task: str, target: str) -> Source:
    """A task fixes its columns and their types as well as its splits, so nothing is inferred."""
    nominal = [name for name in table.select_dtypes(exclude="number") if name != target]
    options = {"target": target, "split": "official", "pinned": True, "categorical": nominal}
    return Source(table, {"protocol": protocol}, task, options)


def _protocol(lines: pd.DataFrame, procedure: str) -> Protocol:
    splits = [
        Split(*(own["rowid"][part].to_numpy(np.int64) for part in (~own["test"], own["test"])))
        for _, own in lines.groupby(["repeat", "fold"])
    ]
    folds, repeats = lines["fold"].nunique(), lines["repeat"].nunique()
    scheme: Scheme
    if procedure == "testontrainingdata":
        scheme, what = "in_sample", "scored on the training rows"
    elif folds > 1:
        scheme, what = "kfold", f"{repeats} x {folds}-fold cross-validation"
    else:
        scheme, what = ("repeated", f"{repeats} holdouts") if repeats > 1 else ("holdout", "one holdout")
    sizes = f"{len(splits[0].train):,} training and {len(splits[0].test):,} test rows"
    description = f"OpenML's official splits, {what}; the first has {sizes}."
    return Protocol(splits, scheme, description, folds if scheme == "kfold" else None)
