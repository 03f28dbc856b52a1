"""LightGBM set up to grow nearly the trees that scikit-learn would, in a fraction of the time.

It only ranks settings for the raced search. The model that is scored is always scikit-learn's.
"""

import math
from collections.abc import Mapping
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
    "verbose": -1,
}


class StandIn:
    """Bins one training set once, for all the settings that are tried on it."""

    def __init__(self, problem: Problem, held_out: Floats, threads: int, rough: bool = False) -> None:
        target, self._least_rate = problem.target, _ROUGH_LEAST_RATE if rough else _LEAST_RATE
        self._common: dict[str, Any] = {
            **_LIKE_SCIKIT_LEARN,
            "objective": "l2",
            "num_threads": threads,
        }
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
        categorical = np.flatnonzero(problem.categorical).tolist()
        self._train = lightgbm.Dataset(
            features[rows], target[rows], categorical_feature=categorical, params=self._common
        )
        self._watched = [] if watched is None else [self._train.create_valid(features[watched], target[watched])]

    def predict(self, settings: Mapping[str, Any]) -> Floats:
        """Estimates, or class probabilities, for the held-out rows."""
        parameters = self._common | {theirs: settings[ours] for ours, theirs in _NAMES.items()}
        rounds = math.ceil(settings["max_iter"] * min(1, settings["learning_rate"] / self._least_rate))
        haste = settings["max_iter"] / rounds
        parameters["learning_rate"] *= haste
        if classes := parameters.get("num_class"):
            # LightGBM's multiclass hessian is larger than scikit-learn's by this factor.
            for name in ("learning_rate", "lambda_l2"):
                parameters[name] *= classes / (classes - 1)
        patience = max(_LEAST_PATIENCE, round(_PATIENCE / haste))
        stopping = [lightgbm.early_stopping(patience, verbose=False, min_delta=1e-7)] if self._watched else []
        booster = lightgbm.train(
            parameters, self._train, rounds, self._watched, callbacks=stopping, keep_training_booster=True
        )
        # scikit-learn keeps the rounds after the best one.
        output = np.asarray(booster.predict(self._held_out, num_iteration=-1, num_threads=parameters["num_threads"]))
        return np.column_stack([1 - output, output]) if parameters["objective"] == "binary" else output


def _bin_edges(values: Floats, bins: int) -> Floats:
    """scikit-learn's bins: LightGBM's own differ enough to change which settings win."""
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if len(distinct) <= bins:
        return (distinct[:-1] + distinct[1:]) / 2
    return np.unique(np.quantile(values, np.arange(1, bins) / bins, method="averaged_inverted_cdf"))
