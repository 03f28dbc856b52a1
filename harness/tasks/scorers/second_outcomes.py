"""Columns that were recorded with the outcome, such as the amount spent or the cause of death."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Check, Flags, Source
from harness.tasks.scorers.options import ScorerOptions
from harness.tasks.tabular.table import Table, prepare_table

ROLE = "second outcome"
KEEP = "To keep a column that was known beforehand, name it with --numeric or --categorical."
_MOST_ROWS_OF_A_KIND = 20_000
# A combination that should have had this many rows is empty by chance about once in a million.
_FEWEST_EXPECTED = 14
_STRAYS = 0.01
_NEARLY_ALL = 0.9
_ARMS_DIFFER_AT_Z = 3.0


def without_second_outcomes(
    table: Table, source: Source, options: ScorerOptions, happened: Flags, treated: Flags | None = None
) -> Table:
    """`table`, or the same rows prepared again with such columns set aside. A column given a role is left alone."""
    if options.pinned or happened.all() or not happened.any():
        return table
    rng = np.random.default_rng(0)
    kinds = np.flatnonzero(happened), np.flatnonzero(~happened)
    rows = np.concatenate([rng.permutation(kind)[:_MOST_ROWS_OF_A_KIND] for kind in kinds])
    found: dict[str, str] = {}
    for name in table.features:
        if name not in (*options.numeric, *options.categorical):
            reason = _evidence(table.features[name], rows, happened[rows], treated)
            found |= {name: reason} if reason else {}
    checks = [
        Check("second_outcome", f"{name!r} {reason}, so it looks like another outcome and is no feature. {KEEP}", name)
        for name, reason in found.items()
    ]
    return set_aside(table, source, options, dict.fromkeys(found, ROLE), checks)


def set_aside(
    table: Table, source: Source, options: ScorerOptions, roles: dict[str, str], checks: list[Check]
) -> Table:
    """The same rows with these columns no features, and with these checks added."""
    if roles:
        checks = [*(check for check in table.checks if check.code == "second_outcome"), *checks]
        aside = options.aside | dict.fromkeys(table.with_role(ROLE), ROLE) | roles
        table = prepare_table(source, options, {name: table.roles[name] for name in table.outcomes}, aside)
    return replace(table, checks=[*table.checks, *checks])


def _evidence(column: pd.Series, rows: NDArray[np.intp], happened: Flags, treated: Flags | None) -> str | None:
    sample = column.iloc[rows]
    # A column of lists cannot be hashed.
    if pd.api.types.infer_dtype(sample) == "mixed":
        return None
    codes, values = pd.factorize(sample, use_na_sentinel=False)
    blank = np.bincount(codes[~happened]).argmax()
    usual = "empty" if pd.isna(values[blank]) else str(values[blank]).removesuffix(".0")
    # Every patient with some condition may die of it, so in a cohort the column must also mark nearly all events.
    telling = treated is not None or usual == "empty" or (codes != blank)[happened].mean() >= _NEARLY_ALL
    if telling and _never_together(codes != blank, ~happened):
        return f"is {usual} except where the outcome happened"
    # A fact known beforehand can rule the outcome out, but in a trial it cannot differ between the arms.
    for value in dict.fromkeys([blank, np.bincount(codes[happened]).argmax()] if treated is not None else []):
        if _never_together(codes == value, happened) or _never_together(codes != value, happened):
            present = column.isna() if pd.isna(values[value]) else (column == values[value]).fillna(False)
            if abs(np.corrcoef(present.to_numpy(bool), treated)[0, 1]) * len(column) ** 0.5 > _ARMS_DIFFER_AT_Z:
                return "decides whether the outcome can happen, and differs between the arms"
    return None


def _never_together(first: Flags, second: Flags) -> bool:
    expected = first.sum() * second.mean()
    return bool(expected >= _FEWEST_EXPECTED and (first & second).sum() <= _STRAYS * expected)
