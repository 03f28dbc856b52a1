"""Predictions made elsewhere, and the file of splits that they are made on."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Columns, Floats, Prediction, Protocol, Split
from harness.contract.digest import digest
from harness.contract.errors import UsageError
from harness.contract.paths import write_atomically
from harness.contract.task import Context
from harness.tasks.tabular.table import Table

_HEADER = b"split,row,part"
_HOW = "Run with --export-splits FILE to see which rows each split tests."

Reader = Callable[[pd.DataFrame, Split], Columns]
"""From a file's rows for one split, in test order, to a prediction. Raises ValueError naming what is wrong."""


def export_splits(path: Path, table: Table, protocol: Protocol) -> None:
    """One line for each row of each split. `row` counts the data's rows from 0."""
    frames = []
    for number, split in enumerate(protocol.splits):
        declared = np.isin(split.train, [] if split.validation is None else split.validation)
        parts = np.append(np.where(declared, "validation", "train"), ["test"] * len(split.test))
        frames.append(
            pd.DataFrame({"split": number, "row": table.rows[np.append(split.train, split.test)], "part": parts})
        )
    path = path.expanduser()
    try:
        if path.exists():
            with path.open("rb") as file:
                if file.readline(100).strip() not in (_HEADER, b""):
                    raise UsageError(f"{path} exists, and is not a file of splits. Give --export-splits another name.")
        write_atomically(path, pd.concat(frames).to_csv(index=False).encode())
    except OSError as error:
        raise UsageError(f"Cannot write the splits to {path} ({error.strerror}). Choose another place.") from None


def given_methods(
    files: Mapping[str, Any], table: Table, splitting: Callable[[], Protocol], read: Reader
) -> dict[str, Callable[[Any, Context], Prediction]]:
    """Every file is matched with every split now, so that a wrong one is refused before any fit."""
    if not files:
        return {}
    from harness.adapters.files import load

    protocol = splitting()
    methods: dict[str, Callable[[Any, Context], Prediction]] = {}
    for name, file in files.items():
        try:
            frame = load(file).table
            by_split = {digest(split): read(rows, split) for split, rows in _matched(frame, table, protocol)}
        except ValueError as error:
            raise UsageError(f"The predictions {name!r}: {error}") from None
        methods[name] = partial(_looked_up, by_split=by_split)
    return methods


def _looked_up(fold: Any, context: Context, by_split: Mapping[str, Columns]) -> Prediction:
    return Prediction(by_split[fold.key], {"summary": "predictions made elsewhere"})


def _matched(frame: pd.DataFrame, table: Table, protocol: Protocol) -> list[tuple[Split, pd.DataFrame]]:
    if "row" not in frame:
        raise ValueError(f"there is no `row` column, which gives each row's position in the data, from 0. {_HOW}")
    tested = np.concatenate([split.test for split in protocol.splits])
    if "split" not in frame and len(np.unique(tested)) < len(tested):
        raise ValueError(
            f"there is no `split` column, and the {len(protocol.splits)} splits test some rows more than once. {_HOW} "
            "For one fixed score a row, use --score-col."
        )
    if "part" in frame:
        frame = frame[frame["part"] == "test"]
    matched = []
    for number, split in enumerate(protocol.splits):
        own = frame[frame["split"] == number] if "split" in frame else frame
        rows, wanted = pd.Index(own["row"]), table.rows[split.test]
        if rows.has_duplicates:
            raise ValueError(f"row {rows[rows.duplicated()][0]} has more than one prediction for split {number}.")
        found = rows.get_indexer(wanted)
        if (found < 0).any():
            raise ValueError(
                f"{(found < 0).sum():,} of split {number}'s {len(wanted):,} test rows have no prediction, such as row "
                f"{wanted[found < 0][0]}. Were they made with the same data and options? {_HOW}"
            )
        matched.append((split, own.iloc[found].drop(columns=["row", "split", "part"], errors="ignore")))
    return matched


def output_column(frame: pd.DataFrame, names: tuple[str, ...]) -> pd.Series:
    """The first of `names` that the file has, or else its only other column."""
    present = [name for name in names if name in frame] or (list(frame) if frame.shape[1] == 1 else [])
    if not present:
        raise ValueError(f"name the column of predictions {' or '.join(f'`{name}`' for name in names)}.")
    column = frame[present[0]]
    if missing := int(column.isna().sum()):
        raise ValueError(f"`{column.name}` is empty on {missing:,} test rows.")
    return column


def finite(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    """A method's output as floats of this shape. Raises ValueError if it is anything else."""
    array = np.asarray(values, dtype=float)
    if array.shape not in (shape, (*shape, 1)):
        raise ValueError(f"{what} has the shape {array.shape}, where {shape} is needed.")
    if bad := int((~np.isfinite(array)).sum()):
        raise ValueError(f"{what} has {bad:,} missing or infinite values.")
    return array.reshape(shape)
