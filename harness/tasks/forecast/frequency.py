"""The period of a dataset, which turns times into positions on a grid and suggests a season."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from harness.contract.data import Ints
from harness.contract.errors import UsageError

Unit = Literal["number", "microsecond", "day", "weekday", "month"]

_SECOND, _MINUTE, _HOUR, _DAY = 10**6, 60 * 10**6, 3600 * 10**6, 86400 * 10**6
_FIRST_MONDAY = 4
_NEARLY_ALL = 0.9
_COMMON = 0.05
_SPELLINGS: dict[str, tuple[Unit, int]] = {
    "s|sec|seconds?": ("microsecond", _SECOND),
    "t|min|minutes?": ("microsecond", _MINUTE),
    "h|hours?|hourly": ("microsecond", _HOUR),
    "d|days?|daily": ("day", 1),
    "b|weekdays?": ("weekday", 1),
    "w|weeks?|weekly": ("day", 7),
    "m[se]?|months?|monthly": ("month", 1),
    "q[se]?|quarters?|quarterly": ("month", 3),
    "y[se]?|years?|yearly": ("month", 12),
}
_NAMES = {
    ("microsecond", _HOUR): "hourly",
    ("day", 1): "daily",
    ("weekday", 1): "on weekdays",
    ("day", 7): "weekly",
    ("month", 1): "monthly",
    ("month", 3): "quarterly",
    ("month", 12): "yearly",
}
_CYCLES = {"number": (), "microsecond": (_DAY, 7 * _DAY), "day": (7, 364), "weekday": (5,), "month": (12,)}


@dataclass(frozen=True)
class Frequency:
    unit: Unit
    step: int
    phase: int = 0
    """Where a period begins, in the unit."""

    def positions(self, times: pd.Index) -> Ints:
        return (_ticks(times, self.unit) - self.phase) // self.step

    @property
    def name(self) -> str:
        if self.unit == "number":
            return "in numbered periods"
        if self.unit == "microsecond":
            spans = ((_HOUR, "h"), (_MINUTE, "min"), (_SECOND, "s"), (1, "µs"))
            length = next(f"{self.step // span} {name}" for span, name in spans if self.step % span == 0)
        else:
            length = f"{self.step} {self.unit}s"
        return _NAMES.get((self.unit, self.step), f"every {length}")

    @property
    def in_a_week(self) -> int:
        """How many periods it takes to meet every weekday."""
        return -(-{"microsecond": 7 * _DAY, "day": 7, "weekday": 5}.get(self.unit, 1) // self.step)

    @property
    def season(self) -> int:
        """The shortest natural cycle that holds a whole number of periods: an hour, a day, a week or a year."""
        cycles = (_MINUTE, _HOUR) if self.unit == "microsecond" and self.step < _MINUTE else _CYCLES[self.unit]
        return next((cycle // self.step for cycle in cycles if cycle > self.step and cycle % self.step == 0), 1)


def named_frequency(text: str, times: pd.Index) -> Frequency:
    """Periods begin on the hour, at midnight, on Monday, or on the first of the month."""
    if not isinstance(times, pd.DatetimeIndex):
        raise UsageError("--freq needs dates, and these periods are numbered. Leave it out, and give --season.")
    for spelling, (unit, step) in _SPELLINGS.items():
        if found := re.fullmatch(rf"([1-9]\d{{0,3}})? ?(?:{spelling})", text.strip(), re.IGNORECASE):
            return Frequency(unit, step * int(found[1] or 1), _FIRST_MONDAY * (unit == "day"))
    raise UsageError(f"Unknown --freq {text!r}. Use s, min, h, D, B, W, M, Q or Y, with a count if needed: 15min.")


def infer_frequency(times: pd.Index, earlier: Ints, later: Ints) -> Frequency:
    """`times[earlier]` and `times[later]` are neighbours within a series. A few gaps or strays change nothing."""
    unit = _coarsest_unit(times, earlier, later)
    ticks = _ticks(times, unit)
    distances = ticks[later] - ticks[earlier]
    lengths, counts = np.unique(distances[distances > 0], return_counts=True)
    shares = counts / counts.sum()
    fitting = [step for step in lengths[shares >= _COMMON] if shares[lengths % step == 0].sum() >= _NEARLY_ALL]
    step = int(max(fitting, default=np.gcd.reduce(lengths)))
    if unit == "day" and step == 1 and np.ptp(ticks) > 7 and (times.dayofweek < 5).all():
        return Frequency("weekday", 1)
    # The usual time lies mid-period, so that a reading which comes early or late joins the nearest one.
    phases, counts = np.unique(ticks % step, return_counts=True)
    return Frequency(unit, step, int(phases[counts.argmax()]) - step // 2)


def _coarsest_unit(times: pd.Index, earlier: Ints, later: Ints) -> Unit:
    if not isinstance(times, pd.DatetimeIndex):
        return "number"
    days, months = _ticks(times, "day"), _ticks(times, "month")
    apart = days[later] - days[earlier]
    if np.mean(apart > 0) < _NEARLY_ALL:
        return "microsecond"
    monthly = np.mean(months[later] > months[earlier]) >= _NEARLY_ALL and (apart % 28).any()
    return "month" if monthly else "day"


def _ticks(times: pd.Index, unit: Unit) -> Ints:
    """Days and months follow the wall clock, and shorter periods elapsed time, so a clock change is no gap."""
    if unit == "number":
        return np.asarray(times, dtype=np.int64)
    if unit == "microsecond":
        return np.asarray(times.as_unit("us").asi8)
    days = times.tz_localize(None).to_numpy().astype("datetime64[D]")
    if unit == "weekday":
        return np.asarray(np.busday_count("1970-01-01", days), dtype=np.int64)
    return np.asarray(days.astype("datetime64[M]") if unit == "month" else days).astype(np.int64)
