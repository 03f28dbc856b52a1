"""The survival ladder with bootstrap intervals, as a script. Reads data.csv and test.npy; the argument is the draws."""

import json
import sys
import time

import lightgbm
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from lifelines import CoxPHFitter, KaplanMeierFitter, NelsonAalenFitter
from lifelines.utils import concordance_index
from sksurv.metrics import brier_score, concordance_index_ipcw
from sksurv.util import Surv

importing = time.process_time()
data = pd.read_csv("data.csv")
test = data.iloc[np.load("test.npy")]
train = data.drop(index=test.index)
features = list(data.columns.drop(["time", "event"]))
times = np.unique(train["time"][train["event"] == 1].quantile(np.linspace(0.05, 0.95, 19)))


def kaplan_meier(train, test):
    curve = KaplanMeierFitter().fit(train["time"], train["event"]).predict(times)
    return np.zeros(len(test)), np.tile(curve, (len(test), 1))


def cox(train, test, columns=features):
    model = CoxPHFitter(penalizer=1e-4).fit(train[[*columns, "time", "event"]], "time", "event")
    return model.predict_log_partial_hazard(test).to_numpy(), model.predict_survival_function(test, times).to_numpy().T


def one_feature(train, test):
    hazard = NelsonAalenFitter().fit(train["time"], train["event"]).predict(train["time"]).to_numpy()
    return cox(train, test, [train[features].corrwith(train["event"] - hazard).abs().idxmax()])


def boosted(train, test):
    hazard = NelsonAalenFitter().fit(train["time"], train["event"]).predict
    offset = np.log(hazard(train["time"]).to_numpy() + 1e-9)
    model = lightgbm.LGBMRegressor(objective="poisson", max_depth=3, n_estimators=150, verbose=-1, n_jobs=1)
    risk = model.fit(train[features], train["event"], init_score=offset).predict(test[features])
    return risk, np.exp(-np.outer(risk, hazard(times)))


def scores(known, tested, predictions, rows):
    own = tested[rows]
    return [
        [
            concordance_index(own["time"], -risk[rows], own["event"]),
            concordance_index_ipcw(known, own, risk[rows], tau=times[-1])[0],
            np.trapezoid(brier_score(known, own, curves[rows], times)[1], times) / np.ptp(times),
        ]
        for risk, curves in predictions
    ]


known = Surv.from_arrays(train["event"], train["time"])
tested = Surv.from_arrays(test["event"], test["time"].clip(upper=train["time"].max()))
with Parallel(n_jobs=-1) as parallel:
    predictions = parallel(delayed(fit)(train, test) for fit in (cox, one_feature, boosted, kaplan_meier))
    plain = concordance_index(test["time"], -predictions[0][0], test["event"])
    # Loads the metrics in each worker before the clock starts, since the loop's time is scaled up.
    parallel(delayed(scores)(known, tested, [], slice(None)) for _ in range(8))
    started = time.perf_counter()
    samples = np.random.default_rng(0).integers(len(test), size=(int(sys.argv[1]), len(test)))
    drawn = np.array(parallel(delayed(scores)(known, tested, predictions, rows) for rows in samples))
    lifts = np.quantile(drawn - drawn[:, -1:], [0.025, 0.975], axis=0)
print(json.dumps({"score": plain, "importing": importing, "looping": time.perf_counter() - started}))
