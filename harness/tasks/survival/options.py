from typing import Annotated

from pydantic import Field

from harness.tasks.scorers.options import ScorerOptions


class Options(ScorerOptions):
    implied_by = ("event_col",)

    event_col: str = Field(description="the column that says whether the duration ended in the event")
    brier_at: tuple[Annotated[float, Field(gt=0, allow_inf_nan=False)], ...] = Field(
        (), description="also give the Brier score at this duration"
    )
    textbook_cox: bool = False
    """For reproductions: no penalty, and the columns as they are."""
