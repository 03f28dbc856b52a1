"""Search collections: documents, queries and relevance judgements, in BEIR's layout or TREC's."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.adapters.documents import read_documents, read_queries
from harness.adapters.rankings import read_judgements, read_ranking, read_text
from harness.contract.data import Check, Source
from harness.contract.errors import UsageError

# A name takes the first role that it fits.
_ROLES = {
    "judgements": r"qrel",
    "current": r"^current(\.|$)",
    "queries": r"quer|topic|qry",
    "documents": r"corpus|collection|(?<![a-z])(docs?|documents)(?![a-z])|\.all\b",
}
_DATA = re.compile(r"[^.]+|.*\.(jsonl?|ndjson|tsv|csv|txt|trec|xml|sgml|parquet|xlsx|run|qrels?|test|train|dev|[\d-]+)")
_LAYOUT = (
    "A folder is read as a search collection: corpus.jsonl, queries.jsonl and qrels/test.tsv, or TREC's documents, "
    "topics and qrels. For any other task, name a file."
)


def load(path: str | Path) -> Source:
    """A folder, whose files are known by their names."""
    folder = Path(path)
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}. {_LAYOUT}")
    found: dict[str, list[Path]] = {role: [] for role in _ROLES}
    for entry in filter(_is_data, sorted(folder.iterdir())):
        for role in [role for role, pattern in _ROLES.items() if re.search(pattern, entry.name.lower())][:1]:
            found[role].append(entry)
    judged = [file for entry in found["judgements"] for file in _files_in(entry)]
    training = [file for file in judged if "train" in file.name.lower()] if len(judged) > 1 else []
    scored = [file for file in judged if file not in training]
    qrels = _only([file for file in scored if "test" in file.name.lower()] or scored, "relevance judgements", folder)
    extras = {
        "queries": read_queries(_only(found["queries"], "queries", folder)),
        "judgements": read_judgements(qrels),
    }
    if training:
        extras["training"] = read_judgements(_only(training, "training judgements", folder))
    if found["current"]:
        extras["current"] = read_ranking(_only(found["current"], "the current ranking", folder))
    parts = _files_in(_only(found["documents"], "documents", folder))
    documents = pd.concat(map(read_documents, parts or [_only([], "documents", folder)]), ignore_index=True)
    checks = [Check("judgements_chosen", f"Scored against {qrels.relative_to(folder)}.")] if len(scored) > 1 else []
    return Source(documents, extras, task="search", checks=checks)


def named(documents: Path, queries: Path, qrels: Path, stopwords: Path | None = None, titles: bool = True) -> Source:
    """The same, from a card that names each file."""
    table = read_documents(Path(documents))
    extras: dict[str, Any] = {"queries": read_queries(Path(queries)), "judgements": read_judgements(Path(qrels))}
    if stopwords:
        extras["stopwords"] = read_text(Path(stopwords)).split()
    return Source(table if titles else table.assign(title=""), extras, task="search")


def help_desk(articles: int = 600, queries: int = 300, seed: int = 0) -> Source:
    """Synthetic: each query is a few words of one article or its topic, and some articles are asked for more."""
    generator = np.random.default_rng(seed)
    topics, own_words, common_words = 30, 25, 200
    topic = generator.integers(topics, size=articles)

    def words(about: Any, count: int, share: float) -> Any:
        specific = common_words + about[:, None] * own_words + generator.integers(own_words, size=(len(about), count))
        general = generator.integers(common_words, size=specific.shape)
        return np.where(generator.random(specific.shape) < share, specific, general)

    def texts(rows: Any) -> list[str]:
        return [" ".join(f"w{word}" for word in row) for row in rows]

    body = words(topic, 30, 0.4)
    demand = generator.lognormal(0, 1.5, articles)
    wanted = generator.choice(articles, queries, p=demand / demand.sum())
    asked = np.hstack([generator.permuted(body[wanted], axis=1)[:, :2], words(topic[wanted], 2, 0.7)])
    judged = pd.DataFrame({"key": [f"q{n}" for n in range(queries)], "item": [f"d{n}" for n in wanted], "grade": 1.0})
    extras = {
        "queries": pd.DataFrame({"id": judged["key"], "text": texts(asked)}),
        "training": judged[: queries // 2],
        "judgements": judged[queries // 2 :],
    }
    table = pd.DataFrame({"id": [f"d{n}" for n in range(articles)], "title": "", "text": texts(body)})
    return Source(table, extras, task="search")


def _is_data(entry: Path) -> bool:
    return entry.name[0] not in "._~" and bool(_DATA.fullmatch(entry.name.lower().removesuffix(".gz")))


def _files_in(entry: Path) -> list[Path]:
    return (
        [entry] if entry.is_file() else sorted(file for file in entry.rglob("*") if file.is_file() and _is_data(file))
    )


def _only(candidates: list[Path], what: str, folder: Path) -> Path:
    if not candidates:
        raise UsageError(f"{folder} has no file of {what}. {_LAYOUT}")
    if len(candidates) > 1:
        names = ", ".join(str(path.relative_to(folder)) for path in candidates)
        raise UsageError(f"{folder} has several files of {what}: {names}. Keep one, and move or rename the rest.")
    return candidates[0]
