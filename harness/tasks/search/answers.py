"""Lists of documents, in the form that is stored."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.contract.data import Ints, Prediction
from harness.contract.task import Context
from harness.tasks.ranked.answers import arranged, require_a_match
from harness.tasks.ranked.ids import Ids, as_text, numbered
from harness.tasks.ranked.lists import joined
from harness.tasks.ranked.top import Lists
from harness.tasks.search.data import Fold


def tie_order(fold: Fold) -> tuple[Ids, Ints]:
    """The documents in the order that settles ties, and the row of each in the corpus."""
    ids = fold.documents["id"].to_numpy()
    rows = np.argsort(Ids(ids).hashes())
    return Ids(ids[rows]), rows


def width(fold: Fold) -> int:
    """How many documents to retrieve: one to spare, where the query's own is dropped."""
    return min(fold.depth + fold.ignore_identical_ids, len(fold.documents))


def named(fold: Fold, ids: Ids, lists: Lists) -> NDArray[Any]:
    if fold.ignore_identical_ids:
        lists = joined(np.where(lists == ids.locate(fold.queries["id"])[:, None], -1, lists), depth=lists.shape[1])
    return ids.named(lists[:, : fold.depth])


def from_table(fold: Fold, table: pd.DataFrame, where: str) -> Prediction:
    """Ids that the corpus lacks keep their place, and count if they were judged relevant."""
    asked, corpus = (Ids(own["id"].to_numpy()) for own in (fold.queries, fold.documents))
    rows = asked.locate(table["key"])
    require_a_match(rows, table["key"], asked.values, "judged queries", where)
    ids, (items,) = numbered(table["item"])
    ids = Ids(as_text(ids.values))
    in_corpus = corpus.locate(ids.values)
    require_a_match(in_corpus, ids.values, corpus.values, "documents", where)
    wanted = (rows >= 0) & (items >= 0)
    rows, items, scores = rows[wanted], items[wanted], table["score"].to_numpy()[wanted]
    lengths = np.bincount(rows, minlength=len(asked))
    lists = arranged(rows, items, scores, len(asked), min(fold.depth + 1, int(lengths.max(initial=1))))
    notes = []
    if without := np.count_nonzero(lengths == 0):
        notes.append(f"{without:,} queries got no list and score 0")
    if strangers := np.count_nonzero(in_corpus[items] < 0):
        notes.append(f"{strangers:,} entries are not in the corpus")
    if len(rows) and (tied := pd.DataFrame({"row": rows, "score": scores}).duplicated().mean()) > 0.5:
        notes.append(f"{tied:.0%} of its scores tie with another, and go in an arbitrary order whatever their ranks")
    return Prediction({"item": named(fold, ids, lists)}, {"summary": "; ".join(notes)})


def replay(fold: Fold, context: Context, numbers: Lists, ids: pd.Series, summary: str) -> Prediction:
    """Lists that were read before the run."""
    return Prediction({"item": ids.to_numpy()[numbers]}, {"summary": summary})
