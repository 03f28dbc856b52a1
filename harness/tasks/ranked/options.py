"""The options of tasks that score ranked lists."""

import re
from typing import Annotated, Any

from pydantic import Field, field_validator

from harness.contract.options import NamesFiles, TaskOptions

LONGEST_LIST = 10_000


class ListOptions(TaskOptions):
    top_k: tuple[Annotated[int, Field(ge=1, le=LONGEST_LIST)], ...] = Field(
        (10,), min_length=1, description="score the first K of each list (default: 10)"
    )
    predictions: NamesFiles[dict[str, Any]] = Field(
        default_factory=dict, description="lists made elsewhere, as NAME=FILE"
    )

    @field_validator("metric")
    @classmethod
    def _cutoff_in_range(cls, metric: str | None) -> str | None:
        if not all(1 <= cutoff <= LONGEST_LIST for cutoff in _cutoff_in(metric)):
            raise ValueError(f"the number after @ must be from 1 to {LONGEST_LIST}")
        return metric

    @property
    def cutoffs(self) -> list[int]:
        """`top_k`, and the cut-off that a primary metric such as `recall@50` names."""
        return list(dict.fromkeys([*self.top_k, *_cutoff_in(self.metric)]))


def _cutoff_in(metric: str | None) -> list[int]:
    return [int(digits) for digits in re.findall(r"@(\d+)$", metric or "")]
