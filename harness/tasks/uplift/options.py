from pydantic import Field

from harness.tasks.scorers.options import ScorerOptions


class Options(ScorerOptions):
    implied_by = ("treatment_col",)

    treatment_col: str = Field(description="the column that names each row's arm of the trial")
    treated: str | bool | int | float | None = Field(None, description="the arm that was treated")
    control: str | bool | int | float | None = Field(None, description="the arm to compare it with")
    budget: float = Field(0.3, gt=0, lt=1, description="the share of rows that can be treated (default: 0.3)")
    treatment_cost: float = Field(
        0.0, ge=0, allow_inf_nan=False, description="the cost of treating one row, in the outcome's units"
    )
    subgroup: str | None = None
    """For reproductions: a 0/1 column whose interaction with the treatment is among the dataset's facts."""
