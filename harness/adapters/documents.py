"""Documents and queries, from JSON lines, TREC markup, `id<TAB>text` lines or a table."""

import html
import json
import re
from pathlib import Path

import pandas as pd

from harness.adapters.rankings import Names, read_table, read_text, with_roles
from harness.contract.errors import UsageError

_DOCUMENTS: Names = {
    "id": ("id", "docid", "docno", "documentid", "corpusid", "pid"),
    "title": ("title",),
    "text": ("text", "contents", "content", "body"),
    "score": ("popularity",),
}
_QUERIES: Names = {"id": ("id", "queryid", "qid", "topicid"), "text": ("text", "query", "title")}
_TAG = re.compile(r"</?[a-zA-Z!?][^<>]*>")


def read_documents(path: Path) -> pd.DataFrame:
    """Columns `id`, `title`, `text`, and `popularity` where the file has it."""
    table = _read(path, _DOCUMENTS).rename(columns={"score": "popularity"})
    return table.assign(title=_words(table["title"]) if "title" in table else "")


def read_queries(path: Path) -> pd.DataFrame:
    """Columns `id` and `text`."""
    return _read(path, _QUERIES)


def _read(path: Path, names: Names) -> pd.DataFrame:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".csv", ".parquet", ".xlsx"):
        table = read_table(path, names)
    else:
        text = read_text(path).replace("\r\n", "\n").replace("\r", "\n")
        start = text[:1000].lstrip()[:1]
        if start in ("{", "[") or "json" in suffix:
            table = _json(text, path)
        elif start == "<":
            table = _documents(text) if names is _DOCUMENTS else _topics(text)
        else:
            table = _tabbed(text, path, names)
    if table.empty:
        kind = "<doc>" if names is _DOCUMENTS else "<top>"
        raise UsageError(f"{path.name} holds no entries. Give JSON lines, {kind} elements or id<TAB>text lines.")
    found = with_roles(table, names, ("id", "text"), path.name)
    if (missing := found["id"].isna() | (found["id"] == "")).any():
        raise UsageError(f"Entry {missing.argmax() + 1} of {path.name} has no id. Give it one, or remove it.")
    return found.assign(text=_words(found["text"]))


def _words(column: pd.Series) -> pd.Series:
    """An accent may be stored apart from its letter, and would then match no query."""
    return column.where(column.notna(), "").astype(str).str.normalize("NFC")


def _json(text: str, path: Path) -> pd.DataFrame:
    """Objects on lines of their own, spread over several, or in one array."""
    decoder, gap, records = json.JSONDecoder(), re.compile(r"[\s,\[\]]*"), []
    position = 0
    while (skipped := gap.match(text, position)) and skipped.end() < len(text):
        try:
            record, position = decoder.raw_decode(text, skipped.end())
            if not isinstance(record, dict):
                raise json.JSONDecodeError("Expecting an object", text, skipped.end())
        except json.JSONDecodeError as error:
            raise UsageError(f"Line {error.lineno} of {path.name} is not JSON ({error.msg}). Mend it.") from None
        if isinstance(metadata := record.pop("metadata", None), dict) and "popularity" in metadata:
            record["popularity"] = metadata["popularity"]
        records.append(record)
    return pd.DataFrame(records, dtype=object)


def _tabbed(text: str, path: Path, names: Names) -> pd.DataFrame:
    lines = [(number, line.split("\t", 1)) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if lines and re.sub(r"[\W_]", "", lines[0][1][0]).casefold() in names["id"]:
        return read_table(path, names)
    for number, fields in lines:
        if len(fields) < 2:
            raise UsageError(f"Line {number} of {path.name} has no tab. Write each line as id<TAB>text.")
    return pd.DataFrame([fields for _, fields in lines], columns=["id", "text"])


def _elements(text: str, tag: str) -> list[str]:
    return re.findall(rf"(?is)<{tag}(?:\s[^<>]*)?>(.*?)(?:</{tag}>|(?=<{tag}>)|\Z)", text)


def _plain(parts: list[str]) -> str:
    return " ".join(html.unescape(_TAG.sub(" ", " ".join(parts))).split())


def _documents(text: str) -> pd.DataFrame:
    """The text is that of the <text> elements, or without them, all but the number."""
    rows = []
    for body in _elements(text, "doc"):
        texts = _elements(body, "text")
        title = _plain(_elements(body, "(?:title|headline)")) if texts else ""
        texts = texts or [re.sub(r"(?is)<(docno|dochdr)>.*?</\1>", " ", body)]
        rows.append((_plain(_elements(body, "docno")), title, _plain(texts)))
    return pd.DataFrame(rows, columns=["id", "title", "text"])


def _topics(text: str) -> pd.DataFrame:
    """The query is the title. Older topic files close no field, and label each."""

    def field(body: str, tag: str, label: str) -> str:
        return _plain(re.findall(rf"(?i)<{tag}>\s*(?:{label}:)?([^<]*)", body)[:1])

    rows = [(field(body, "num", "number"), field(body, "title", "topic")) for body in _elements(text, "top")]
    # Old topics are numbered 051, and their judgements 51.
    return pd.DataFrame([(re.sub(r"^0+(?=\d+$)", "", number), title) for number, title in rows], columns=["id", "text"])
