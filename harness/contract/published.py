"""What a source reports and what it claims. Suites declare these, and runs keep a copy."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from harness.contract.options import Strict


class PublishedTable(Strict):
    """Values from one source, under one protocol."""

    source: str
    metrics: tuple[str, ...]
    """A score, a number among a fit's details, or (for the method `data`) a fact of the dataset."""
    rows: tuple[tuple[str | float | None, ...], ...]
    """Each is a dataset, a method, and one value for each metric (`nan` where the source has none)."""
    tolerance: tuple[float, ...] = ()
    """One for each metric."""
    split: int | None = None
    """The split that the source reports; by default, the mean over all."""
    quoted: bool = False
    """We do not run these methods."""
    approximate: str | None = None
    """Why the source's protocol cannot be followed exactly."""
    note: str = ""

    @field_validator("rows")
    @classmethod
    def _nan_is_none(cls, rows: tuple[tuple[object, ...], ...]) -> tuple[tuple[object, ...], ...]:
        """TOML has no null, and JSON no NaN."""
        return tuple(tuple(None if isinstance(v, float) and math.isnan(v) else v for v in row) for row in rows)

    @model_validator(mode="after")
    def _rows_fit_metrics(self) -> Self:
        if not self.quoted and len(self.tolerance) != len(self.metrics):
            raise ValueError("give one tolerance for each metric")
        for row in self.rows:
            if [isinstance(cell, str) for cell in row] != [True, True] + [False] * len(self.metrics):
                raise ValueError(f"row {list(row)} is not a dataset, a method and {len(self.metrics)} values")
        return self


class Claim(Strict):
    """A statement about the gain of one method over another. It is reported, and never sets the exit code."""

    text: str
    method: str
    over: str
    metric: str
    measure: Literal["mean_gain", "every_gain", "first_gain", "sign_change", "cost_ratio"]
    at_least: float | None = None
    at_most: float | None = None
    datasets: tuple[str, ...]
    count: int | None = None
    """The claim is that exactly this many datasets qualify; by default, all."""
    needs: dict[str, str] = Field(default_factory=dict)
    """Details that the method's fits must report, where the claim is about one way of running it."""


class Layout(Strict):
    """The source's own table: datasets down, methods across, and these metrics in each cell."""

    title: str
    metrics: tuple[str, ...]
    bold: str | None = None
    """The metric whose best rounded value in each row is bold."""
    split: int | None = None
    headings: dict[str, str] = Field(default_factory=dict)
