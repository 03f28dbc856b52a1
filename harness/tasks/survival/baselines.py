"""The survival ladder."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from harness.contract.data import Floats, Prediction
from harness.contract.task import Baseline, Context, Ladder
from harness.tasks.scorers.plain import plain_numbers
from harness.tasks.scorers.rungs import best_column, coarse, extremes, process
from harness.tasks.survival.data import Cohort, Fold
from harness.tasks.survival.methods import fit_lifelines
from harness.tasks.survival.options import Options
from harness.tasks.tabular.features import Parts

_EVENTS_IN_A_BIN = 25
# A Cox fit costs the square of its columns for each row.
_MOST_COX_COLUMNS = 100
_TREE_BINS = 64


def kaplan_meier(fold: Fold, context: Context) -> Prediction:
    curve = fold.train.survival().at(fold.times)
    return Prediction({"risk": np.zeros(fold.rows), "survival": np.tile(curve, (fold.rows, 1))})


def one_feature(fold: Fold, context: Context) -> Prediction:
    best = best_column(fold, int(np.clip(fold.train.event.sum() // _EVENTS_IN_A_BIN, 2, 9)))
    observed, expected = (np.bincount(best.train, each, best.bins.count) for each in (fold.train.event, fold.expected))
    # One event more on each side keeps a small bin near the average.
    risk = np.log((observed + 1) / (expected + 1))
    return fold.proportional(
        risk[best.train], risk[best.test], **extremes(fold.features.trees, best, risk, "the hazard")
    )


def cox(fold: Fold, context: Context, textbook: bool = False) -> Prediction:
    from lifelines import CoxPHFitter

    columns = plain_numbers(fold.features) if textbook else _screened(fold)
    rows, width = columns.train.shape
    # lifelines multiplies this by the rows. It is just enough for collinear columns and for levels with no event.
    model = CoxPHFitter(penalizer=0.0 if textbook else width / (4 * rows))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Column.* have very low variance")
        fit_lifelines(model, columns.train, fold.train)
    train, test = (part.to_numpy() @ model.params_.to_numpy() for part in (columns.train, columns.test))
    details: dict[str, Any] = {"log_likelihood": model.log_likelihood_}
    if textbook:
        details |= {f"coefficient_{name}": value for name, value in model.params_.items()}
    elif width < len(fold.features.linear_names):
        details["summary"] = f"the {width} of {len(fold.features.linear_names):,} columns that are strongest alone"
    return fold.proportional(train, test, **details)


def _screened(fold: Fold) -> Parts[pd.DataFrame]:
    parts = [fold.features.linear.train, fold.features.linear.test]
    if parts[0].shape[1] > _MOST_COX_COLUMNS:
        train = sparse.csr_array(parts[0])
        spread = train.power(2).sum(axis=0) - train.sum(axis=0) ** 2 / train.shape[0]
        strongest = np.argsort(-((train.T @ fold.gain) ** 2) / spread, kind="stable")[:_MOST_COX_COLUMNS]
        parts = [part[:, strongest] for part in parts]
    return Parts(*(pd.DataFrame(p.toarray() if sparse.issparse(p) else p, dtype=float).add_prefix("x") for p in parts))


def boosted(fold: Fold, context: Context) -> Prediction:
    """Given the baseline hazard, Cox's likelihood is that of a Poisson regression with the hazard as exposure."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    # scikit-learn is very slow to bin weighted rows itself.
    coded = coarse(fold.features.trees, _TREE_BINS)

    def fit(exposure: Floats, trees: int, rate: float) -> Any:
        # Rows censored before the first event say nothing.
        exposed = exposure > 0
        return HistGradientBoostingRegressor(
            loss="poisson",
            learning_rate=rate,
            max_iter=trees,
            max_depth=3,
            l2_regularization=10.0,
            categorical_features=coded.categorical,
            early_stopping=False,
            random_state=context.seed,
        ).fit(coded.train[exposed], fold.train.event[exposed] / exposure[exposed], sample_weight=exposure[exposed])

    trees = int(np.clip(2 * np.sqrt(fold.train.event.sum()), 20, 200))
    # The hazard of the whole cohort flattens as its frailest rows leave, so a short first fit corrects it.
    pilot = np.log(fit(fold.expected, trees // 5, 0.4).predict(coded.train))
    model = fit(fold.train.hazard(pilot).at(fold.train.time), trees, 0.1)
    train, test = (np.log(model.predict(part)) for part in (coded.train, coded.test))
    return fold.proportional(train, test)


def ladder(cohort: Cohort, options: Options, given: Any) -> Ladder[Fold]:
    today, _ = process(cohort.table, options)
    penalty = "no penalty" if options.textbook_cox else "a slight ridge penalty"
    rungs: list[Baseline[Fold]] = [
        Baseline("kaplan_meier", kaplan_meier, "one survival curve for every row", cost=0.01),
        *today,
        Baseline("one_feature", one_feature, "a hazard for each bin of the best single column", cost=0.05),
        Baseline("cox", partial(cox, textbook=options.textbook_cox), f"Cox regression with {penalty}"),
        Baseline("boosted", boosted, "boosted trees with proportional hazards, untuned"),
    ]
    return Ladder(
        rungs, floor="kaplan_meier", simple="cox", process="rule" if today else None, strong="boosted", given=given
    )
