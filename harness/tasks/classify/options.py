from pydantic import Field

from harness.tasks.supervised.options import LadderOptions


class Options(LadderOptions):
    positive: str | bool | int | float | None = Field(None, description="the class that counts as the event")
    threshold: str | float | None = Field(
        None, description="when to predict positive: 0.5 (default), prevalence, top:10%, top:200 or costs:FP,FN"
    )
