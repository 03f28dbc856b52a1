"""Grouped splits and each split's two encodings, beside scikit-learn's own; and the `scaffold` command.

Ours also infers the roles, finds the group and looks for copies and leaks, which the script is simply told.
"""

import numpy as np
import pandas as pd
from common import HARNESS, report, scratch, timed, timed_command
from joblib import Parallel, delayed
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from harness.contract.data import Source
from harness.tasks.tabular.checks import table_checks, target_checks
from harness.tasks.tabular.features import Features
from harness.tasks.tabular.options import TableOptions
from harness.tasks.tabular.splits import split_table
from harness.tasks.tabular.table import prepare_table

NUMBERS = [f"x{column}" for column in range(14)]
LABELS = [f"c{column}" for column in range(5)]


def customers(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, len(NUMBERS))), columns=NUMBERS)
    frame["y"] = (frame["x0"] + random.normal(size=rows) > 1).astype(int)
    frame["x1"] = frame["x1"].mask(random.random(rows) < 0.1)
    for position, name in enumerate(LABELS):
        frame[name] = random.choice([f"level {level}" for level in range(3 + 6 * position)], rows).astype(object)
    return frame.assign(customer_id=random.integers(rows // 10, size=rows))


def ours(frame):
    options, target = TableOptions(splits=5), frame["y"].to_numpy()
    table = prepare_table(Source(frame), options, {"y": "target"})
    protocol = split_table(table, target, options)
    assert not table_checks(table, protocol) + target_checks(table, protocol, target, ["0", "1"])
    folds = (Features(table, split, target[split.train]) for split in protocol.splits)
    return [(features.linear.test.shape[1], features.trees.test.shape[1]) for features in folds]


def encode(train, test):
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    levels = OneHotEncoder(min_frequency=3, handle_unknown="infrequent_if_exist")
    codes = OrdinalEncoder(max_categories=255, handle_unknown="use_encoded_value", unknown_value=np.nan)
    linear = make_column_transformer((numbers, NUMBERS), (levels, LABELS))
    trees = make_column_transformer(("passthrough", NUMBERS), (codes, LABELS))
    for encoder in (linear, trees):
        encoder.fit_transform(train)
    return linear.transform(test).shape[1], trees.transform(test).shape[1]


def theirs(frame):
    splits = StratifiedGroupKFold(5, shuffle=True, random_state=0).split(frame, frame["y"], frame["customer_id"])
    return Parallel(n_jobs=-1)(delayed(encode)(frame.iloc[train], frame.iloc[test]) for train, test in splits)


if __name__ == "__main__":
    for warm_up in (ours, theirs):
        warm_up(customers(1000))
    for rows in (33_000, 330_000):
        frame = customers(rows)
        own, peer = timed(lambda frame=frame: ours(frame)), timed(lambda frame=frame: theirs(frame))
        assert own.result == peer.result
        report(f"5 grouped folds, encoded, {rows:,} rows (Python)", own, peer, target=2)
        with scratch():
            frame.to_csv("customers.csv", index=False)
            done = timed_command([*HARNESS, "scaffold", "customers.csv", "--target", "y"])
            report(f"scaffold, {rows:,} rows (CLI)", done)
