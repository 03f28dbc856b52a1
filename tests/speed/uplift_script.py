"""The uplift ladder with bootstrap intervals, as a script. Reads data.csv and test.npy; the argument is the draws."""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklift.metrics import qini_auc_score, uplift_at_k, uplift_auc_score
from sklift.models import ClassTransformationReg, TwoModels

importing = time.process_time()
data = pd.read_csv("data.csv")
outcome, treated = data.pop("outcome").to_numpy(), data.pop("treated").to_numpy()
test = np.load("test.npy")
train = np.setdiff1d(np.arange(len(data)), test)
columns = pd.get_dummies(data).to_numpy(float)
columns = (columns - columns[train].mean(axis=0)) / columns[train].std(axis=0)


def response(x, y, t, new):
    return LogisticRegression().fit(x[t == 1], y[t == 1]).predict_proba(new)[:, 1]


def one_feature(x, y, t, new):
    slopes = ((y - y.mean()) * (t - t.mean())) @ x
    best = np.abs(slopes).argmax()
    return new[:, best] * slopes[best]


def two_models(x, y, t, new):
    return TwoModels(LogisticRegression(), LogisticRegression()).fit(x, y, t).predict(new)


def class_transform(x, y, t, new):
    trees = HistGradientBoostingRegressor(max_depth=3, learning_rate=0.05, max_iter=60)
    return ClassTransformationReg(trees, propensity_val=t.mean()).fit(x, y, t).predict(new)


def scores(y, t, predictions, rows):
    warnings.simplefilter("ignore")
    y, t, found = y[rows], t[rows], []
    for score in (whole[rows] for whole in predictions):
        top = score >= np.quantile(score, 0.7)
        value = top.mean() * y[top & (t == 1)].mean() + (1 - top.mean()) * y[~top & (t == 0)].mean()
        areas = qini_auc_score(y, score, t), uplift_auc_score(y, score, t)
        found.append([*areas, uplift_at_k(y, score, t, "overall"), value])
    return found


y, t = outcome[test], treated[test]
with Parallel(n_jobs=-1) as parallel:
    fits = two_models, class_transform, response, one_feature
    predictions = parallel(delayed(fit)(columns[train], outcome[train], treated[train], columns[test]) for fit in fits)
    plain = scores(y, t, predictions, slice(None))
    # Loads the metrics in each worker before the clock starts, since the loop's time is scaled up.
    parallel(delayed(scores)(y, t, [], slice(None)) for _ in range(8))
    started = time.perf_counter()
    samples = np.random.default_rng(0).integers(len(test), size=(int(sys.argv[1]), len(test)))
    drawn = np.array(parallel(delayed(scores)(y, t, predictions, rows) for rows in samples))
    intervals = np.quantile(drawn, [0.025, 0.975], axis=0)
print(json.dumps({"score": plain[0][0], "importing": importing, "looping": time.perf_counter() - started}))
