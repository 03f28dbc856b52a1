"""Options that classification and regression share."""

from typing import Literal

from pydantic import Field

from harness.tasks.tabular.options import TargetOptions


class LadderOptions(TargetOptions):
    rule: str | None = Field(
        None, description='today\'s rule, such as "calls >= 3 or plan == basic"; ? is a cut-off to learn'
    )
    tune: bool = Field(False, description="add the tuned boosted rung")
    search: Literal["raced", "exhaustive"] = Field("raced", description="how the tuned rung spends its fits")

    @property
    def score_rung(self) -> str:
        """An existing score is today's process, unless a rule is."""
        return "rule" if self.rule is None else "score_col"
