"""What the gate is given, and what it finds."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from harness.contract.errors import UsageError
from harness.contract.metric import MetricInfo


class Margin(NamedTuple):
    """A difference too small to matter: in the metric's own units, or as a share of the score compared with."""

    size: float = 0.0
    relative: bool = False

    @classmethod
    def parse(cls, given: float | str) -> Self:
        text = str(given).strip()
        try:
            size = float(text.removesuffix("%"))
        except ValueError:
            size = math.nan
        if not 0 <= size < math.inf:
            raise UsageError(f"The margin must be 0 or more, such as 0.005 or 1%, not {given!r}.")
        return cls(size / 100, True) if text.endswith("%") else cls(size)

    def at(self, score: float) -> float:
        return self.size * abs(score) if self.relative else self.size

    def __str__(self) -> str:
        return f"{100 * self.size:g}%" if self.relative else f"{self.size:g}"


class Comparison(NamedTuple):
    """A method on one dataset, against the reference or a baseline."""

    dataset: str
    method: str
    over: str
    metric: MetricInfo
    score: float
    other: float
    estimate: float
    """Positive when the method is better."""
    p_value: float
    """Of a loss beyond the margin, adjusted for all the comparisons made."""
    detectable: float
    verdict: str
    """worse, unchanged, or not worse."""


@dataclass
class Findings:
    """Of one of the gate's two tests. It passes if there are no failures."""

    comparisons: list[Comparison] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
