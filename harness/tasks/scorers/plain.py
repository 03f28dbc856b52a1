"""Columns for a library's bare estimator, which takes complete numbers and nothing else."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from harness.contract.estimators import comes_from, parts_of
from harness.tasks.tabular.features import Features, Parts

_MOST_LEVELS = 30


def columns_for(model: Any, library: str, features: Features) -> Parts[pd.DataFrame]:
    """The user's own columns, unless the model is the library's and brings no pipeline to prepare them."""
    parts = parts_of(model)
    if any(comes_from(part, library) for part in parts) and not any(hasattr(part, "steps") for part in parts):
        return plain_numbers(features)
    return Parts(features.raw.train.copy(), features.raw.test.copy())


def plain_numbers(features: Features, untouched: Collection[str] = ()) -> Parts[pd.DataFrame]:
    """Numbers keep their names and scale, with the training median in gaps. Other columns become 0/1 columns, with
    the commonest level left out, and what does not vary in training goes."""
    raw, coded = features.raw, features.trees
    both = np.vstack([coded.train, coded.test])
    columns = {name: pd.concat([raw.train[name], raw.test[name]]).to_numpy() for name in untouched}
    training = slice(len(coded.train))
    for name, values, categorical in zip(coded.names, both.T, coded.categorical, strict=True):
        if name in untouched:
            continue
        if categorical and pd.api.types.is_numeric_dtype(raw.train.dtypes.get(name)):
            values = np.concatenate([part[name].to_numpy(float, na_value=np.nan) for part in (raw.train, raw.test)])
        elif categorical:
            commonest = pd.Series(values[training]).value_counts().index[1:_MOST_LEVELS]
            columns |= {f"{name} = {coded.levels[name][int(code)]}": 1.0 * (values == code) for code in commonest}
            continue
        known = values[training][np.isfinite(values[training])]
        if len(known) and np.ptp(known):
            columns[name] = np.where(np.isfinite(values), values, np.median(known))
    frame = pd.DataFrame(columns, index=raw.train.index.append(raw.test.index))
    return Parts(frame.iloc[training].copy(), frame.iloc[training.stop :].copy())
