"""Options that survival and uplift share."""

from pathlib import Path
from typing import Any

from pydantic import Field

from harness.contract.options import NamesFiles
from harness.tasks.tabular.options import TableOptions


class ScorerOptions(TableOptions):
    target: str = Field(description="the duration, or the outcome of a trial")
    positive: str | bool | int | float | None = Field(None, description="the value that counts as the event")
    rule: str | None = Field(None, description="today's rule: a condition that marks the top rows, or a formula")
    score_col: str | None = Field(None, description="a column of existing scores, which is then no feature")
    predictions: NamesFiles[dict[str, Any]] = Field(
        default_factory=dict, description="score predictions made elsewhere: NAME=FILE"
    )
    export_splits: Path | None = Field(None, description="write the splits to this CSV file, to make predictions on")

    @property
    def aside(self) -> dict[str, str]:
        return {} if self.score_col is None else {self.score_col: "existing score"}
