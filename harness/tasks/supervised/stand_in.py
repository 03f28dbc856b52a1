"""LightGBM set up to grow nearly the trees that scikit-learn would, in a fraction of the time.

It only ranks settings for the raced search. The model that is scored is always scikit-learn's.
"""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import lightgbm
import numpy as np
from sklearn.model_selection import train_test_split

from harness.contract.data import Floats
from harness.tasks.tabular.boosting import Problem

_BINS, _ROUGH_BINS = 255, 63
# Many small steps go nearly where fewer, larger ones do, so slower settings are hurried up to this rate.
_LEAST_RATE, _ROUGH_LEAST_RATE = 0.05, 0.1
_PATIENCE, _LEAST_PATIENCE = 10, 3
_NAMES = {
    "learning_rate": "learning_rate",
    "max_leaf_nodes": "num_leaves",
    "min_samples_leaf": "min_data_in_leaf",
    "l2_regularization": "lambda_l2",
}
_LIKE_SCIKIT_LEARN = {
    "max_bin": _BINS + 1,
    "min_data_in_bin": 1,
    "cat_l2": 0,
    "min_data_per_group": 1,
    "max_cat_threshold": _BINS,
    "max_cat_to_onehot": 1,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


class StandIn:
    """Bins one training set once, for all the settings that are tried on it."""

    def __init__(self, problem: Problem, held_out: Floats, rough: bool = False) -> None:
        target, self._least_rate = problem.target, _ROUGH_LEAST_RATE if rough else _LEAST_RATE
        self._common: dict[str, Any] = {**_LIKE_SCIKIT_LEARN, "objective": "l2"}
        if problem.classify:
            classes, target = np.unique(target, return_inverse=True)
            many = {"objective": "multiclass", "num_class": len(classes)}
            self._common |= many if len(classes) > 2 else {"objective": "binary"}
        rows, watched = np.arange(len(target)), None
        if problem.stops_early:
            # The very rows that scikit-learn sets aside.
            seed = np.random.RandomState(problem.seed).randint(np.iinfo(np.uint32).max, dtype=np.uint64)
            strata = target if problem.classify else None
            rows, watched = train_test_split(rows, test_size=0.1, stratify=strata, random_state=seed)
        features, self._held_out = problem.features.copy(), held_out.copy()
        for column in np.flatnonzero(~problem.categorical):
            edges = _bin_edges(features[rows, column], _ROUGH_BINS if rough else _BINS)
            for values in (features[:, column], self._held_out[:, column]):
                values[:] = np.where(np.isnan(values), np.nan, np.searchsorted(edges, values))
        self._categorical = np.flatnonzero(problem.categorical).tolist()
        self._train = features[rows], target[rows]
        self._watched = [] if watched is None else [(features[watched], target[watched])]
        self._of_this_thread = threading.local()

    def predict_each(self, field: Sequence[Mapping[str, Any]], threads: int) -> Iterator[Floats]:
        """Estimates, or class probabilities, for the held-out rows. Threads gain far more on fits than within one."""
        with ThreadPoolExecutor(threads, initializer=self._make_datasets) as pool:
            yield from pool.map(self._predict, field)

    def _make_datasets(self) -> None:
        """LightGBM crashes if threads share one."""
        train = lightgbm.Dataset(*self._train, categorical_feature=self._categorical, params=self._common)
        self._of_this_thread.datasets = train, [train.create_valid(*own) for own in self._watched]

    def _predict(self, settings: Mapping[str, Any]) -> Floats:
        train, watched = self._of_this_thread.datasets
        parameters = self._common | {theirs: settings[ours] for ours, theirs in _NAMES.items()}
        rounds = math.ceil(settings["max_iter"] * min(1, settings["learning_rate"] / self._least_rate))
        haste = settings["max_iter"] / rounds
        parameters["learning_rate"] *= haste
        if classes := parameters.get("num_class"):
            # LightGBM's multiclass hessian is larger than scikit-learn's by this factor.
            for name in ("learning_rate", "lambda_l2"):
                parameters[name] *= classes / (classes - 1)
        patience = max(_LEAST_PATIENCE, round(_PATIENCE / haste))
        stopping = [lightgbm.early_stopping(patience, verbose=False, min_delta=1e-7)] if watched else []
        booster = lightgbm.train(parameters, train, rounds, watched, callbacks=stopping, keep_training_booster=True)
        # scikit-learn keeps the rounds after the best one.
        output = np.asarray(booster.predict(self._held_out, num_iteration=-1, num_threads=1))
        return np.column_stack([1 - output, output]) if parameters["objective"] == "binary" else output


def _bin_edges(values: Floats, bins: int) -> Floats:
    """scikit-learn's bins: LightGBM's own differ enough to change which settings win."""
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) <= bins:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.unique(np.quantile(values, np.arange(1, bins) / bins, method="averaged_inverted_cdf"))
