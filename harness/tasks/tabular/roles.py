"""The role of a feature column, told from its name and its values. No target is ever consulted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api import types

from harness.contract.data import Check, Floats, Ints
from harness.contract.errors import UsageError
from harness.tasks.tabular.columns import Input, as_categories, as_dates, as_numbers, date_inputs
from harness.tasks.tabular.encoding import MOST_LINEAR_LEVELS, MOST_TREE_LEVELS
from harness.tasks.tabular.names import names_amount, names_clock, names_code, names_id
from harness.tasks.tabular.options import TableOptions

NEAR_UNIQUE = 0.8
# With fewer values than this, being all different says nothing.
_FEWEST_TO_JUDGE = 20
_MOST_UNNAMED_CODES = 60
_MOSTLY_NUMBERS = 0.9
# Larger numbers are markers, such as the largest float, and their squares overflow.
_LARGEST = 1e100
_SERIAL = r"[A-Za-z_#-]{0,12}\d+|[0-9a-fA-F-]{16,}"


@dataclass(frozen=True)
class Column:
    role: str
    inputs: Sequence[Input] = ()
    checks: Sequence[Check] = ()


def read_column(column: pd.Series, options: TableOptions) -> Column:
    name = column.name
    if name in options.drop:
        return Column("dropped")
    if name in options.categorical:
        return _categorical(column)
    if name in options.numeric:
        return _numeric(column)
    if options.pinned:
        return _numeric(column) if types.is_numeric_dtype(column) else _categorical(column)
    if not column.count():
        return _unused(name, "empty", "has no values")
    if (dates := as_dates(column)) is not None:
        varies = dates.min() < dates.max() or dates.hasnans
        return Column("date", date_inputs(name, dates)) if varies else _constant(name)
    if types.is_timedelta64_dtype(column) or (types.is_numeric_dtype(column) and not types.is_bool_dtype(column)):
        return _from_numbers(column)
    return _from_labels(column)


def _from_numbers(column: pd.Series) -> Column:
    name, values = column.name, as_numbers(column)
    finite = values[np.isfinite(values)]
    if not len(finite):
        return _unused(name, "empty", "has no finite values")
    if len(finite) == len(values) and finite.min() == finite.max():
        return _constant(name)
    if not np.array_equal(finite, np.rint(finite)):
        return _numeric(column)
    levels, counts = np.unique(finite, return_counts=True)
    if len(levels) >= NEAR_UNIQUE * len(finite):
        numbered = len(levels) == len(values) and not names_clock(name) and _counts_rows(levels)
        return _id(name) if numbered or names_id(name) else _numeric(column)
    if len(levels) > 2 and (names_id(name) or names_code(name) or (not names_amount(name) and _jagged(levels, counts))):
        found = _categorical(column)
        message = f"{name!r} holds whole numbers that look like codes, and is read as {len(levels):,} categories."
        note = Check("integer_codes", f"{message} If they are amounts, give --numeric {name!r}.", name)
        return replace(found, checks=[note, *found.checks])
    return _numeric(column)


def _counts_rows(levels: Floats) -> bool:
    """All different, yet so dense or so evenly spaced that they cannot be measurements."""
    steps = np.diff(levels)
    return len(levels) >= _FEWEST_TO_JUDGE and bool(steps.mean() <= 2 or steps.min() == steps.max())


def _jagged(levels: Floats, counts: Ints) -> bool:
    """Codes 0, 1, 2... were handed out in no order of frequency, so their histogram has deep valleys.

    That of a count or a rating has one peak, or a heap at each end.
    """
    if len(levels) > _MOST_UNNAMED_CODES or levels[0] not in (0, 1) or levels[-1] - levels[0] != len(levels) - 1:
        return False

    def has_valley(heights: Ints) -> bool:
        rim = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
        return bool(((heights < 0.7 * rim) & (rim - heights > 6 * np.sqrt(rim + heights))).any())

    return has_valley(counts[1:]) and has_valley(counts[:-1])


def _from_labels(column: pd.Series) -> Column:
    name, found = column.name, _categorical(column)
    labels = pd.Series(found.inputs[0].levels)
    present = column.count()
    if len(labels) == 1 and present == len(column):
        return _constant(name)
    if column.dtype == object and _spell_amounts(labels, column):
        return _from_numbers(column)
    if len(labels) < max(NEAR_UNIQUE * present, _FEWEST_TO_JUDGE / 2):
        return found
    if names_id(name) or labels.head(200).str.fullmatch(_SERIAL).all():
        return _id(name)
    message = f"{name!r} is text that rarely repeats, so the baselines leave it out. Rules and your methods get it."
    return Column("text", checks=[Check("unused_column", message, name)])


def _spell_amounts(labels: pd.Series, column: pd.Series) -> bool:
    """Numbers kept as objects or as text, perhaps with a stray word. A leading zero marks a code."""
    if len(labels) <= _FEWEST_TO_JUDGE:
        return types.infer_dtype(column) in ("integer", "floating", "mixed-integer-float", "decimal")
    sample = labels.iloc[:: len(labels) // 1000 + 1]
    return bool(np.isfinite(as_numbers(sample)).mean() >= _MOSTLY_NUMBERS and not sample.str.match(r"0\d").any())


def _numeric(column: pd.Series) -> Column:
    name = column.name
    if types.is_datetime64_any_dtype(column) and column.count():
        return Column("numeric", date_inputs(name, column)[:1])
    values = as_numbers(column)
    unusable = ~(np.abs(values) < _LARGEST) & column.notna().to_numpy()
    if not unusable.any():
        return Column("numeric", [Input(name, "number", None if types.is_numeric_dtype(column) else values)])
    example = str(column[unusable].iloc[0])
    if np.isnan(values).all():
        raise UsageError(f"{name!r} holds no numbers: its first value is {example!r}. Leave it out of --numeric.")
    message = f"The baselines read as missing {unusable.sum():,} of the values in {name!r}, such as {example!r}."
    values = np.where(unusable, np.nan, values)
    return Column("numeric", [Input(name, "number", values)], [Check("changed_values", message, name)])


def _categorical(column: pd.Series) -> Column:
    name, (codes, levels) = column.name, as_categories(column)
    checks = []
    if column.dtype == object and types.infer_dtype(column) in ("mixed", "mixed-integer"):
        message = f"{name!r} mixes text with other types. The baselines read all as text, so 1 and '1' are one level."
        checks.append(Check("changed_values", message, name))
    if len(levels) > MOST_TREE_LEVELS:
        message = (
            f"{name!r} has {len(levels):,} levels. The rare ones are pooled, leaving at most {MOST_LINEAR_LEVELS:,} "
            f"for the linear model and {MOST_TREE_LEVELS} for trees."
        )
        checks.append(Check("many_levels", message, name))
    return Column("categorical", [Input(name, "category", codes, levels)], checks)


def _id(name: str) -> Column:
    message = f"{name!r} looks like an id, and is dropped. To use it, give --numeric or --categorical {name!r}."
    return Column("id", checks=[Check("id_column", message, name)])


def _constant(name: str) -> Column:
    return _unused(name, "constant", "is the same in every row")


def _unused(name: str, role: str, why: str) -> Column:
    return Column(role, checks=[Check("unused_column", f"{name!r} {why}, so the baselines leave it out.", name)])
