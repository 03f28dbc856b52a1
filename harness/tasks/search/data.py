"""A collection: documents, the queries that can be scored, and their judgements."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.contract.data import Check, Floats, Source
from harness.contract.errors import UsageError
from harness.tasks.ranked.answers import require_a_match
from harness.tasks.ranked.ids import Ids, as_text
from harness.tasks.search.options import Options

_MOST_PLACES = 5 * 10**7


@dataclass(frozen=True)
class Fold:
    """All but the judgements that are scored. Tables are in their files' order, and ids are text."""

    documents: pd.DataFrame
    """id, title, text"""
    queries: pd.DataFrame
    """id, text"""
    training: pd.DataFrame
    """query_id, query, doc_id, relevance: the judgements of other queries"""
    popularity: Floats | None
    stopwords: list[str] | None
    depth: int
    ignore_identical_ids: bool


@dataclass(frozen=True)
class Collection:
    fold: Fold
    relevant: pd.DataFrame
    """row (of the queries), item, grade"""
    current: pd.DataFrame | None
    checks: list[Check]


def prepare(source: Source, options: Options) -> Collection:
    if "judgements" not in source.extras:
        raise UsageError("The task search reads a folder with corpus.jsonl, queries.jsonl and qrels/test.tsv.")
    checks: list[Check] = []
    documents, queries = _distinct(source.table, "document", checks), source.extras["queries"]
    if options.query_ids == "position":
        queries = queries.assign(id=np.arange(1, len(queries) + 1))
    queries = _distinct(queries, "query", checks)
    judged = _judgements(source.extras["judgements"])
    relevant = _relevant(judged, queries, documents, checks)
    training = _judgements(source.extras.get("training", judged[:0]))
    if (shared := training["key"].isin(judged["key"])).any():
        message = (
            f"{training['key'][shared].nunique():,} test queries have training judgements too. Those are not used."
        )
        checks.append(Check("training_overlap", message))
    training = training[~shared].merge(queries, left_on="key", right_on="id")
    training = training[["key", "text", "item", "grade"]].set_axis(["query_id", "query", "doc_id", "relevance"], axis=1)
    scored = queries[queries["id"].isin(relevant["key"])].reset_index(drop=True)
    depth = max(options.depth, *options.cutoffs)
    if len(scored) * min(depth, len(documents)) > _MOST_PLACES:
        raise UsageError(
            f"Lists of {depth:,} documents for {len(scored):,} queries pass the limit of {_MOST_PLACES:,} places. "
            "Lower --depth."
        )
    popularity = _popularity(documents, training)
    stopwords = source.extras.get("stopwords")
    fold = Fold(
        documents[["id", "title", "text"]], scored, training, popularity, stopwords, depth, options.ignore_identical_ids
    )
    relevant = relevant.assign(row=pd.Index(scored["id"]).get_indexer(relevant["key"]))
    relevant = relevant.sort_values(["row", "item"], ignore_index=True)[["row", "item", "grade"]]
    return Collection(fold, relevant, source.extras.get("current"), checks)


def _distinct(table: pd.DataFrame, kind: str, checks: list[Check]) -> pd.DataFrame:
    table = table.assign(id=as_text(table["id"].to_numpy()))
    if table["id"].duplicated().any():
        kept = table.drop_duplicates(["id", "text"])
        if (clash := kept["id"].duplicated()).any():
            raise UsageError(f"The {kind} id {kept['id'][clash].iloc[0]!r} has two different texts. Give each its own.")
        checks.append(Check("duplicate_entries", f"{len(table) - len(kept):,} copies of a {kind} are left out."))
        table = kept
    return table.reset_index(drop=True)


def _judgements(table: pd.DataFrame) -> pd.DataFrame:
    if (broken := table[["key", "item"]].isna().any(axis=1) | np.isinf(table["grade"])).any():
        raise UsageError(f"Judgement {broken.argmax() + 1} lacks a query, a document or a finite grade. Mend it.")
    table = table.assign(**{name: as_text(table[name].to_numpy()) for name in ("key", "item")}).drop_duplicates()
    if (clash := table.duplicated(["key", "item"])).any():
        query, document = table.loc[clash, ["key", "item"]].iloc[0]
        raise UsageError(f"The document {document!r} has two different grades for the query {query!r}. Keep one.")
    return table


def _relevant(
    judged: pd.DataFrame, queries: pd.DataFrame, documents: pd.DataFrame, checks: list[Check]
) -> pd.DataFrame:
    named, asked = set(judged["key"]), set(queries["id"])
    if named != asked and named == set(map(str, range(1, len(queries) + 1))):
        raise UsageError(
            f"The judgements number the queries 1 to {len(queries)}, but the queries have other ids, such as "
            f"{min(asked - named)!r}. If the judgements count positions in the file, pass --query-ids position."
        )
    for table, column, what in ((queries, "key", "queries"), (documents, "item", "documents")):
        ids = table["id"].to_numpy()
        require_a_match(Ids(ids).locate(judged[column]), judged[column], ids, what, "The file of judgements")
    if lost := named - asked:
        message = f"{len(lost):,} judged queries, such as {min(lost)!r}, have no text and are left out."
        checks.append(Check("queries_missing", message))
    relevant = judged[(judged["grade"] > 0) & judged["key"].isin(asked)]
    if relevant.empty:
        raise UsageError("No query has a document with a grade above 0, so nothing can be scored. Check the qrels.")
    if hopeless := len(named & asked) - relevant["key"].nunique():
        message = f"{hopeless:,} judged queries have no relevant document, and are left out for every method."
        checks.append(Check("nothing_relevant", message))
    if absent := int((~relevant["item"].isin(documents["id"])).sum()):
        message = f"{absent:,} relevant documents are not in the corpus. They count as misses for the baselines."
        checks.append(Check("documents_missing", message))
    return relevant


def _popularity(documents: pd.DataFrame, training: pd.DataFrame) -> Floats | None:
    if "popularity" in documents:
        stated = pd.to_numeric(documents["popularity"], errors="coerce")
        if (wrong := stated.isna() & documents["popularity"].notna()).any():
            raise UsageError(f"The popularity of the document {documents['id'][wrong].iloc[0]!r} is not a number.")
    elif len(training):
        stated = documents["id"].map(training.loc[training["relevance"] > 0, "doc_id"].value_counts())
    else:
        return None
    values: Floats = stated.to_numpy(np.float64, na_value=-np.inf)
    return values
