"""Options of every task on rows of a table."""

from typing import Literal

from pydantic import Field

from harness.contract.options import TaskOptions


class TableOptions(TaskOptions):
    drop: tuple[str, ...] = Field((), description="a column that is no feature")
    categorical: tuple[str, ...] = Field((), description="treat this column as categories")
    numeric: tuple[str, ...] = Field((), description="treat this column as numbers")
    test_frac: float | None = Field(None, gt=0, lt=1, description="the share of rows to hold out")
    split: Literal["auto", "random", "official", "in_sample"] = "auto"
    """`random` is scikit-learn's `train_test_split` with seeds `seed`, `seed + 1`, ..., blind to groups and
    copies. `official` takes the source's own splits."""
    pinned: bool = False
    """For reproductions: unlisted columns are numbers, with nothing inferred, grouped or dropped."""
