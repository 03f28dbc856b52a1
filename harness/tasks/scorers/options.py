"""Options that survival and uplift share."""

from pydantic import Field

from harness.tasks.tabular.options import TargetOptions


class ScorerOptions(TargetOptions):
    positive: str | bool | int | float | None = Field(None, description="the value that counts as the event")
    rule: str | None = Field(None, description="today's rule: a condition that marks the top rows, or a formula")
