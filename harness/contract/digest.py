"""Content hashes of data. They depend on values alone, so they agree across processes and machines."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import joblib
import numpy as np
import pandas as pd


def digest(*values: Any) -> str:
    hasher = hashlib.sha256()
    for piece in _pieces(values):
        hasher.update(len(piece).to_bytes(8, "little"))
        hasher.update(piece)
    return hasher.hexdigest()[:32]


def _pieces(value: Any) -> Iterator[bytes | memoryview]:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | bytes | int | float):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray):
        yield from _array_pieces(value)
    elif isinstance(value, pd.DataFrame):
        yield from _pieces([value.index, *value.items()])
    elif isinstance(value, pd.RangeIndex):
        yield repr(value).encode()
    elif isinstance(value, pd.Series | pd.Index):
        yield str(value.dtype).encode()
        if isinstance(value.dtype, pd.CategoricalDtype):
            yield from _pieces([value.array.codes, value.dtype.categories, value.dtype.ordered])
        else:
            yield from _array_pieces(value.to_numpy())
    elif isinstance(value, Mapping):
        yield from _pieces(list(value.items()))
    elif isinstance(value, list | tuple):
        yield b"[%d" % len(value)
        for item in value:
            yield from _pieces(item)
    elif dataclasses.is_dataclass(value):
        yield from _pieces({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    else:
        yield joblib.hash(value).encode()


def _array_pieces(array: np.ndarray[Any, Any]) -> Iterator[bytes | memoryview]:
    yield f"{array.dtype}{array.shape}".encode()
    flat = np.ascontiguousarray(array).ravel()
    if flat.dtype != object:
        yield flat.view(np.uint8).data
    elif pd.api.types.infer_dtype(flat) == "string":
        yield pd.util.hash_array(flat).view(np.uint8).data
    else:
        # pandas would hash 1 and "1" alike.
        yield from _pieces([item if isinstance(item, np.ndarray) else repr(item) for item in flat])
