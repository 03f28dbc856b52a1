"""The gate's false alarms and power on pmlb6, with real predictions of seeded methods.

    python tests/simulations/gate.py [--seeds 20] [--first-seed 100] [--out DIR]

Each method is fitted once for each seed, and every ordered pair of seeds is one old run and one new run. A loss is
made by adding noise to the ranks of the new run's scores. Its strength is set once for each dataset, so that the AUC
falls by 0.02 on average; the loss of any one run varies, as a real one does.

The gate's allowance for seed noise was set on seeds 0 to 23 of the two forests, so the default seeds are others.
"""

import argparse
import itertools
import tempfile
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import harness
from harness.analysis.regression import regressions
from harness.analysis.verdict import Margin
from harness.api.references import reference_of, whole
from harness.scoring.bootstrap import Scored, bootstrap
from harness.store.reference import DRAWS, Record, Reference
from harness.tasks import get_task
from harness.tasks.classify.data import from_probability

LOSS = 0.02
TASK = get_task("classify")


def as_numbers(frame):
    """PMLB's categories are numbers already."""
    return frame.astype(float)


def trees(seed):
    """A small forest, whose seed moves every prediction."""
    forest = ExtraTreesClassifier(25, min_samples_leaf=3, bootstrap=True, max_samples=4000, random_state=seed)
    return make_pipeline(FunctionTransformer(as_numbers), forest)


def boosted(seed):
    """Boosted trees, whose seed picks the columns of each cut."""
    model = HistGradientBoostingClassifier(max_iter=25, learning_rate=0.2, max_features=0.5, random_state=seed)
    return make_pipeline(FunctionTransformer(as_numbers), model)


def stumps(seed):
    """Five shallow trees, whose seed alone moves the AUC by as much as the loss."""
    forest = ExtraTreesClassifier(5, max_depth=5, bootstrap=True, max_samples=2000, random_state=seed)
    return make_pipeline(FunctionTransformer(as_numbers), forest)


class Degraded:
    """One dataset's stored predictions, made worse."""

    def __init__(self, run, position, methods):
        self.run, self.position = run, position
        self.dataset = run.results.manifest.datasets[position]
        self.truths = {split: run.folder.truth(position, split) for split in range(len(self.dataset.splits))}
        metrics = TASK.metrics(TASK.options.parse(self.dataset.options, ""), self.truths[0])
        self.auc = next(metric for metric in metrics if metric.info.name == "roc_auc")
        self.normal = {method: [self.normal_scores(method, split) for split in self.truths] for method in methods}
        self.random = np.random.default_rng(position)

    def normal_scores(self, method, split):
        stored = self.run.folder.prediction(self.position, split, self.dataset.method_names.index(method))
        return ndtri(rankdata(stored.columns["probability"][:, 1]) / (len(self.truths[split].units) + 1))

    def scorables(self, method, strength, random):
        noisy = [expit(scores + strength * random.normal(size=len(scores))) for scores in self.normal[method]]
        columns = [from_probability(np.column_stack([1 - p, p])) for p in noisy]
        return [TASK.scorable(truth, own) for truth, own in zip(self.truths.values(), columns, strict=True)]

    def scores(self, scorables):
        pairs = zip(self.truths.values(), scorables, strict=True)
        return np.array([self.auc.compute(truth, own, np.ones((1, len(truth.units))))[0] for truth, own in pairs])

    def mean(self, strength):
        random = np.random.default_rng(100 + self.position)
        return np.mean([self.scores(self.scorables(method, strength, random)) for method in self.normal])

    def records(self, loss):
        """For each seed, a new run that is worse by `loss` on average."""
        wanted = self.mean(0) - loss
        strength = brentq(lambda strength: self.mean(strength) - wanted, 0, 3, xtol=1e-3)
        own = {method: self.scorables(method, strength, self.random) for method in self.normal}
        cells = [Scored(split, s, [self.auc]) for scorables in own.values() for split, s in enumerate(scorables)]
        draws = np.reshape(bootstrap(self.truths, cells, draws=DRAWS), (len(own), -1, DRAWS)).mean(axis=1)
        return {m: Record.of(self.scores(own[m]), mean) for m, mean in zip(own, draws, strict=True)}


def simulate(run, methods):
    pool = reference_of(run, methods, whole(run, "roc_auc"))
    names, pairs = list(pool.datasets), list(itertools.permutations(methods, 2))
    worse = {name: Degraded(run, position, methods).records(LOSS) for position, name in enumerate(names)}

    @cache
    def as_run(method, degraded=()):
        own = {n: {"m": (worse[n] if n in degraded else d.methods)[method]} for n, d in pool.datasets.items()}
        return Reference(datasets={n: d.model_copy(update={"methods": own[n]}) for n, d in pool.datasets.items()})

    def gates(degraded=()):
        return [regressions(as_run(old), as_run(new, degraded), ["m"], Margin()) for old, new in pairs]

    def rate(findings):
        return np.mean([bool(found.failures) for found in findings])

    unchanged, powers = gates(), [rate(gates((name,))) for name in names]
    print(f"  false alarms {rate(unchanged):.1%} of {len(pairs)} pairs of {len(methods)} seeds")
    print(f"  power on all datasets at once {rate(gates(tuple(names))):.1%}; on one, on average {np.mean(powers):.1%}")
    print("  dataset        AUC  seed sd    loss  false alarms   power  printed as detectable")
    for position, name in enumerate(names):
        means = np.array([pool.datasets[name].methods[method].values.mean() for method in methods])
        loss = means.mean() - np.mean([record.values.mean() for record in worse[name].values()])
        rows = [found.comparisons[position] for found in unchanged]
        alarms, reach = np.mean([row.verdict == "worse" for row in rows]), np.median([row.detectable for row in rows])
        figures = f"{means.mean():6.3f} {means.std(ddof=1):8.4f} {loss:7.4f} {alarms:13.1%} {powers[position]:7.1%}"
        print(f"  {name:<11} {figures} {reach:22.4f}", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--out", help="keep the fitted run here, or use the one that is there")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    pools = {kind: {f"{kind.__name__} {seed}": kind(seed) for seed in seeds} for kind in (trees, boosted, stumps)}
    methods = {name: method for pool in pools.values() for name, method in pool.items()}
    with tempfile.TemporaryDirectory() as scratch:
        try:
            run = harness.load(arguments.out or scratch)
        except harness.UsageError:
            run = harness.bench("pmlb6", methods=methods, baselines=[], jobs=1, out=arguments.out or scratch)
        assert not run.counts["failed"], run
        for kind, pool in pools.items():
            print(kind.__doc__)
            simulate(run, list(pool))


if __name__ == "__main__":
    main()
