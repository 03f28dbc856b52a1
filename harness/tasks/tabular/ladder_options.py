"""Options that classification and regression share."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from harness.contract.options import NamesFiles
from harness.tasks.tabular.options import TableOptions


class LadderOptions(TableOptions):
    target: str = Field(description="the column to predict")
    rule: str | None = Field(
        None, description='today\'s rule, such as "calls >= 3 or plan == basic"; ? is a cut-off to learn'
    )
    score_col: str | None = Field(
        None, description="a column of existing scores or estimates, which is then no feature"
    )
    predictions: NamesFiles[dict[str, Any]] = Field(
        default_factory=dict, description="score predictions made elsewhere: NAME=FILE"
    )
    export_splits: Path | None = Field(None, description="write the splits to this CSV file, to make predictions on")
    tune: bool = Field(False, description="add the tuned boosted rung")
    search: Literal["raced", "exhaustive"] = Field("raced", description="how the tuned rung spends its fits")

    @property
    def aside(self) -> dict[str, str]:
        return {} if self.score_col is None else {self.score_col: "existing score"}

    @property
    def score_rung(self) -> str:
        """An existing score is today's process, unless a rule is."""
        return "rule" if self.rule is None else "score_col"
