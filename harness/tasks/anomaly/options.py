from pydantic import Field

from harness.tasks.unsupervised.options import UnsupervisedOptions


class Options(UnsupervisedOptions):
    implied_by = ("alert_budget", "normal")

    target: str = Field(description="the column that marks the anomalies; it is used only to score")
    positive: str | int | float | None = Field(None, description="the label of an anomaly (default: the rarer)")
    normal: str | int | float | None = Field(None, description="the label of a normal row; all others are anomalies")
    rule: str | None = Field(None, description="today's alerts as a condition, or a formula for a score")
    score_col: str | None = Field(None, description="a column of today's scores or alerts; higher is more anomalous")
    alert_budget: float | None = Field(
        None, gt=0, lt=1, description="the share of rows that can be looked into (default: the rule's, or 0.05)"
    )
    shared_generator: bool = False
    """As in PyOD's benchmark, the forest goes on drawing from the generator that shuffled its split."""
