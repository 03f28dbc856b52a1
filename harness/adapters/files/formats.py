"""Which reader a source gets. A file's first bytes decide, since exports often carry the wrong extension."""

import os
from pathlib import Path

import pandas as pd

from harness.adapters.files.body import data_rows
from harness.adapters.files.columns import typed_table
from harness.adapters.files.delimited import read_delimited
from harness.adapters.files.frames import read_frame, read_parquet
from harness.adapters.files.options import ReadOptions
from harness.adapters.files.workbook import read_workbook
from harness.contract.data import Source
from harness.contract.errors import UsageError

_FORMATS = "CSV or TSV (also gzipped), Parquet or Excel"
_FOREIGN = {
    *(".json", ".jsonl", ".ndjson", ".xml", ".html", ".pdf", ".docx", ".arff", ".pkl", ".pickle", ".joblib"),
    *(".npy", ".npz", ".mat", ".h5", ".feather", ".arrow", ".rds", ".rda", ".rdata", ".dta", ".sav", ".sas7bdat"),
    *(".db", ".sqlite", ".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z"),
}
_TYPED = {"missing_value", "as_text", "as_date", "date_order"}
_CELLS = _TYPED | {"header_row", "footer_rows", "decimal"}


def read(source: object, options: ReadOptions) -> Source:
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise UsageError(f"The data must be a path or a pandas DataFrame, not {type(source).__name__}.")
    name = "the DataFrame" if isinstance(source, pd.DataFrame) else Path(source).name or str(source)
    try:
        if isinstance(source, pd.DataFrame):
            _allow(options, _TYPED, "a DataFrame")
            return read_frame(source, options)
        return _read_file(Path(source).expanduser(), options)
    except UsageError as error:
        raise UsageError(f"Cannot read {name}: {error}") from None
    except FileNotFoundError:
        raise UsageError(f"There is no file {source}. Give the path of a table: {_FORMATS}.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror or error}. Give a file in {_FORMATS}.") from None


def _read_file(path: Path, options: ReadOptions) -> Source:
    with path.open("rb") as file:
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if suffix in _FOREIGN:
            raise UsageError(f"{suffix} files are not read. Save the table as {_FORMATS}, or pass a DataFrame.")
        start = file.peek(4)[:4]
        if start == b"PAR1" or path.suffix.lower() == ".parquet":
            _allow(options, _TYPED, "Parquet")
            return read_parquet(file, options)
        if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
            _allow(options, _CELLS | {"sheet"}, "a workbook")
            grid = read_workbook(file, options)
        else:
            _allow(options, _CELLS | {"separator", "quoting", "encoding"}, "a text file")
            grid = read_delimited(file, options)
    return typed_table(data_rows(grid, options), options)


def _allow(options: ReadOptions, allowed: set[str], kind: str) -> None:
    if idle := sorted(set(options.model_dump(exclude_defaults=True)) - allowed):
        raise UsageError(f"--{idle[0].replace('_', '-')} does not apply to {kind}. Leave it out.")
