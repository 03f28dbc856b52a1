"""Options of every task on rows of a table."""

from datetime import date, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from harness.contract.options import NamesFiles, TaskOptions

Moment = str | int | float | datetime | date


class TableOptions(TaskOptions):
    drop: tuple[str, ...] = Field((), description="a column that is no feature")
    categorical: tuple[str, ...] = Field((), description="treat this column as categories")
    numeric: tuple[str, ...] = Field((), description="treat this column as numbers")
    group_col: str | None = Field(None, description="rows that share this value stay on one side of a split")
    grouping: bool = Field(True, description="keep repeated ids, and copies of a row, on one side")
    time_col: str | None = Field(None, description="when each row happened; later rows are tested")
    valid_from: Moment | None = Field(None, description="the validation period starts at this time")
    test_from: Moment | None = Field(None, description="the test period starts at this time")
    refit: bool = Field(True, description="make the final fits on the training and validation periods together")
    test_frac: float | None = Field(None, gt=0, lt=1, description="the share of rows to hold out")
    split: Literal["auto", "random", "official", "in_sample"] = "auto"
    """`random` is scikit-learn's `train_test_split` with seeds `seed`, `seed + 1`, ..., blind to groups and
    copies. `official` takes the source's own splits."""
    pinned: bool = False
    """For reproductions: unlisted columns are numbers, with nothing inferred, grouped or dropped."""

    @model_validator(mode="after")
    def _splits_agree(self) -> Self:
        periods = self.valid_from is not None or self.test_from is not None
        contradictions = {
            "--valid-from and --test-from need --time-col": periods and self.time_col is None,
            "give --test-from or --test-frac, not both": self.test_from is not None and self.test_frac is not None,
            "--no-refit needs a validation period: give --valid-from": not self.refit and self.valid_from is None,
            "a validation period makes one split: leave out --splits": (
                self.valid_from is not None and self.splits not in (None, 1)
            ),
            "give --group-col or --no-grouping, not both": self.group_col is not None and not self.grouping,
            f"the split {self.split!r} has no declared periods": periods and self.split != "auto",
            "the split 'random' would ignore group_col and time_col": (
                self.split == "random" and (self.group_col is not None or self.time_col is not None)
            ),
        }
        for message, found in contradictions.items():
            if found:
                raise ValueError(message)
        return self


class TargetOptions(TableOptions):
    """For tasks whose methods learn from a target, and may have been fitted elsewhere."""

    target: str = Field(description="the column to predict: a label, an amount, a duration or an outcome")
    score_col: str | None = Field(None, description="a column of existing scores, which is then no feature")
    predictions: NamesFiles[dict[str, Any]] = Field(
        default_factory=dict, description="score predictions made elsewhere: NAME=FILE"
    )
    export_splits: Path | None = Field(None, description="write the splits to this CSV file, to make predictions on")

    @property
    def aside(self) -> dict[str, str]:
        return {} if self.score_col is None else {self.score_col: "existing score"}
