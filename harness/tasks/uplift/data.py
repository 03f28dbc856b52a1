"""A table with an arm and an outcome on each row."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Check, Flags, Floats, Ints, Source, Split
from harness.contract.errors import UsageError, unknown
from harness.tasks.scorers.fold import RankingFold
from harness.tasks.scorers.levels import Levels
from harness.tasks.scorers.second_outcomes import without_second_outcomes
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.groups import entity_codes
from harness.tasks.tabular.table import Table, prepare_table
from harness.tasks.uplift.balance import balanced
from harness.tasks.uplift.options import Options

_FEWEST_PAIRS, _UNRELATED = 100, 0.1
_TREATED = ("1", "treated", "treatment", "treat", "test", "variant", "exposed")
_CONTROL = ("0", "control", "ctrl", "placebo", "holdout", "none", "untreated")


@dataclass(frozen=True)
class Trial:
    table: Table
    treated: Flags
    outcome: Floats
    arms: tuple[str, str]
    """The names of control and treatment."""
    wanted: str | None
    """The label that is 1, where the outcome is binary."""

    @property
    def happened(self) -> Flags:
        return self.outcome.astype(bool)


class Fold(RankingFold):
    score_name = "uplift"

    def __init__(self, trial: Trial, split: Split) -> None:
        super().__init__(trial.table, split)
        self.treated, self.outcome = trial.treated[self._split.train], trial.outcome[self._split.train]
        self.binary = trial.wanted is not None

    @cached_property
    def features(self) -> Features:
        return Features(self._table, self._split)

    @property
    def labels(self) -> NDArray[Any]:
        """The outcome as scikit-learn takes it."""
        return self.outcome.astype(np.int64 if self.binary else np.float64)

    @property
    def effect(self) -> float:
        return float(self.outcome[self.treated].mean() - self.outcome[~self.treated].mean())

    def transformed(self, expected: Floats | float) -> Floats:
        """Numbers whose mean, given the features, is the effect, whatever the arms' sizes.

        Taking off any guess at the outcome that ignores the arm keeps that mean and removes noise.
        """
        share = self.treated.mean()
        return np.asarray((self.outcome - expected) * (self.treated - share) / (share * (1 - share)))

    @property
    def gain(self) -> Floats:
        return self.transformed(self.outcome.mean()) - self.effect


def prepare(source: Source, options: Options) -> Trial:
    if options.target == options.treatment_col:
        raise UsageError("--target is the outcome and --treatment-col the arm: name two columns.")
    if options.treatment_col not in source.table:
        raise unknown("column", options.treatment_col, source.table.columns)
    levels = Levels.of(source.table[options.treatment_col], "treatment column")
    control, treatment = _arms(levels, options)
    kept = np.flatnonzero(np.isin(levels.codes, [control, treatment, -1]))
    if others := len(source.table) - len(kept):
        source = replace(source, table=source.table.iloc[kept].reset_index(drop=True))
    table = prepare_table(
        source, options, {options.target: "outcome", options.treatment_col: "treatment"}, options.aside
    )
    treated = levels.codes[kept[table.rows]] == treatment
    outcome, wanted = _outcome(table.outcomes[options.target], options)
    arms = levels.labels[control], levels.labels[treatment]
    if treated.all() or not treated.any():
        raise UsageError(f"No row of the arm {arms[int(not treated.any())]!r} has a value of {options.target!r}.")
    table = without_second_outcomes(table, source, options, outcome != 0, treated)
    table = balanced(table, source, options, treated)
    if table.copies is not None and _look_alikes(table.copies, treated, outcome):
        entities = table.group_col is not None and table.units.max() + 1 < len(table.rows)
        units = entity_codes(table.column(str(table.group_col))) if entities else np.arange(len(table.rows))
        table = replace(table, copies=None, units=units)
    note = Check("other_arms", f"{others:,} rows are in neither {arms[1]!r} nor {arms[0]!r}, and are left out.")
    table = replace(table, rows=kept[table.rows], checks=[*table.checks, *[note] * bool(others)])
    return Trial(table, treated, outcome, arms, wanted)


def _look_alikes(copies: Ints, treated: Flags, outcome: Floats) -> bool:
    """Identical rows are different people if one says nothing of the next one's arm or outcome."""
    order = np.argsort(copies, kind="stable")
    paired = copies[order[1:]] == copies[order[:-1]]
    first, second = order[:-1][paired], order[1:][paired]
    with np.errstate(all="ignore"):
        return len(first) >= _FEWEST_PAIRS and all(
            abs(np.corrcoef(each[first], each[second])[0, 1]) < _UNRELATED for each in (treated, outcome)
        )


def _arms(levels: Levels, options: Options) -> tuple[int, int]:
    if len(levels.labels) < 2:
        raise UsageError(f"{levels.column!r} has fewer than two arms. Uplift needs treated rows and control rows.")
    control, treatment = (None if name is None else levels.find(name) for name in (options.control, options.treated))
    if len(levels.labels) == 2:
        if control is None and treatment is None:
            # A count such as 1 or 2 does not say which arm is the control.
            words = _TREATED if levels.among(["0"]) or not levels.among(["1"]) else ()
            votes = {*levels.among(_CONTROL), *(1 - arm for arm in levels.among(words))}
            control = votes.pop() if len(votes) == 1 else None
        if control is None and treatment is not None:
            control = 1 - treatment
        if treatment is None and control is not None:
            treatment = 1 - control
    if control is None or treatment is None:
        raise UsageError(
            f"{levels.column!r} has the arms {levels.listed()}. Name the two to compare with --treated and --control."
        )
    if control == treatment:
        raise UsageError(f"--treated and --control both name {levels.labels[control]!r}. Name two different arms.")
    return control, treatment


def _outcome(column: pd.Series, options: Options) -> tuple[Floats, str | None]:
    if column.nunique() < 2:
        raise UsageError(f"{column.name!r} does not vary in these two arms, so there is no effect to find.")
    if options.positive is None and pd.api.types.is_numeric_dtype(column) and not column.isin([0, 1]).all():
        numbers: Floats = column.to_numpy(float)
        if not np.isfinite(numbers).all():
            raise UsageError(f"{column.name!r} has infinite values. Correct or remove those rows.")
        return numbers, None
    flags, label = Levels.of(column, "outcome unless it holds numbers").flags(options.positive, "success")
    return flags.astype(float), label
