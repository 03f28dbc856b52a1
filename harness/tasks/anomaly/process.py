"""Today's process: static thresholds, or alerts or scores that are already in the table. Nothing is fitted."""

from dataclasses import dataclass

import numpy as np

from harness.contract.data import Check, Floats
from harness.contract.errors import UsageError
from harness.tasks.anomaly.options import Options
from harness.tasks.tabular.columns import numbers
from harness.tasks.tabular.rules import parse_rule, readable
from harness.tasks.tabular.table import Table


@dataclass(frozen=True)
class Process:
    words: str
    values: Floats
    """For every row of the table; higher is more anomalous."""
    only_alerts: bool
    """The values are 0 and 1, which rank nothing."""
    checks: tuple[Check, ...]


def read_process(table: Table, options: Options) -> Process | None:
    checks: tuple[Check, ...] = ()
    if options.rule is not None:
        frame = readable(table)
        # The labels' name is there only so that a rule which reads it is told why it may not.
        rule = parse_rule(options.rule, frame.assign(**{options.target: 0}), [options.target], formula=True)
        if rule.cut_offs:
            raise UsageError(f"Choosing the cut-off in `{rule}` would need the labels. Replace ? with a number.")
        words, checks = str(rule), rule.checks
        values = rule.matches(frame).astype(float) if rule.is_condition else rule.values(frame)
    elif options.score_col is not None:
        words, values = f"the column {options.score_col!r}", numbers(table.column(options.score_col))
    else:
        return None
    missing = np.isnan(values)
    if missing.all():
        raise UsageError(f"Today's process, {words}, has no value in any row.")
    only_alerts = bool(np.isin(values[~missing], (0, 1)).all())
    if missing.any():
        message = (
            f"Today's process, {words}, has no value in {missing.sum():,} of the rows, which count as least anomalous."
        )
        checks = (*checks, Check("changed_values", message, options.score_col))
    lowest = 0.0 if only_alerts else -np.inf
    return Process(words, np.where(missing, lowest, values), only_alerts, checks)
