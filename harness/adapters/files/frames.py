"""Tables whose columns have types already: DataFrames and Parquet."""

from collections.abc import Sequence
from dataclasses import replace
from io import BufferedReader
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from harness.adapters.files import limits
from harness.adapters.files.columns import typed_table
from harness.adapters.files.grid import Grid, shown
from harness.adapters.files.header import refuse_repeats
from harness.adapters.files.options import ReadOptions
from harness.adapters.files.words import commonest_spellings
from harness.contract.data import Check, Source
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import listed

_ROWS_EXAMINED = 5000


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Source:
    """The user's columns and types, unless an option asks for a change. The frame itself is never altered."""
    source = _retyped(_plain(frame), [], options)
    checks = list(source.checks)
    for name, column in source.table.iloc[:: len(frame) // _ROWS_EXAMINED + 1].items():
        if pd.api.types.infer_dtype(column) == "string" and len(counts := column.value_counts()) < 100:
            for rare, usual in list(commonest_spellings(list(counts.index), list(counts)).items())[:1]:
                message = (
                    f"In {name!r}, {shown(rare)} and {shown(usual)} count as different. Unify them if they are not."
                )
                checks.append(Check("read_spelling", message, name))
    return replace(source, checks=checks)


def read_parquet(file: BufferedReader, options: ReadOptions) -> Source:
    import pyarrow.parquet

    try:
        parquet = pyarrow.parquet.ParquetFile(file)
        limits.check_shape(parquet.metadata.num_rows, len(parquet.schema_arrow))
        refuse_repeats(parquet.schema_arrow.names)
        table = parquet.read()
        fields = [field.with_type(pa.float64()) if pa.types.is_decimal(field.type) else field for field in table.schema]
        table = table.cast(pa.schema(fields, table.schema.metadata))
        source = _plain(table.to_pandas(date_as_object=False, split_blocks=True, self_destruct=True).copy())
    except (pa.ArrowException, OSError) as error:
        raise UsageError(f"it is damaged, or is not Parquet ({error}). Save or copy it again.") from None
    frame, checks = source.table, list(source.checks)
    for name in frame.select_dtypes("datetimetz"):
        frame[name] = frame[name].dt.tz_convert(None)
        checks.append(Check("read_dates", f"In {name!r}, the times are read in UTC.", name))
    texts = [name for name, column in frame.items() if pd.api.types.infer_dtype(column) == "string"]
    return _retyped(replace(source, checks=checks), texts, options)


def read_dates(column: pd.Series) -> pd.Series:
    """A column that must be dates, such as a DataFrame's text, read as it would be in a file."""
    name = str(column.name)
    source = _retyped(_plain(column.to_frame(name).reset_index(drop=True)), [], ReadOptions(as_date=(name,)))
    return source.table[name].set_axis(column.index)


def _plain(frame: pd.DataFrame) -> Source:
    """A new frame on the same values, with text names and with its index, if that means anything, as columns."""
    limits.check_shape(*frame.shape)
    if frame.empty:
        raise UsageError(f"it has {len(frame)} rows and {frame.shape[1]} columns, so there is nothing to fit.")
    table = frame.copy(deep=False)
    names = ["_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame]
    table.columns = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    refuse_repeats(list(table.columns))
    table.index = pd.RangeIndex(len(frame))
    added: list[str] = []
    for level in range(frame.index.nlevels):
        values = frame.index.get_level_values(level)
        if values.name is None and pd.api.types.is_integer_dtype(values):
            continue
        name = "index" if values.name is None else str(values.name)
        if name in table and table[name].equals(pd.Series(values)):
            continue
        while name in table:
            name += "_index"
        table.insert(len(added), name, values)
        added.append(name)
    for name, column in table.items():
        if isinstance(column.dtype, pd.PeriodDtype):
            table[name] = column.dt.to_timestamp()
        elif column.dtype == object and pd.api.types.infer_dtype(column) == "date":
            table[name] = pd.Series(column.where(column.notna(), None).to_numpy().astype("datetime64[us]"))
    if not added:
        return Source(table)
    check = Check("read_layout", f"The index is kept as {listed(map(repr, added))}.")
    return Source(table, extras={"index": added}, checks=[check])


def _retyped(source: Source, texts: Sequence[str], options: ReadOptions) -> Source:
    """Applies the options, and reads the columns `texts` as a text file's would be, except as numbers."""
    table = source.table
    for name in (*options.as_text, *options.as_date):
        if name not in table:
            raise unknown("column", name, table.columns)
    if options.missing_value:
        markers: list[Any] = [
            *options.missing_value,
            *pd.to_numeric(pd.Series(options.missing_value), "coerce").dropna(),
        ]
        for name, column in table.items():
            if column.dtype.kind not in "bMm" and (missing := column.isin(markers)).any():
                table[name] = column.mask(missing)
    asked = [name for name in options.as_date if table[name].dtype.kind != "M"]
    if not (names := list(dict.fromkeys([*texts, *options.as_text, *asked]))):
        return source
    grid = Grid(names, [_cells(table[name]) for name in names], np.arange(1, len(table) + 1), [], "row")
    typed = typed_table(grid, options.model_copy(update={"as_date": tuple(asked)}), only_dates=True)
    for name in names:
        table[name] = typed.table[name]
    return replace(source, checks=[*source.checks, *typed.checks])


def _cells(column: pd.Series) -> Any:
    if pd.api.types.is_float_dtype(column):
        return pa.array(column, from_pandas=True).cast(pa.large_string())
    return pa.array(column.astype("string[pyarrow]"), pa.large_string())
