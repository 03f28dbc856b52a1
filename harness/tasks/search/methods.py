"""Users' search methods: functions, retrievers in BEIR's style, and text encoders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.contract.data import Prediction
from harness.contract.errors import Skip, UsageError
from harness.contract.estimators import (
    built,
    parameters,
)
from harness.tasks.ranked.answers import answer_table
from harness.tasks.ranked.top import top_of_dense
from harness.tasks.search import answers
from harness.tasks.search.data import Fold

_SIMILARITIES_IN_A_BLOCK = 2**23


def predict(method: Any, fold: Fold) -> Prediction:
    model = built(method)
    search = getattr(model, "search", model)
    names = parameters(search)
    if not any("quer" in name for name in names[1:2]):
        if hasattr(model, "encode"):
            return _by_cosine(model, fold)
        raise Skip("not a search method: give a function (corpus, queries, k), or an object with search or encode")
    corpus = {name: {"title": title, "text": text} for name, title, text in fold.documents.itertuples(index=False)}
    queries = dict(fold.queries.itertuples(index=False))
    offered = {"training": fold.training.copy(), "score_function": "cos_sim"}
    answer = search(corpus, queries, answers.width(fold), **{name: offered[name] for name in offered if name in names})
    return answers.from_table(fold, answer_table(answer, list(fold.queries["id"])), "The method")


def _by_cosine(model: Any, fold: Fold) -> Prediction:
    """Models that treat queries and documents differently have a method for each."""
    ids, rows = answers.tie_order(fold)
    texts = (fold.documents["title"] + " " + fold.documents["text"]).str.strip().tolist()
    documents = _unit_vectors(getattr(model, "encode_document", model.encode), texts)[rows]
    queries = _unit_vectors(getattr(model, "encode_query", model.encode), fold.queries["text"].tolist())
    step = max(1, _SIMILARITIES_IN_A_BLOCK // len(ids))
    # Only positive scores are ranked, and a cosine may be -1.
    blocks = (queries[first : first + step] @ documents.T + 2 for first in range(0, len(queries), step))
    lists = np.vstack([top_of_dense(block, answers.width(fold)).columns for block in blocks])
    return Prediction({"item": answers.named(fold, ids, lists)})


def _unit_vectors(encode: Any, texts: list[str]) -> NDArray[np.float32]:
    vectors = np.asarray(encode(texts), dtype=np.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not np.isfinite(vectors).all():
        raise UsageError(f"`encode` must give a finite vector for each of {len(texts):,} texts; got {vectors.shape}.")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    unit: NDArray[np.float32] = vectors / np.maximum(lengths, np.finfo(np.float32).tiny)
    return unit
