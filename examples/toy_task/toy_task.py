"""A task from outside the harness: predict a high quantile, such as the delivery time to promise."""

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.linear_model import QuantileRegressor
from sklearn.model_selection import KFold

from harness import Skip, UsageError
from harness.contract.data import Prediction, Protocol, Source, Split, Truth
from harness.contract.estimators import built
from harness.contract.metric import Metric, MetricInfo, weighted_mean
from harness.contract.options import TaskOptions
from harness.contract.task import Baseline, Description, Ladder, Task


class Options(TaskOptions):
    target: str = Field(description="the column to predict")
    level: float = Field(0.9, gt=0, lt=1, description="the quantile to predict")


def constant(fold, context):
    return Prediction({"bound": np.full(len(fold["test"]), np.quantile(fold["y"], fold["level"]))})


def linear(fold, context):
    return TASK.predict(QuantileRegressor(quantile=fold["level"], alpha=0), fold, context)


class Quantile(Task):
    name = "quantile"
    options = Options

    def prepare(self, source, options):
        table = source.table.select_dtypes("number").dropna()
        if options.target not in table or len(table) < 20:
            raise UsageError(f"{options.target!r} must be a column of numbers, with 20 complete rows or more.")
        return {"x": table.drop(columns=options.target), "y": table[options.target].to_numpy(), "level": options.level}

    def protocol(self, data, options):
        folds = KFold(5, shuffle=True, random_state=options.seed).split(data["x"])
        return Protocol([Split(*fold) for fold in folds][: options.splits], "kfold", "Shuffled 5-fold.", folds=5)

    def describe(self, data, protocol, options):
        return Description(f"{len(data['y']):,} complete rows of numbers.", size=data["x"].size)

    def ladder(self, data, options):
        rungs = [Baseline("constant", constant, "one bound for all"), Baseline("linear", linear, "a linear bound")]
        return Ladder(rungs, floor="constant", simple="linear")

    def fold(self, data, split):
        x, y = data["x"], data["y"]
        return {"train": x.iloc[split.train], "y": y[split.train], "test": x.iloc[split.test], "level": data["level"]}

    def predict(self, method, fold, context):
        model = built(method)
        if not hasattr(model, "predict"):
            raise Skip("the quantile task needs `fit` and `predict`")
        model.fit(fold["train"], fold["y"])
        return Prediction({"bound": model.predict(fold["test"])})

    def truth(self, data, split, options):
        return Truth({"target": data["y"][split.test]}, units=split.test)

    def metrics(self, options, truth):
        def pinball(truth, prediction, weights):
            miss = truth.columns["target"] - prediction["bound"]
            return weighted_mean(np.maximum(options.level * miss, (options.level - 1) * miss), weights)

        return [Metric(MetricInfo(name="pinball", label="pinball loss", higher_is_better=False), pinball)]


TASK = Quantile()


def deliveries(name: str) -> Source:
    """An adapter: `deliveries:400` is 400 synthetic deliveries."""
    random = np.random.default_rng(0)
    distance = random.uniform(1, 20, int(name))
    table = pd.DataFrame({"distance": distance, "minutes": 10 + distance * random.gamma(9, 1 / 3, len(distance))})
    return Source(table, task="quantile", options={"target": "minutes"})
