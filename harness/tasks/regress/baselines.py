"""The regression ladder."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.data import Floats, Prediction
from harness.contract.task import Baseline, Context
from harness.tasks.regress.data import Fold, Measured
from harness.tasks.regress.options import Options
from harness.tasks.supervised.rungs import average, linear_summary, upper_rungs
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.one_feature import Target, quantity
from harness.tasks.tabular.rules import Rule, parse_rule, readable, readable_parts


def median(fold: Fold, context: Context) -> Prediction:
    middle = float(np.median(fold.known.values))
    return fold.prediction(np.full(fold.test_rows, middle), summary=quantity(middle))


def random(fold: Fold, context: Context) -> Prediction:
    shuffled = np.random.default_rng([context.seed, int(fold.key, 16)]).permutation(fold.known.values)
    return fold.prediction(np.resize(shuffled, fold.test_rows))


def last_value(fold: Fold, context: Context) -> Prediction:
    """Each group's last training value; for a new group, or with none, the mean at the last training time."""
    assert fold.features.time is not None
    time, units = fold.fitting(fold.features.time.train), fold.fitting(fold.features.units)
    rows = pd.DataFrame({"time": time, "unit": units, "value": fold.known.values})
    latest = rows[rows["time"] == rows.groupby("unit")["time"].transform("max")]
    overall = float(latest["value"][latest["time"] == latest["time"].max()].mean())
    own = latest.groupby("unit")["value"].mean().reindex(fold.test_units)
    summary = f"{quantity(overall)}, from the last training time"
    if own.notna().any():
        summary = f"each group's last training value, on {own.notna().mean():.0%} of test rows; else {summary}"
    return fold.prediction(own.fillna(overall).to_numpy(), summary=summary)


def rule(fold: Fold, context: Context, given: Rule) -> Prediction:
    """A formula is the estimate itself. A condition gives the training mean of each side."""
    train, test = readable_parts(fold.features, given.columns)
    if not given.is_condition:
        return _filled(fold, given.values(test), str(given))
    train, target = fold.fitting(train), fold.known.values
    fitted = given.fitted(train, target - target.mean(), lambda total, rows: total**2 / (rows * (len(target) - rows)))
    rows, sums = Target(target).totals(fitted.matches(train).astype(np.int64), 2)
    no, yes = np.where(rows > 0, sums / np.maximum(rows, 1), target.mean()).ravel()
    summary = f"{quantity(yes)} if {fitted}, else {quantity(no)}"
    return fold.prediction(np.where(fitted.matches(test), yes, no), summary=summary)


def existing(fold: Fold, context: Context, column: str) -> Prediction:
    return _filled(fold, numbers(fold.features.aside.test[column]), column)


def _filled(fold: Fold, estimates: Floats, source: str) -> Prediction:
    missing = np.isnan(estimates)
    note = f"; {missing.sum():,} test rows have no value, and get the training mean" * bool(missing.any())
    return fold.prediction(np.where(missing, fold.average[0], estimates), summary=source + note)


def _ridge(train: Any, target: Floats, test: Any, log: bool) -> Floats:
    from sklearn.linear_model import Ridge

    if not log:
        output: Floats = Ridge().fit(train, target).predict(test)
        return output[:, None]
    shift = 0.0 if target.min() > 0 else 1.0
    logs = np.log(target + shift)
    model = Ridge().fit(train, logs)
    # One outlying row would otherwise be exponentiated into most of the error.
    fitted, output = (np.exp(np.minimum(model.predict(rows), logs.max())) for rows in (train, test))
    # The exponential of a mean log falls short of the mean, so it is scaled to match the training total.
    scaled: Floats = output * (target + shift).sum() / fitted.sum() - shift
    return scaled[:, None]


def linear(fold: Fold, context: Context) -> Prediction:
    """The two forms have the same terms, so without a validation period their training errors decide."""
    encoded = fold.features.linear

    def error(log: bool) -> float:
        if validated := fold.validated(partial(_ridge, log=log), encoded.train, context.seed):
            return float(validated["held_out"]["value"])
        return float(np.mean((_ridge(encoded.train, fold.target, encoded.train, log)[:, 0] - fold.target) ** 2))

    log = bool(fold.target.min() >= 0 and error(log=True) < error(log=False))
    summary = linear_summary(fold, "ridge regression" + " on the log of the target" * log)
    learner = partial(_ridge, log=log)
    return fold.learnt(learner, encoded.train, encoded.test, context.seed, summary=summary, log_target=log)


def rule_of(data: Measured, options: Options) -> Rule | None:
    return None if options.rule is None else parse_rule(options.rule, readable(data.table), [options.target], True)


def rungs(data: Measured, options: Options) -> list[Baseline[Fold]]:
    found: list[Baseline[Fold]] = [
        Baseline("mean", average, "always the training mean", cost=0.01),
        Baseline("median", median, "always the training median", cost=0.01),
        Baseline("random", random, "the training targets, shuffled", cost=0.01),
    ]
    if data.table.time is not None:
        found.append(Baseline("last_value", last_value, "the last value seen in training", cost=0.02))
    if given := rule_of(data, options):
        found.append(Baseline("rule", partial(rule, given=given), str(given), cost=0.02))
    if (column := options.score_col) is not None:
        numbers(data.table.aside[column])  # Refuses text now, before any fit.
        found.append(Baseline(options.score_rung, partial(existing, column=column), f"the column {column}", cost=0.02))
    ridge = Baseline("linear", linear, "ridge regression, on the log of the target if that fits better", cost=0.3)
    return found + upper_rungs(ridge, data.table, len(data.target) // 2, options)
