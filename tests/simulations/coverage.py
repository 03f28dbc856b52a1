"""How often the 95% lift intervals cover their target, and how often equally good methods are called different.

    python tests/simulations/coverage.py [REPLICATES]

The splits, metrics, bootstrap weights and intervals are the harness's own. The data are Gaussian and the learners
are closed-form, so the true score of a fitted model is known exactly. `first` and `second` are one learner on two
interchangeable halves of the columns, and so are equally good; `both` has all the columns. To keep the run short,
there are 100 bootstrap draws where the harness takes 1,000, and 20 replicates share their labels and splits.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.special import expit, ndtr, ndtri
from threadpoolctl import threadpool_limits

from harness.analysis import intervals
from harness.contract.data import Truth
from harness.scoring.bootstrap import unit_weights
from harness.tasks import get_task
from harness.tasks.classify.data import from_probability
from harness.tasks.tabular.folds import holdouts, kfolds
from harness.tasks.tabular.periods import period_splits

DRAWS, BATCH, HALF, GROUP = 100, 20, 3, 5
COLUMNS = {
    "floor": np.zeros(2 * HALF),
    "first": np.repeat([1, 0], HALF),
    "second": np.repeat([0, 1], HALF),
    "both": np.ones(2 * HALF),
}
PAIRS = [("both", "floor"), ("both", "first"), ("first", "second")]
SCHEMES = ["k-fold", "repeated", "holdout", "rolling", "grouped k-fold", "grouped holdout"]
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(24)
RECALLS = (np.arange(100) + 0.5) / 100


class Classification:
    """Two Gaussian classes, and a discriminant that learns their means."""

    task, metrics = "classify", ("roc_auc", "pr_auc", "log_loss", "accuracy")

    def __init__(self, distance, rate):
        self.shift, self.rate = np.full(2 * HALF, distance / np.sqrt(HALF)), rate

    def strata(self, rng, units):
        while (labels := rng.random(units.max() + 1) < self.rate).sum() < 2:
            pass
        return labels[units].astype(np.int64)

    def draw(self, noise, strata):
        return noise(2 * HALF) + strata[:, None] * self.shift, np.broadcast_to(strata, (BATCH, len(strata)))

    def fit(self, features, target):
        sides = np.stack([1 - target[0], target[0]]).astype(float)
        means = (sides / np.maximum(sides.sum(axis=1, keepdims=True), 1)) @ features
        rate = (target[0].sum() + 0.5) / (target.shape[1] + 1)
        return means[:, 1] - means[:, 0], means.mean(axis=1), np.log(rate / (1 - rate))

    def prediction(self, output):
        positive = expit(output)
        return from_probability(np.column_stack([1 - positive, positive]))

    def population(self, slope, low):
        gap, spread, rate = slope @ self.shift, np.maximum(np.linalg.norm(slope, axis=1), 1e-9), self.rate
        alarms = ndtr(ndtri(RECALLS) - (gap / spread)[:, None])
        scores = low[:, None] + spread[:, None] * NODES
        losses = (1 - rate) * np.logaddexp(0, scores) + rate * np.logaddexp(0, -scores - gap[:, None])
        return [
            ndtr(gap / spread / np.sqrt(2)),
            (rate * RECALLS / (rate * RECALLS + (1 - rate) * alarms)).mean(axis=1),
            losses @ NODE_WEIGHTS / NODE_WEIGHTS.sum(),
            (1 - rate) * ndtr(-low / spread) + rate * ndtr((low + gap) / spread),
        ]


class Regression:
    """A linear target with unit noise, and one least-squares slope for each column."""

    task, metrics = "regress", ("rmse", "mae")

    def __init__(self, size):
        self.slope = np.full(2 * HALF, size / np.sqrt(HALF))

    def strata(self, rng, units):
        return None

    def draw(self, noise, strata):
        features = noise(2 * HALF)
        return features, features @ self.slope + noise(1)[:, :, 0]

    def fit(self, features, target):
        mean = target.mean(axis=1)
        return ((target - mean[:, None])[:, None] @ features)[:, 0] / target.shape[1], 0, mean

    def prediction(self, output):
        return {"prediction": output}

    def population(self, slope, mean):
        spread = np.sqrt(1 + ((slope - self.slope) ** 2).sum(axis=1))
        z = mean / spread
        return [np.hypot(spread, mean), spread * np.sqrt(2 / np.pi) * np.exp(-(z**2) / 2) + mean * (2 * ndtr(z) - 1)]


PROBLEMS = {
    "strong": Classification(1.5, 0.3),
    "weak": Classification(0.3, 0.3),
    "none": Classification(0.0, 0.3),
    "rare": Classification(1.0, 0.05),
    "regress strong": Regression(1.0),
    "regress weak": Regression(0.15),
    "regress none": Regression(0.0),
}


def folds_for(units, strata):
    """As in the harness, there are no more folds than units of the rarer class."""
    return 5 if strata is None else min(5, len(np.unique(units[strata == 1])))


def splits_of(scheme, units, strata, seed):
    if scheme.endswith("k-fold"):
        folds = folds_for(units, strata)
        return kfolds(units, strata, folds, folds * (2 if len(units) < 2000 else 1), seed)
    if scheme == "rolling":
        time = np.arange(len(units), dtype=float)
        return period_splits(time, pd.Series(time), get_task("regress").options(target="y", time_col="t", splits=3))
    return holdouts(units, strata, 0.2, 4 if scheme == "repeated" else 1, seed)


def weightings(scheme, splits, units):
    """Groups of splits to score in one call, each with weights whose rows are splits, or a score and its draws."""
    if scheme.endswith(("k-fold", "repeated")):
        own = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        return [(range(len(splits)), np.eye(len(splits))[own].T)]
    counts = np.column_stack([np.ones(units.max() + 1), unit_weights(units.max() + 1, DRAWS, 0)])
    return [([number], counts[units[split.test]].T) for number, split in enumerate(splits)]


def batch(problem, scheme, rows, rng):
    """Yields (metric, pair, estimate, half-width, the fitted models' true lift) for each replicate."""
    task = get_task(problem.task)
    units = np.arange(rows) // (GROUP if scheme.startswith("grouped") else 1)

    def noise(width):
        own = rng.standard_normal((BATCH, rows, width))
        if units.max() + 1 == rows:
            return own
        return np.sqrt(0.3) * own + np.sqrt(0.7) * rng.standard_normal((BATCH, units.max() + 1, width))[:, units]

    strata = problem.strata(rng, units)
    splits = splits_of(scheme, units, strata, int(rng.integers(2**30)))
    features, target = problem.draw(noise, strata)
    parts = [(features[:, split.train], target[:, split.train], features[:, split.test]) for split in splits]
    whole = [problem.fit(train, known) for train, known, _ in parts]
    extras = {"classes": np.arange(2), "prior": np.full(2, 0.5)}
    metrics = task.metrics(task.options(target="y"), Truth({}, units, extras))
    metrics = [metric for name in problem.metrics for metric in metrics if metric.info.name == name]
    groups, found, true = weightings(scheme, splits, units), {}, {}
    for method, columns in COLUMNS.items():
        fits = [(slope * columns, level - (slope * columns * centre).sum(axis=1)) for slope, centre, level in whole]
        outputs = [
            (part[2] @ slope[:, :, None])[:, :, 0] + low[:, None]
            for part, (slope, low) in zip(parts, fits, strict=True)
        ]
        true[method], found[method] = np.array([problem.population(*fit) for fit in fits]), []
        for numbers, weights in groups:
            tested, output = np.concatenate([splits[n].test for n in numbers]), np.hstack([outputs[n] for n in numbers])
            values = []
            # With shared labels, the floor's prediction is the same in each replicate.
            for replicate in range(1 if method == "floor" and strata is not None else BATCH):
                truth = Truth({"target": target[replicate, tested]}, units[tested], extras)
                scorable = task.scorable(truth, problem.prediction(output[replicate]))
                values.append([metric.compute(truth, scorable, weights) for metric in metrics])
            found[method].append(values)
    tested = np.unique(np.concatenate([split.test for split in splits]))
    informative = len(np.unique(units[tested if strata is None else tested[strata[tested] == 1]]))
    folds = folds_for(units, strata) if scheme.endswith("k-fold") else None
    name = scheme.removeprefix("grouped ").replace("-", "")
    counts = intervals.Tested(name, len(splits), len(tested), informative)
    ratio = sum(len(split.test) for split in splits) / sum(len(split.train) for split in splits)
    for (method, over), (position, metric) in product(PAIRS, enumerate(metrics)):
        gains = (np.array(found[method]) - np.array(found[over]))[:, :, position]
        for replicate in range(BATCH):
            if scheme.endswith(("k-fold", "repeated")):
                by_split = gains[0, replicate][~np.isnan(gains[0, replicate])]
                estimate, lift = by_split.mean(), np.nan
                spread = intervals.corrected_t(by_split, ratio, folds)
            else:
                counted = ~np.isnan(gains[:, replicate, 0])
                means = gains[counted, replicate].sum(axis=0) / counted.sum()
                estimate, spread = means[0], intervals.from_draws(means[1:], informative)
                lift = (true[method] - true[over])[counted, position, replicate].sum() / counted.sum()
            half_width = intervals.with_allowances(spread, counts, metric.info.steps).half_width
            yield metric.info.name, f"{method}-{over}", estimate, half_width, lift


def rates(lifts):
    """For each metric: the worst coverage of the three lifts, and the share of false verdicts on the equal pair."""
    # The corrected t interval is about the method, whose true lift is the mean estimate over replicates.
    equal = lifts["pair"] == "first-second"
    expected = lifts.groupby(["metric", "pair"])["estimate"].transform("mean").mask(equal, 0)
    lifts = lifts.assign(
        covered=(lifts["estimate"] - lifts["true"].fillna(expected)).abs() <= lifts["half_width"] + 1e-12,
        false=(lifts["estimate"].abs() > lifts["half_width"] + 1e-12).astype(float).where(equal),
    )
    given = lifts.dropna(subset=["estimate", "half_width"])
    return pd.DataFrame(
        {
            "coverage": given.groupby(["metric", "pair"])["covered"].mean().groupby("metric").min(),
            "false verdicts": given.groupby("metric")["false"].mean(),
            "no interval": 1 - given.groupby("metric").size() / lifts.groupby("metric").size(),
        }
    )


def show(by_setting):
    table = 100 * pd.concat(by_setting, names=["scheme", "rows", "signal", "metric"])
    worst = {"coverage": "min", "false verdicts": "max", "no interval": "max"}
    print(table.round(1).to_string())
    for levels in (["scheme", "rows"], "signal", "metric"):
        print(table.groupby(levels, sort=False).agg(worst).round(1).to_string())
    short = table[(table["coverage"] < 93) | (table["false verdicts"] > 6)]
    print(f"{len(short)} of {len(table)} fall short" + f":\n{short.round(1)}" * (len(short) > 0))
    return short.empty


def simulate(seed, scheme, rows, signal, replicates):
    rng, lifts = np.random.default_rng(seed), []
    with threadpool_limits(1), np.errstate(all="ignore"):
        for _ in range(replicates // BATCH):
            lifts += batch(PROBLEMS[signal], scheme, rows, rng)
    return rates(pd.DataFrame(lifts, columns=["metric", "pair", "estimate", "half_width", "true"]))


SETTINGS = [
    (scheme, rows, signal)
    for scheme, rows, signal in product(SCHEMES, (300, 5000), PROBLEMS)
    if PROBLEMS[signal].task == "classify" or scheme in SCHEMES[:3]
]

if __name__ == "__main__":
    replicates = int(sys.argv[1]) if sys.argv[1:] else 2000
    found = Parallel(-1)(delayed(simulate)(seed, *setting, replicates) for seed, setting in enumerate(SETTINGS))
    sys.exit(not show(dict(zip(SETTINGS, found, strict=True))))
