"""A table with a duration and an event on each row."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Floats, Prediction, Source, Split
from harness.contract.errors import UsageError
from harness.tasks.scorers.fold import RankingFold
from harness.tasks.scorers.levels import Levels
from harness.tasks.scorers.rungs import steady
from harness.tasks.scorers.second_outcomes import without_second_outcomes
from harness.tasks.survival.curves import Lifetimes, relative_risk
from harness.tasks.survival.options import Options
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.splits import fitted_part
from harness.tasks.tabular.table import Table, prepare_table

_EVENTS = ("event", "dead", "death", "died", "deceased", "failed", "failure", "churned", "relapsed")
_CENSORED = ("censored", "alive", "living", "survived", "active")


@dataclass(frozen=True)
class Cohort:
    table: Table
    lifetimes: Lifetimes
    event_label: str
    horizons: tuple[float, ...]

    def training(self, split: Split) -> Lifetimes:
        return self.lifetimes[fitted_part(self.table, split).train]

    def times(self, split: Split) -> Floats:
        """Where survival is predicted: the training rows' grid, then the user's horizons."""
        return np.append(self.training(split).grid(), self.horizons)


class Fold(RankingFold):
    score_name = "risk"

    def __init__(self, cohort: Cohort, split: Split) -> None:
        super().__init__(cohort.table, split)
        self.train, self.times = cohort.training(split), cohort.times(split)

    @cached_property
    def features(self) -> Features:
        return Features(self._table, self._split, self.gain)

    @cached_property
    def expected(self) -> Floats:
        """The events expected of each training row over its duration, if features did not matter."""
        return self.train.hazard().at(self.train.time)

    @property
    def gain(self) -> Floats:
        """Martingale residuals."""
        return self.train.event - self.expected

    def proportional(self, train: Floats, test: Floats, **details: Any) -> Prediction:
        """From log relative hazards, with the baseline hazard of the training rows."""
        centre = train.mean()
        hazard = np.outer(relative_risk(test - centre), self.train.hazard(train - centre).at(self.times))
        return Prediction({"risk": steady(test - centre), "survival": np.exp(-hazard)}, details)


def prepare(source: Source, options: Options) -> Cohort:
    if options.target == options.event_col:
        raise UsageError(
            "--target is the duration and --event-col says whether it ended in the event: name two columns."
        )
    table = prepare_table(source, options, {options.target: "duration", options.event_col: "event"}, options.aside)
    time = _durations(table.outcomes[options.target])
    levels = Levels.of(table.outcomes[options.event_col], "event column")
    event, label = levels.flags(options.positive, "the event", _EVENTS, _CENSORED)
    if not event.any():
        raise UsageError(f"{options.event_col!r} marks no row as an event, so no two rows can be compared.")
    table = without_second_outcomes(table, source, options, event)
    return Cohort(table, Lifetimes(time, event), label, tuple(sorted(set(options.brier_at))))


def _durations(column: pd.Series) -> Floats:
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds() / 86_400
    if pd.api.types.is_datetime64_any_dtype(column):
        raise UsageError(f"{column.name!r} holds dates. --target must be a duration: subtract each row's start date.")
    time: Floats = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    wrong = ~(np.isfinite(time) & (time >= 0))
    if wrong.any():
        raise UsageError(
            f"Durations must be numbers from 0 up, but {wrong.sum():,} in {column.name!r} are not, such as "
            f"{str(column[wrong].iloc[0])!r}. Correct or remove those rows."
        )
    return time
