"""A business rule over a table's columns, ready to apply. `rule_parsing` decides what a rule may say."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from harness.contract.data import Check, Flags, Floats
from harness.contract.errors import UsageError
from harness.tasks.tabular.one_feature import roundest

if TYPE_CHECKING:
    from harness.tasks.tabular.features import Features
    from harness.tasks.tabular.table import Table

_MOST_ROUNDS = 5

Merit = Callable[[Floats, Floats], Floats]
"""(the total of some per-row values over the matching rows, how many rows match) -> more is better."""


@dataclass(frozen=True)
class CutOff:
    """A `?` in a rule."""

    sql: str
    """What it is compared with."""
    equal_is_above: bool
    """True for `>=` and `<`, which put a row that equals the cut-off with the larger values."""
    value: float = np.nan


@dataclass(frozen=True)
class Rule:
    pieces: tuple[str, ...]
    """The rule as it was written, split at each `?`."""
    sql: str
    """Over `c0`, `c1`... for `columns`, and `cut0`, `cut1`... for `cut_offs`."""
    columns: tuple[str, ...]
    cut_offs: tuple[CutOff, ...] = ()
    is_condition: bool = True
    """False for a formula, which gives a number."""
    checks: tuple[Check, ...] = ()

    def __str__(self) -> str:
        shown = ["?" if np.isnan(cut.value) else f"{cut.value:.10g}" for cut in self.cut_offs]
        return "".join(piece + value for piece, value in zip(self.pieces, [*shown, ""], strict=True))

    def matches(self, frame: pd.DataFrame) -> Flags:
        """Where a missing value leaves the answer unknown, the row does not match."""
        if any(np.isnan(cut.value) for cut in self.cut_offs):
            raise UsageError(f"This task cannot choose the cut-off in the rule `{self}`. Replace ? with a number.")
        matching: Flags = self.values(frame) == 1
        return matching

    def values(self, frame: pd.DataFrame) -> Floats:
        """A formula's numbers, or a condition's 0 and 1; NaN where unknown."""
        return self._evaluate(self.sql, self._inputs(frame), [cut.value for cut in self.cut_offs])

    def fitted(self, frame: pd.DataFrame, values: Floats, merit: Merit | None = None) -> Rule:
        """With each `?` chosen on these rows: by default, for the largest total of `values` over the matches.

        One cut-off is found exactly. Several are improved in turn, starting from their medians.
        """
        if not self.cut_offs:
            return self
        inputs = self._inputs(frame)
        sides = [self._evaluate(cut.sql, inputs, ()) for cut in self.cut_offs]
        chosen = [float(np.nanmedian(side)) if np.isfinite(side).any() else 0.0 for side in sides]
        for _ in range(_MOST_ROUNDS if len(sides) > 1 else 1):
            before = list(chosen)
            for position, (cut, side) in enumerate(zip(self.cut_offs, sides, strict=True)):
                above, below = (
                    self._evaluate(self.sql, inputs, [*chosen[:position], extreme, *chosen[position + 1 :]]) == 1
                    for extreme in (-np.inf, np.inf)
                )
                if np.isfinite(side).any():
                    chosen[position] = _sweep(side, above, below, values, cut.equal_is_above, merit)
            if chosen == before:
                break
        return replace(self, cut_offs=tuple(replace(c, value=v) for c, v in zip(self.cut_offs, chosen, strict=True)))

    def _inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Renamed, so that no text of the user's reaches the query as a name."""
        return pd.DataFrame({f"c{position}": comparable(frame[name]) for position, name in enumerate(self.columns)})

    @staticmethod
    def _evaluate(sql: str, inputs: pd.DataFrame, cuts: Sequence[float]) -> Floats:
        if inputs.empty:
            return np.empty(0)
        relation = _database().from_df(inputs.assign(**{f"cut{position}": cut for position, cut in enumerate(cuts)}))
        found = np.ma.filled(relation.project(f"CAST(({sql}) AS DOUBLE) AS v").fetchnumpy()["v"], np.nan)
        return np.where(np.isfinite(found), found, np.nan)


@dataclass(frozen=True)
class Case:
    """`condition -> label`. The rule is None for `else`, and the label is None where no arrow was written."""

    rule: Rule | None
    label: str | None


def parse_cases(text: str, frame: pd.DataFrame, forbidden: Collection[str] = (), formula: bool = False) -> list[Case]:
    """Read `condition -> label; condition -> label; else -> label`, or one bare condition.

    `forbidden` names the outcomes, which a rule may not read. With `formula`, a bare rule may give numbers.
    """
    import duckdb

    from harness.tasks.tabular.rule_parsing import Parser, split_cases

    cases = []
    for source, label in split_cases(text):
        rule = None if source is None else Parser(source, frame, forbidden).rule()
        if rule and not rule.is_condition and not (formula and label is None):
            raise UsageError(f"The rule `{rule}` is not a condition. Compare it with something, as in `{rule} > 0`.")
        try:
            if rule:
                rule.fitted(frame.head(1), np.ones(1)).values(frame)
        except duckdb.Error as error:
            raise UsageError(f"The rule `{rule}` cannot be applied: {str(error).splitlines()[0]}") from None
        cases.append(Case(rule, label))
    return cases


def parse_rule(text: str, frame: pd.DataFrame, forbidden: Collection[str] = (), formula: bool = False) -> Rule:
    """One condition, checked against `frame`; with `formula`, a numeric expression will do too."""
    first, *others = parse_cases(text, frame, forbidden, formula)
    if others or first.rule is None or first.label is not None:
        raise UsageError("Only classification takes a rule with `->`. Give one condition, such as `calls >= 3`.")
    return first.rule


def readable(table: Table) -> pd.DataFrame:
    """What a rule may read: features and dropped columns, but no outcome."""
    return pd.concat([table.features, table.aside], axis=1)


def readable_parts(features: Features, columns: Collection[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Those columns on the training rows and on the test rows."""
    sources = {name: features.raw if name in features.raw.train else features.aside for name in columns}
    train = pd.DataFrame({name: parts.train[name] for name, parts in sources.items()})
    return train, pd.DataFrame({name: parts.test[name] for name, parts in sources.items()})


def comparable(column: pd.Series) -> pd.Series:
    """As floats, booleans, times or text, with missing values that the database sees as NULL."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = pd.api.types.infer_dtype(column)
    if kind == "boolean":
        return column.astype("boolean")
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        numbers = pd.to_numeric(column).astype(float)
        return numbers.where(np.isfinite(numbers))
    if kind in ("datetime64", "datetime", "date"):
        times = pd.to_datetime(column, utc=kind == "datetime")
        return times.dt.tz_localize(None)
    return column.astype("string")


@cache
def _database() -> Any:
    import duckdb

    closed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    return duckdb.connect(config={**dict.fromkeys(closed, False), "threads": 1})


def _sweep(
    side: Floats,
    above: Flags,
    below: Flags,
    values: Floats,
    equal_is_above: bool,
    merit: Merit | None,
) -> float:
    """The best cut-off. A row's answer is `above` while its side exceeds the cut-off, and `below` after that."""
    known = np.isfinite(side)
    levels, level = np.unique(side[known], return_inverse=True)
    change = (below.astype(float) - above)[known]
    totals = values[above].sum() + np.cumsum(np.bincount(level, change * values[known]))
    counts = above.sum() + np.cumsum(np.bincount(level, change))
    if len(levels) == 1:
        return float(levels[0])
    with np.errstate(all="ignore"):
        merits = np.nan_to_num(merit(totals, counts) if merit else totals, nan=-np.inf)
    best = int(merits[:-1].argmax())
    low, high = levels[best : best + 2]
    return roundest(high, low) if equal_is_above else roundest(low, high)
