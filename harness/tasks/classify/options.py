from typing import Literal

from pydantic import Field

from harness.tasks.tabular.options import TableOptions


class Options(TableOptions):
    target: str = Field(description="the column to predict")
    positive: str | int | float | None = Field(None, description="the class that counts as the event")
    tune: bool = Field(False, description="add the tuned boosted rung")
    search: Literal["raced", "exhaustive"] = Field("raced", description="how the tuned rung spends its fits")
