"""The gate's false alarms and power on pmlb6, with real predictions of seeded methods.

    python tests/simulations/gate.py [--seeds 24] [--out DIR]

Each method is fitted once for each seed, and every ordered pair of seeds is one old run and one new run. A loss is
made by adding noise to the ranks of the new run's scores. Its strength is set once for each dataset, so that the AUC
falls by 0.02 on average; the loss of any one run varies, as a real one does.
"""

import argparse
import itertools
import tempfile
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri
from scipy.stats import rankdata
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import harness
from harness.analysis.regression import regressions
from harness.analysis.verdict import Margin
from harness.api.compare import request_for
from harness.api.references import reference_of, whole
from harness.api.running import Settings, run_suite
from harness.catalog.loading import load_suite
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


def stumps(seed):
    """Five shallow trees, whose seed moves the score by more than the test rows do."""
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
    parser.add_argument("--seeds", type=int, default=24)
    parser.add_argument("--out", help="keep the fitted run here, or use the one that is there")
    arguments = parser.parse_args()
    pools = {kind: [f"{kind.__name__} {seed}" for seed in range(arguments.seeds)] for kind in (trees, stumps)}
    methods = {name: kind(seed) for kind, names in pools.items() for seed, name in enumerate(names)}
    with tempfile.TemporaryDirectory() as scratch:
        try:
            run = harness.load(arguments.out or scratch)
        except harness.UsageError:
            suite = load_suite("pmlb6")
            requests = [request_for(card.name, None, suite.options, baselines=()) for card in suite.datasets]
            run = run_suite(suite, requests, Settings(methods, 1, 600, False, None, arguments.out or scratch, None))
        assert not run.counts["failed"], run
        for kind, names in pools.items():
            print(kind.__doc__)
            simulate(run, names)


if __name__ == "__main__":
    main()
