"""Today's process as a rung: a rule, or a column of existing scores."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from harness.contract.data import Check, Floats, Prediction
from harness.contract.errors import UsageError
from harness.contract.task import Baseline, Context
from harness.tasks.classify.data import Fold, Labelled, from_decision, from_probability
from harness.tasks.classify.labels import Classes
from harness.tasks.classify.options import Options
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.ranking import Ranking
from harness.tasks.tabular.rules import Rule, parse_cases, readable, readable_parts

Cases = Sequence[tuple[Rule | None, int]]
_CLEARLY = 3.0
"""Standard errors."""


def cases_of(data: Labelled, options: Options) -> Cases:
    """Each condition with the class that it gives. A bare condition gives the positive class."""
    if options.rule is None:
        return []
    parsed = parse_cases(options.rule, readable(data.table), [options.target])
    if parsed[0].label is None and len(data.classes) > 2:
        raise UsageError(
            f"{options.target!r} has {len(data.classes)} classes, so the rule must say which it gives, as in "
            f'"{options.rule} -> {data.classes[0]}; else -> {data.classes[1]}". Or choose one with --positive.'
        )
    return [(case.rule, 1 if case.label is None else data.labels.code(case.label)) for case in parsed]


def rule_checks(data: Labelled, options: Options) -> list[Check]:
    return [check for rule, _ in cases_of(data, options) if rule for check in rule.checks]


def rungs(data: Labelled, options: Options) -> list[Baseline[Fold]]:
    found: list[Baseline[Fold]] = []
    if options.rule is not None:
        found.append(Baseline("rule", partial(rule, cases=cases_of(data, options)), options.rule, cost=0.02))
    if options.score_col is not None:
        kind = kind_of(data.table.aside[options.score_col], data.labels)
        predict = partial(existing, column=options.score_col, kind=kind)
        found.append(Baseline(options.score_rung, predict, f"the column {options.score_col}", cost=0.02))
    return found


def rule(fold: Fold, context: Context, cases: Cases) -> Prediction:
    """The first case that matches decides. A `?` gets the best balanced accuracy for its case's class."""
    train, test = readable_parts(fold.features, [name for own, _ in cases if own for name in own.columns])
    train, target, names = fold.fitting(train), fold.known.values, fold.labels.names
    decision, undecided, words = np.full(fold.test_rows, -1), np.ones(len(target), dtype=bool), []
    for condition, label in cases:
        if condition:
            own = target[undecided] == label
            condition = condition.fitted(train[undecided], own - own.sum() / max(len(own), 1))
            undecided &= ~condition.matches(train)
            decision[(decision < 0) & condition.matches(test)] = label
            words.append(f"{names[label]} if {condition}")
    given = {label for _, label in cases}
    if cases[-1][0] is None:
        otherwise = cases[-1][1]
    elif len(names) == 2 and len(given) == 1:
        otherwise = 1 - given.pop()
    else:
        otherwise = int(np.bincount(target[undecided] if undecided.any() else target).argmax())
    summary = f"{'; '.join(words)}; else {names[otherwise]} (it matches {1 - undecided.mean():.1%} of training rows)"
    return Prediction(from_decision(np.where(decision < 0, otherwise, decision)), {"summary": summary})


def kind_of(column: pd.Series, labels: Classes) -> str:
    """Whether a column holds a `label`, a 0/1 `flag` for the positive class, a `probability` or another `score`."""
    distinct = column.dropna().unique()
    if not len(distinct):
        raise UsageError(f"{column.name!r} is empty.")
    try:
        labels.codes(distinct)
    except UsageError as error:
        if len(labels.names) > 2:
            raise UsageError(f"With more than two classes, {column.name!r} must hold their names. {error}") from None
    else:
        return "label"
    values = numbers(column)
    values = values[~np.isnan(values)]
    return (
        "flag" if np.isin(values, (0, 1)).all() else "probability" if ((values >= 0) & (values <= 1)).all() else "score"
    )


def existing(fold: Fold, context: Context, column: str, kind: str) -> Prediction:
    train, test = fold.fitting(fold.features.aside.train[column]), fold.features.aside.test[column]
    if kind == "label":
        missing, decision = test.isna().to_numpy(), np.full(len(test), fold.average.argmax())
        decision[~missing] = fold.labels.codes(test[~missing])
        columns, words = from_decision(decision), "as classes"
    else:
        known, score = numbers(train), numbers(test)
        missing, usual = np.isnan(score), np.nanmedian(known) if np.isfinite(known).any() else 0.0
        known, score = np.nan_to_num(known, nan=usual), np.nan_to_num(score, nan=usual)
        if kind == "flag":
            columns, words = from_decision(score > 0.5), "as a flag for the positive class"
        elif kind == "probability":
            columns, words = from_probability(np.column_stack([1 - score, score])), "as a probability"
        else:
            sign = -1 if _runs_backwards(known, fold) else 1
            cut = np.quantile(sign * known, fold.average[0], method="inverted_cdf")
            columns = from_decision(sign * score > cut, sign * score)
            words = f"as a score; positive {'above' if sign > 0 else 'below'} {sign * cut:.6g}, to match the class rate"
    filled = f"; {missing.sum():,} test rows have none, and get the usual value" * bool(missing.any())
    return Prediction(columns, {"summary": f"{column} {words}{filled}"})


def _runs_backwards(score: Floats, fold: Fold) -> bool:
    """As a credit score does, where less means more risk."""
    pairs = fold.average.prod() * len(score)
    if not pairs:
        return False
    area = Ranking(score, fold.known.values == 1).roc_auc(np.ones((1, len(score))))[0]
    return bool(area < 0.5 - _CLEARLY / np.sqrt(12 * pairs))
