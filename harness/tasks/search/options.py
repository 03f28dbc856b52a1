from typing import Any, Literal

from pydantic import Field

from harness.contract.options import NamesFiles, Strict
from harness.tasks.ranked.options import LONGEST_LIST, ListOptions


class Bm25(Strict):
    k1: float = Field(1.2, ge=0)
    b: float = Field(0.75, ge=0, le=1)
    idf: Literal["lucene", "robertson"] = "lucene"


class Options(ListOptions):
    current: NamesFiles[Any] = Field(None, description="today's ranking, as a TREC run file or a table")
    depth: int = Field(1000, ge=1, le=LONGEST_LIST, description="how many documents to keep for each query")
    language: str = Field("english", description="BM25's stemmer and stop words, or none")
    query_ids: Literal["given", "position"] = Field(
        "given", description="position, if the judgements number the queries 1, 2, 3... in their file's order"
    )
    ignore_identical_ids: bool = Field(False, description="never return the document that has the query's id")
    bm25: Bm25 = Bm25()
