"""Ranked lists and relevance judgements, as TREC's lines or as tables with a header."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.adapters import files
from harness.adapters.files.decoding import read_utf8
from harness.contract.errors import UsageError

Names = Mapping[str, Sequence[str]]
"""For each role, the column names that it goes by, without case or punctuation."""

_KEY = ("queryid", "qid", "topicid", "userid", "query", "topic", "user", "key")
_ITEM = ("itemid", "docid", "docno", "documentid", "corpusid", "pid", "item", "doc", "document")
_RANKING: Names = {"key": _KEY, "item": _ITEM, "score": ("score",), "rank": ("rank", "position")}
_JUDGEMENTS: Names = {"key": _KEY, "item": _ITEM, "score": ("score", "relevance", "rel", "label", "grade")}
_BINARY_TABLES = (".parquet", ".xlsx", ".xls", ".ods")
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


def read_text(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            return read_utf8(file, None)[0].decode()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UsageError as error:
        raise UsageError(f"Cannot read {path.name}: {error}") from None


def read_ranking(source: Any, aliases: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Columns `key`, `item` and `score`, from a TREC run, a table or a DataFrame. `aliases` name more columns."""
    names = {role: [_folded((aliases or {}).get(role, own[0])), *own] for role, own in _RANKING.items()}
    if not isinstance(source, str | Path):
        return ranking_table(files.load(source).table, "The table of lists", names)
    path = Path(source)
    table = _trec_lines(path, {6: ["key", "", "item", "", "score", ""]})
    return ranking_table(read_table(path, names) if table is None else table, path.name, names)


def ranking_table(table: pd.DataFrame, where: str, names: Names = _RANKING) -> pd.DataFrame:
    """Without scores, the order is that of the ranks, or in a table of ids alone, that of the rows."""
    found = with_roles(table, names, ("key", "item"), where)
    if "score" in found:
        scores = _numbers(found, "score", where)
    elif "rank" in found:
        scores = -_numbers(found, "rank", where)
    elif table.shape[1] == 2:
        scores = -np.arange(len(found), dtype=float)
    else:
        raise UsageError(f"{where} has no column called score or rank. Rename the one that gives the order.")
    return found[["key", "item"]].assign(score=scores)


def read_judgements(path: Path) -> pd.DataFrame:
    """Columns `key`, `item` and `grade`, from TREC qrels or a table. Without grades, every row is relevant."""
    table = _trec_lines(path, {4: ["key", "", "item", "score"], 3: ["key", "item", "score"]})
    if table is None:
        table = read_table(path, _JUDGEMENTS)
    found = with_roles(table, _JUDGEMENTS, ("key", "item"), path.name)
    if "score" not in found and table.shape[1] > 2:
        raise UsageError(f"{path.name} has no column called relevance or score. Rename the one that holds the grades.")
    return found[["key", "item"]].assign(grade=_numbers(found, "score", path.name) if "score" in found else 1.0)


def read_table(path: Path, names: Names) -> pd.DataFrame:
    """A table whose ids stay as they are written. Only its header can tell which columns those are."""
    table = files.load(path).table
    ids = [column for role, column in _matches(table, names).items() if role not in ("score", "rank")]
    return files.load(path, as_text=ids).table


def with_roles(table: pd.DataFrame, names: Names, required: Sequence[str], where: str) -> pd.DataFrame:
    """The columns that have a role, under the roles' names."""
    matches = _matches(table, names)
    for role in required:
        if role not in matches:
            raise UsageError(
                f"{where} needs a column called one of {', '.join(dict.fromkeys(names[role]))}. "
                f"It has {', '.join(map(repr, table.columns[:12]))}."
            )
    return pd.DataFrame({role: table[column] for role, column in matches.items()}).reset_index(drop=True)


def _matches(table: pd.DataFrame, names: Names) -> dict[str, Any]:
    columns = {_folded(column): column for column in table.columns}
    return {role: columns[own[0]] for role in names if (own := [name for name in names[role] if name in columns])}


def _folded(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)).casefold()


def _trec_lines(path: Path, layouts: Mapping[int, Sequence[str]]) -> pd.DataFrame | None:
    """None unless the first line has one of these layouts, by its number of fields."""
    if path.suffix.lower() in _BINARY_TABLES:
        return None
    text = read_text(path).replace("\r", "\n")
    if "#" in text:
        text = re.sub(r"(?m)^#.*", "", text)
    first = re.search(r"\S.*", text)
    if first is None:
        raise UsageError(f"{path.name} is empty.")
    # Only tabs separate the fields where ids hold spaces.
    tabbed = len(first[0].strip().split("\t")) in layouts
    fields = first[0].strip().split("\t" if tabbed else None)
    layout = layouts.get(len(fields))
    if layout is None or not re.fullmatch(_NUMBER, fields[layout.index("score")].strip()):
        return None
    try:
        lines = pd.read_csv(
            io.BytesIO(text.encode()),
            sep="\t" if tabbed else r"\s+",
            header=None,
            dtype=str,
            na_filter=False,
            quoting=csv.QUOTE_NONE,
        )
    except pd.errors.ParserError as error:
        problem = str(error).rpartition("error: ")[2].strip()
        raise UsageError(f"Cannot read {path.name}: {problem}. Give every line the same fields.") from None
    table = pd.DataFrame({role: lines[position] for position, role in enumerate(layout) if role})
    return table[table["key"] != ""]


def _numbers(table: pd.DataFrame, role: str, where: str) -> Any:
    values = pd.to_numeric(table[role], errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if len(bad := np.flatnonzero(np.isnan(values))):
        row = table.iloc[bad[0]]
        raise UsageError(
            f"{where} has {str(row[role])!r} for {str(row['key'])!r} and {str(row['item'])!r}, where a number "
            "belongs. Mend or remove that entry."
        )
    return values
