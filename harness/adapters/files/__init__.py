"""The one reader of users' tables. Its imports are deferred so that `options` loads quickly."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from harness.contract.data import Source


def load(path: "str | Path | pd.DataFrame", **read_options: Any) -> "Source":
    """A file or a DataFrame as a table with text column names and rows numbered from 0."""
    import pandas as pd

    from harness.adapters.files.options import ReadOptions
    from harness.contract.data import Source

    ReadOptions.parse(read_options, "Reading the data")
    table = path if isinstance(path, pd.DataFrame) else pd.read_csv(path)
    return Source(table.rename(columns=str).reset_index(drop=True))
