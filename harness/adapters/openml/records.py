"""What OpenML knows of a dataset, a task and a suite. Each is requested once, and only when it is needed."""

from typing import Any

import numpy as np
import pandas as pd

from harness.adapters.openml.client import remembered
from harness.contract.errors import UsageError

_TASKS = {"Supervised Classification": "classify", "Supervised Regression": "regress"}


def table(dataset: int) -> pd.DataFrame:
    """Without the columns that OpenML marks as row ids or as ignored. `attrs["target"]` is its usual target."""

    def read(openml: Any) -> pd.DataFrame:
        found = openml.datasets.get_dataset(dataset)
        raw, _, nominal, names = found.get_data()
        frame = pd.DataFrame({name: _plain(raw[name], own) for name, own in zip(names, nominal, strict=True)})
        frame.attrs["target"] = found.default_target_attribute
        return frame

    return remembered(f"dataset {dataset}", read)


def _plain(column: pd.Series, nominal: bool) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if nominal:
        # The package orders all categories, and Parquet keeps only those that are text.
        return column.astype("category").cat.remove_unused_categories().cat.as_unordered().cat.rename_categories(str)
    # Small whole numbers come as uint8, which overflows in users' arithmetic.
    return column.astype(np.int64) if column.dtype == np.uint8 else column


def size(dataset: int) -> tuple[int | None, int | None]:
    """Rows and features, where the server has counted them."""

    def read(openml: Any) -> pd.DataFrame:
        qualities = openml.datasets.get_dataset(dataset, download_qualities=True).qualities or {}
        return pd.DataFrame({"count": [qualities.get(f"NumberOf{what}", np.nan) for what in ("Instances", "Features")]})

    rows, columns = remembered(f"size of dataset {dataset}", read)["count"]
    return (None, None) if np.isnan(rows + columns) else (int(rows), int(columns) - 1)


def description(task: int) -> Any:
    """The task's `dataset` with its `name`, its `target`, our `task` for it, and its estimation `procedure`."""

    def read(openml: Any) -> pd.DataFrame:
        found = openml.tasks.get_task(task)
        if found.task_type not in _TASKS:
            raise UsageError(f"OpenML's task {task} is {found.task_type}. Choose one of {' or '.join(_TASKS)}.")
        fields = {"dataset": found.dataset_id, "name": found.get_dataset().name, "target": found.target_name}
        return pd.DataFrame(
            [{**fields, "task": _TASKS[found.task_type], "procedure": found.estimation_procedure["type"]}]
        )

    return remembered(f"task {task}", read).to_dict("records")[0]


def assignments(task: int, rows: int) -> pd.DataFrame:
    """One line for each row in each split: repeat, fold, rowid, and whether it is a test row."""

    def read(openml: Any) -> pd.DataFrame:
        found = openml.tasks.get_task(task)
        splits, procedure = found.download_split(), found.estimation_procedure
        lines = pd.concat(
            pd.DataFrame({"repeat": np.int32(repeat), "fold": np.int32(fold), "rowid": own, "test": is_test})
            for repeat, fold in np.ndindex(splits.repeats, splits.folds)
            for own, is_test in zip(splits.get(repeat, fold), (False, True), strict=True)
        )
        # The server gives no checksum for splits, but each round of cross-validation tests every row once.
        repeats = int(procedure["parameters"].get("number_repeats") or 1)
        cut_short = procedure["type"] == "crossvalidation" and lines["test"].sum() != rows * repeats
        if cut_short or not lines["test"].any() or lines["rowid"].max() >= rows:
            raise ValueError(f"they do not fit the task's {rows:,} rows")
        return lines

    return remembered(f"splits of task {task}", read)


def tasks(suite: str) -> list[int]:
    found = remembered(f"suite {suite}", lambda openml: pd.DataFrame({"task": openml.study.get_suite(suite).tasks}))
    return list(map(int, found["task"]))
