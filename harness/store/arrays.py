"""Predictions and truth as Parquet bytes: the one form in which they travel, are cached and are stored."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from harness.contract.data import Columns

_NOTES = b"harness"


def encode(columns: Columns, notes: Mapping[str, Any]) -> bytes:
    """A two-dimensional array becomes a column of lists. `notes` ride in the file's metadata as JSON."""
    metadata = {_NOTES: json.dumps(notes, default=lambda value: value.tolist())}
    table = pa.table({name: _to_arrow(np.asarray(values)) for name, values in columns.items()}, metadata=metadata)
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, use_dictionary=False, write_statistics=False, write_page_checksum=True)
    content: bytes = sink.getvalue().to_pybytes()
    return content


def decode(content: bytes) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """Raises OSError or ValueError if the bytes are damaged."""
    table = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True).read(use_threads=False)
    columns = {name: _to_numpy(table[name].combine_chunks()) for name in table.column_names}
    return columns, json.loads(table.schema.metadata[_NOTES])


def encode_ragged(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Arrays of any shapes, as a table of one row."""
    shapes = {name: np.shape(array) for name, array in arrays.items()}
    return encode({name: np.reshape(array, (1, -1)) for name, array in arrays.items() if np.size(array)}, shapes)


def decode_ragged(content: bytes) -> dict[str, NDArray[Any]]:
    columns, shapes = decode(content)
    return {name: columns.get(name, np.empty(0, np.int64)).reshape(shape) for name, shape in shapes.items()}


def _to_arrow(values: NDArray[Any]) -> Any:
    flat = pa.array(values.ravel())
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _to_numpy(column: Any) -> NDArray[Any]:
    nested = pa.types.is_fixed_size_list(column.type)
    values: NDArray[Any] = (column.flatten() if nested else column).to_numpy(zero_copy_only=False)
    return values.reshape(len(column), column.type.list_size) if nested else values
