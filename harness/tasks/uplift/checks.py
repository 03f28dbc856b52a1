"""Whether the arms look randomised, and which arm a ranking leaves empty."""

import numpy as np
from scipy.special import chdtrc
from threadpoolctl import threadpool_limits

from harness.contract.data import Check, Protocol, Split
from harness.contract.errors import Skip
from harness.contract.task import Outcome
from harness.tasks.tabular.features import Coded, Features
from harness.tasks.tabular.one_feature import Target, binned
from harness.tasks.tabular.ranking import Ranking
from harness.tasks.uplift.data import Flags, Trial
from harness.tasks.uplift.metrics import Scorable

_MOST_ROWS = 30_000
_FEWEST_IN_AN_ARM = 10
# Each of the two tests raises a false alarm on about one randomised trial in a thousand.
_LEVEL, _AUC_AT_Z = 0.001, 3.1
_COLUMNS_NAMED = 3


def randomisation(trial: Trial) -> list[Check]:
    """Tests each column's bins against the arm, and trees on all columns together. A unit counts once."""
    from harness.tasks.tabular.boosting import Problem

    rows = np.random.default_rng(0).permutation(np.unique(trial.table.units, return_index=True)[1])[:_MOST_ROWS]
    split = Split(*np.array_split(rows, 2))
    train, test = trial.treated[split.train], trial.treated[split.test]
    if min(train.sum(), (~train).sum(), test.sum(), (~test).sum()) < _FEWEST_IN_AN_ARM:
        return []
    try:
        coded = Features(trial.table, split).trees
    except Skip:
        return []
    chances = np.array([_chance(coded, column, trial.treated[rows]) for column in range(len(coded.names))])
    unbalanced = [coded.names[c] for c in np.argsort(chances, kind="stable") if chances[c] < _LEVEL / len(chances)]
    with threadpool_limits(1):
        problem = Problem(coded.train, 1.0 * train, coded.categorical, classify=False, seed=0)
        score = problem.fit({"max_iter": 15, "learning_rate": 0.3, "max_leaf_nodes": 12}).predict(coded.test)
    auc = float(Ranking(score, test).roc_auc(np.ones((1, len(test))))[0])
    noise = np.sqrt((len(test) + 1) / (12 * test.sum() * (~test).sum()))
    if not unbalanced and auc < 0.5 + _AUC_AT_Z * noise:
        return []
    named = f"; the arms differ in {', '.join(unbalanced[:_COLUMNS_NAMED])}" * bool(unbalanced)
    message = (
        f"The arm can be predicted from the features (held-out ROC AUC {auc:.2f}{named}). Either treatment was not "
        "randomised, and these scores mix its effect with who got it, or a column was recorded after it: --drop that."
    )
    return [Check("not_randomised", message, unbalanced[0] if unbalanced else None)]


def _chance(coded: Coded, column: int, treated: Flags) -> float:
    """Pearson's test, over the bins that are large enough for it."""
    found, share = binned(coded, column), treated.mean()
    rows, sums = Target(1.0 * treated).totals(np.r_[found.train, found.test], found.bins.count)
    large = rows * min(share, 1 - share) >= _FEWEST_IN_AN_ARM
    statistic = ((sums - share * rows)[large] ** 2 / (rows[large] * share * (1 - share))).sum()
    return float(chdtrc(max(large.sum() - 1, 1), statistic))


def empty_arms(trial: Trial, protocol: Protocol, outcome: Outcome) -> list[Check]:
    scores = outcome.scores
    undefined = scores[scores["value"].isna() & scores["method"].isin(outcome.methods)]
    checks = {}
    for method, split in undefined[["method", "split"]].drop_duplicates().itertuples(index=False):
        truth = outcome.truth(split)
        scorable = Scorable(truth, outcome.prediction(method, split).columns)
        with np.errstate(all="ignore"):
            _, top, whole = scorable.summary(np.ones((1, len(truth.units))))
        share = f"{100 * scorable.budget:g}%"
        gaps = [
            (0, f"in the top {share}", top.control[0] == 0),
            (1, f"in the top {share}", top.treated[0] == 0),
            (0, f"outside the top {share}", whole.minus(top).control[0] == 0),
            (1 - (scorable.lone_arm or 0), "near the top", scorable.lone_arm is not None),
        ]
        for arm, where, empty in gaps:
            message = (
                f"{method} ranks no row of the {('control', 'treated')[arm]} arm ({trial.arms[arm]}) {where} of split "
                f"{split}, so the effect there is undefined. Too few rows are tested, or the score tells the arm."
            )
            if empty and method not in checks:
                checks[method] = Check("empty_arm", message)
    return list(checks.values())
