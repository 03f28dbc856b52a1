"""The one reader of users' tables. Its imports are deferred so that `options` loads quickly.

A text file or a sheet becomes a `Grid` of text cells (`delimited`, `workbook`), which loses the rows that are not
data (`header`, `body`) and then gets a type for each column (`columns`). Parquet and DataFrames have types already.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from harness.contract.data import Source


def load(path: "str | Path | pd.DataFrame", **read_options: Any) -> "Source":
    """A file or a DataFrame as a table with text column names and rows numbered from 0.

    `checks` name what was changed. `extras["index"]`, if present, lists the columns that were a frame's index.
    """
    from harness.adapters.files.formats import read
    from harness.adapters.files.options import ReadOptions

    return read(path, ReadOptions.parse(read_options, "Reading the data"))
