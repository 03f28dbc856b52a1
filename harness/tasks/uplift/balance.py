"""In a randomised trial, nothing that was known beforehand depends on the arm."""

import numpy as np
from scipy.special import chdtrc
from threadpoolctl import threadpool_limits

from harness.contract.data import Check, Flags, Ints, Source, Split
from harness.contract.errors import Skip
from harness.contract.phrasing import listed
from harness.tasks.scorers.second_outcomes import KEEP, set_aside
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.one_feature import Bins, Target, binned
from harness.tasks.tabular.ranking import Ranking
from harness.tasks.tabular.table import Table
from harness.tasks.uplift.options import Options

_MOST_ROWS = 30_000
_FEWEST_IN_AN_ARM = 10
# Each test raises a false alarm on about one randomised trial in a thousand.
_LEVEL, _AUC_AT_Z = 0.001, 3.1
_COLUMNS_NAMED = 5
_PERIODS = 20


def balanced(table: Table, source: Source, options: Options, treated: Flags) -> Table:
    """With a check if the arm can be predicted. A few columns that differ between the arms are set aside, since
    they may have been recorded after the treatment; where most do, the data is simply no trial."""
    drift = _drift(table, treated)
    if (found := _imbalance(table, treated)) is None:
        return set_aside(table, source, options, {}, drift)
    auc, columns = found
    suspects = [name for name in columns if name not in (*options.numeric, *options.categorical, options.time_col)]
    if options.pinned or 2 * len(columns) > table.features.shape[1]:
        suspects = []
    named = f"; the arms differ in {_listed(columns)}" * bool(columns)
    fix = f"Set aside: {_listed(suspects)}. {KEEP}" if suspects else "If the latter, --drop it."
    message = (
        f"The arm can be predicted from the features (held-out ROC AUC {auc:.2f}{named}). Either treatment was not "
        f"randomised, and these scores mix its effect with who got it, or a column was recorded after it. {fix}"
    )
    check = Check("not_randomised", message, columns[0] if columns else None)
    return set_aside(table, source, options, dict.fromkeys(suspects, "differs by arm"), [check, *drift])


def _drift(table: Table, treated: Flags) -> list[Check]:
    """Time confounds the arms whether or not it is a feature."""
    if table.time is None:
        return []
    rows = np.unique(table.units, return_index=True)[1]
    order = np.unique(table.time[rows], return_inverse=True)[1].astype(np.float64)
    bins = Bins.learn(order, categorical=False, most=_PERIODS)
    if _chance(bins.of(order), bins.count, treated[rows]) >= _LEVEL:
        return []
    message = (
        f"The treated share changes with {table.time_col!r}, so these scores mix the treatment's effect with any "
        "change in the outcome over time. Keep to a period with one share."
    )
    return [Check("share_drifts", message, table.time_col)]


def _listed(names: list[str]) -> str:
    return listed(map(repr, names), _COLUMNS_NAMED)


def _imbalance(table: Table, treated: Flags) -> tuple[float, list[str]] | None:
    """Tests each column's bins against the arm, and trees on all columns together. A unit counts once."""
    from harness.tasks.tabular.boosting import Problem

    rows = np.random.default_rng(0).permutation(np.unique(table.units, return_index=True)[1])[:_MOST_ROWS]
    split = Split(*np.array_split(rows, 2))
    train, test = treated[split.train], treated[split.test]
    if min(train.sum(), (~train).sum(), test.sum(), (~test).sum()) < _FEWEST_IN_AN_ARM:
        return None
    try:
        coded = Features(table, split).trees
    except Skip:
        return None
    found = {name: binned(coded, column) for column, name in enumerate(coded.names)}
    chances = {name: _chance(np.r_[own.train, own.test], own.bins.count, treated[rows]) for name, own in found.items()}
    column_of = {each.name: each.column for each in table.inputs}
    unlikely = [name for name in sorted(chances, key=chances.__getitem__) if chances[name] < _LEVEL / len(chances)]
    with threadpool_limits(1):
        problem = Problem(coded.train, 1.0 * train, coded.categorical, classify=False, seed=0)
        score = problem.fit({"max_iter": 15, "learning_rate": 0.3, "max_leaf_nodes": 12}).predict(coded.test)
    auc = float(Ranking(score, test).roc_auc(np.ones((1, len(test))))[0])
    noise = np.sqrt((len(test) + 1) / (12 * test.sum() * (~test).sum()))
    if not unlikely and auc < 0.5 + _AUC_AT_Z * noise:
        return None
    return auc, list(dict.fromkeys(column_of[name] for name in unlikely))


def _chance(bins: Ints, count: int, treated: Flags) -> float:
    """Pearson's test, over the bins that are large enough for it."""
    share = treated.mean()
    rows, sums = Target(1.0 * treated).totals(bins, count)
    large = rows * min(share, 1 - share) >= _FEWEST_IN_AN_ARM
    statistic = ((sums - share * rows)[large] ** 2 / (rows[large] * share * (1 - share))).sum()
    return float(chdtrc(max(large.sum() - 1, 1), statistic))
