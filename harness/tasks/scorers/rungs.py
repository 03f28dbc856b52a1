"""The rungs that rank rows without a model: by one column, by a rule, or by an existing score."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from harness.contract.data import Check, Floats, Prediction, Protocol
from harness.contract.errors import UsageError
from harness.contract.task import Baseline, Context
from harness.tasks.scorers.fold import RankingFold
from harness.tasks.scorers.options import ScorerOptions
from harness.tasks.scorers.second_outcomes import ROLE
from harness.tasks.tabular import given
from harness.tasks.tabular.checks import table_checks
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.features import Coded
from harness.tasks.tabular.one_feature import Binned, Target, best_binned, binned
from harness.tasks.tabular.rules import Rule, parse_rule, readable, readable_parts
from harness.tasks.tabular.table import Table


def steady(scores: Floats) -> Floats:
    """Rounded, because a matrix product can give equal rows unequal last digits, which would break their tie."""
    return scores.astype(np.float32).astype(np.float64)


def coarse(coded: Coded, bins: int) -> Coded:
    """With each number replaced by its bin. Missing numbers are the last bin."""
    train, test = coded.train.copy(), coded.test.copy()
    for column in np.flatnonzero(~coded.categorical):
        found = binned(coded, int(column), bins)
        train[:, column], test[:, column] = found.train, found.test
    return replace(coded, train=train, test=test)


def best_column(fold: RankingFold, bins: int) -> Binned:
    """The one column, in at most `bins` bins, that best explains the gain."""
    coded = fold.features.trees
    return binned(coded, best_binned(coarse(coded, bins), Target(fold.gain)).column, bins)


def extremes(coded: Coded, best: Binned, values: Floats, what: str) -> dict[str, str]:
    """Details that name the column, and its bins with the highest and the lowest of `what`."""
    name, seen = coded.names[best.column], np.flatnonzero(np.bincount(best.train))

    def words(index: int) -> str:
        own = coded.train[best.train == index, best.column]
        single = name not in coded.levels and own.min() == own.max()
        return f"{own[0]:g}" if single else best.bins.words(index, coded.levels.get(name))

    high, low = words(int(seen[values[seen].argmax()])), words(int(seen[values[seen].argmin()]))
    return {"column": name, "summary": f"{what} is highest where {name} is {high}, and lowest where it is {low}"}


def _filled(train: Floats, test: Floats) -> Floats:
    known = train[np.isfinite(train)]
    return np.where(np.isfinite(test), test, np.median(known) if len(known) else 0.0)


def _by_rule(fold: RankingFold, context: Context, rule: Rule) -> Prediction:
    train, test = readable_parts(fold.features, rule.columns)
    rule = rule.fitted(train, fold.gain)
    score = rule.matches(test).astype(float) if rule.is_condition else _filled(rule.values(train), rule.values(test))
    return fold.ranked(score, summary=str(rule))


def _by_column(fold: RankingFold, context: Context, column: str) -> Prediction:
    train, test = (numbers(part[column]) for part in readable_parts(fold.features, [column]))
    return fold.ranked(_filled(train, test))


def process(table: Table, options: ScorerOptions) -> tuple[list[Baseline[Any]], list[Check]]:
    """Rungs for the user's rule and column of scores, and what to tell them. The first is called `rule`."""
    rungs: list[Baseline[Any]] = []
    checks: list[Check] = []
    if options.rule is not None:
        outcomes = [*table.outcomes, *table.with_role(ROLE)]
        rule = parse_rule(options.rule, readable(table), forbidden=outcomes, formula=True)
        rungs.append(Baseline("rule", partial(_by_rule, rule=rule), options.rule, cost=0.05))
        checks += rule.checks
    if (column := options.score_col) is not None:
        if column in table.outcomes:
            raise UsageError(f"--score-col names the {table.roles[column]}, {column!r}. Name the column of scores.")
        gaps = int(np.isnan(numbers(table.aside[column])).sum())
        if gaps == len(table.rows):
            raise UsageError(f"--score-col {column!r} is empty. Name a column of numbers.")
        name = "score_col" if rungs else "rule"
        rungs.append(Baseline(name, partial(_by_column, column=column), f"the column {column}", cost=0.01))
        if gaps:
            message = f"{gaps:,} rows have no {column!r}, and are ranked at its training median."
            checks.append(Check("unscored_rows", message, column))
    return rungs, checks


def opening_checks(table: Table, protocol: Protocol, options: ScorerOptions) -> list[Check]:
    """The splits are settled when these are asked for, so they are exported here too."""
    if options.export_splits:
        given.export_splits(options.export_splits, table, protocol)
    return [*table_checks(table, protocol), *process(table, options)[1]]
