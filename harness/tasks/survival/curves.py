"""Estimates over time. All are right-continuous steps, read through one lookup."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.contract.data import Flags, Floats

_LEAST_UNCENSORED = 0.1
GRID_POINTS = 21
QUARTILES = {25: 5, 50: 10, 75: 15}
"""Their positions in the grid."""


@dataclass(frozen=True)
class Steps:
    times: Floats
    values: Floats
    """Along the last axis, one for each time."""
    start: float = 1.0
    """The value before the first time."""

    def at(self, times: Floats) -> Floats:
        last = np.searchsorted(self.times, times, side="right") - 1
        return np.where(last < 0, self.start, self.values[..., np.maximum(last, 0)])


@dataclass(frozen=True)
class Lifetimes:
    time: Floats
    event: Flags

    def __getitem__(self, rows: Any) -> "Lifetimes":
        return Lifetimes(self.time[rows], self.event[rows])

    def life_table(self, weights: Floats | None = None) -> tuple[Any, Any, Any, Any]:
        """The distinct times, and at each the events, the censored rows, and the total weight at risk."""
        times, position = np.unique(self.time, return_inverse=True)
        at_risk = np.cumsum(np.bincount(position, weights)[::-1])[::-1]
        return times, np.bincount(position, self.event), np.bincount(position, ~self.event), at_risk

    def survival(self) -> Steps:
        """Kaplan and Meier's estimate."""
        times, events, _, at_risk = self.life_table()
        return Steps(times, np.cumprod(1 - events / at_risk))

    def uncensored(self) -> Steps:
        """The chance of still being followed. Where times tie, the events leave first."""
        times, events, censored, at_risk = self.life_table()
        return Steps(times, np.cumprod(1 - censored / np.maximum(at_risk - events, 1)))

    def hazard(self, log_risk: Floats | None = None) -> Steps:
        """Breslow's cumulative baseline hazard; with no risks, Nelson and Aalen's."""
        times, events, _, at_risk = self.life_table(None if log_risk is None else relative_risk(log_risk))
        return Steps(times, np.cumsum(events / at_risk), start=0.0)

    def limit(self) -> float:
        """Where follow-up gets too thin to weight by: a tenth remains uncensored, or the rows end."""
        followed = self.uncensored()
        return float(followed.times[followed.values < _LEAST_UNCENSORED].min(initial=followed.times[-1]))

    def grid(self) -> Floats:
        """Every fifth percentile of the event times before the limit. Each is an observed time; they may repeat."""
        times = self.time[self.event]
        early = times[times < self.limit()]
        grid: Floats = np.quantile(early if len(early) else times, np.linspace(0, 1, GRID_POINTS), method="lower")
        return grid


def relative_risk(log_risk: Floats) -> Floats:
    """Clipped, since one wild value in a column must not overflow."""
    return np.exp(np.clip(log_risk, -50, 50))
