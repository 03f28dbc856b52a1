"""How often survival and uplift call a method better than the floor when there is nothing to find.

    python tests/simulations/no_signal.py [replicates] [part of a case's name]

Splits, metrics, bootstrap and intervals are the harness's. The methods are least squares, which is quick: on
martingale residuals for survival; for uplift, on the outcome (a response model) and on the transformed outcome, beside
treating nobody. Each figure is that of the method that was called better most often.
"""

import sys
from collections import Counter
from functools import cache, partial

import numpy as np

from harness.analysis import intervals
from harness.scoring.bootstrap import Scored, bootstrap
from harness.scoring.scores import score
from harness.tasks.survival import metrics as survival
from harness.tasks.survival.curves import Lifetimes
from harness.tasks.survival.task import TASK as SURVIVAL
from harness.tasks.tabular.folds import holdouts, kfolds
from harness.tasks.uplift import metrics as uplift
from harness.tasks.uplift.task import TASK as UPLIFT

FOLDS = 5


def least_squares(features, target, split):
    train = features[split.train] - features[split.train].mean(axis=0)
    return features[split.test] @ np.linalg.lstsq(train, target)[0]


def cohort(rng, rows, hazard):
    """Tied times and uniform censoring, and five features that are unrelated to both."""
    features, life, followed = rng.normal(size=(rows, 5)), rng.exponential(1 / hazard, rows), rng.uniform(0, 50, rows)
    everyone = Lifetimes(np.ceil(np.minimum(life, followed)), life <= followed)

    def fit(split):
        train = everyone[split.train]
        truth = survival.truth_of(train, everyone[split.test], train.grid(), split.test, split.test)
        risk = least_squares(features, train.event - train.hazard().at(train.time), split)
        return truth, survival.survival_metrics(truth)[:2], {"risk": 0 * risk}, [{"risk": risk}]

    return SURVIVAL, 1 * everyone.event, fit


def trial(rng, rows, share, spend=False):
    """The features predict the outcome, and the treatment does nothing."""
    features, treated = rng.normal(size=(rows, 5)), rng.random(rows) < share
    outcome = 1.0 * (features[:, 0] + rng.logistic(size=rows) > 1)
    outcome *= rng.lognormal(size=rows) if spend else 1

    def fit(split):
        truth = uplift.truth_of(treated[split.test], outcome[split.test], not spend, 0.3, split.test, split.test)
        centred, arm = outcome[split.train] - outcome[split.train].mean(), treated[split.train]
        scores = [least_squares(features, target, split) for target in (centred, centred * (arm - arm.mean()))]
        floor = {"uplift": 0 * scores[0], "treat": np.ones(len(split.test), bool)}
        nobody = floor | {"treat": ~floor["treat"]}
        return truth, uplift.uplift_metrics(truth, 0), floor, [*({"uplift": own} for own in scores), nobody]

    return UPLIFT, 2 * treated + (outcome > 0), fit


def verdicts(task, splits, fit):
    """Whether each method is called better than the floor, by metric."""
    truths, metrics, predictions, gains = {}, [], [], []
    for number, split in enumerate(splits):
        truths[number], metrics, floor, methods = fit(split)
        predictions.append([floor, *methods])
        plain = np.array(
            [[own.value for own in score(task, metrics, truths[number], each)] for each in predictions[-1]]
        )
        gains.append(plain[1:] - plain[0])
    informative = min(sum(truth.effective_units for truth in truths.values()), len(split.train) + len(split.test))

    @cache
    def draws(method):
        wanted = [metric for metric in metrics if len(splits) == 1 or metric.info.stratified]
        cells = [Scored(n, task.scorable(truth, predictions[n][method]), wanted) for n, truth in truths.items()]
        return dict(zip([own.info.name for own in wanted], np.mean(bootstrap(truths, cells), axis=0), strict=True))

    for (method, position), estimate in np.ndenumerate(np.mean(gains, axis=0)):
        info, better = metrics[position].info, estimate > 0
        if len(splits) > 1:
            spread = intervals.corrected_t(np.array(gains)[:, method, position], 1 / (FOLDS - 1), FOLDS)
            better = estimate > spread.half_width
        if better and (len(splits) == 1 or info.stratified):
            spread = intervals.from_draws(draws(method + 1)[info.name] - draws(0)[info.name], informative)
            better = estimate > spread.half_width
        yield (info.name, method), bool(better)


CASES = {
    "survival, 300 rows, 63% events": partial(cohort, rows=300, hazard=0.05),
    "survival, 300 rows, 12% events": partial(cohort, rows=300, hazard=0.005),
    "survival, 2,000 rows, 63% events": partial(cohort, rows=2000, hazard=0.05),
    "uplift, 300 rows, half treated": partial(trial, rows=300, share=0.5),
    "uplift, 300 rows, 85% treated": partial(trial, rows=300, share=0.85),
    "uplift, 2,000 rows, 85% treated": partial(trial, rows=2000, share=0.85),
    "uplift, 2,000 rows, 85% treated, spend": partial(trial, rows=2000, share=0.85, spend=True),
}


def main(replicates=400, only=""):
    for number, (name, make) in enumerate(CASES.items()):
        for scheme in ("k-fold", "holdout") * (only in name):
            better, rng = Counter(), np.random.default_rng(number)
            for seed in range(int(replicates)):
                task, strata, fit = make(rng)
                units = np.arange(len(strata))
                if scheme == "holdout":
                    splits = holdouts(units, strata, 0.2, 1, seed)
                else:
                    splits = kfolds(units, strata, FOLDS, FOLDS * (2 if len(units) < 2000 else 1), seed)
                for key, called in verdicts(task, splits, fit):
                    better[key] += called
            worst = {metric: max(count for (own, _), count in better.items() if own == metric) for metric, _ in better}
            rates = ", ".join(f"{metric} {count / int(replicates):.1%}" for metric, count in worst.items())
            print(f"{name:<40} {scheme:<8} {rates}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
