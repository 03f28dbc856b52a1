"""Users' recommenders: functions, objects on a table, models in implicit's style, and lists made elsewhere."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from harness.adapters.rankings import read_ranking
from harness.contract.data import Floats, Ints, Prediction
from harness.contract.errors import Skip, UsageError
from harness.contract.estimators import (
    built,
    parameters,
)
from harness.contract.task import Context
from harness.tasks.ranked.answers import answer_table, arranged, require_a_match
from harness.tasks.ranked.ids import Ids
from harness.tasks.ranked.lists import entries
from harness.tasks.ranked.top import Lists
from harness.tasks.recommend.data import Log
from harness.tasks.recommend.fold import Fold
from harness.tasks.recommend.options import Options


def predict(method: Any, fold: Fold) -> Prediction:
    model = built(method)
    if hasattr(model, "fit") and hasattr(model, "recommend"):
        if "user_items" in parameters(model.recommend):
            return _from_matrix_model(model, fold)
        keywords = _keywords(model.recommend, fold)
        model.fit(_history(fold))
        ask = partial(model.recommend, **keywords)
    elif any("user" in name for name in parameters(model)[1:2]):
        ask = partial(model, _history(fold), **_keywords(model, fold))
    else:
        raise Skip("not a recommender: give a function (history, users, k), or an object with fit and recommend")
    users = fold.users.values[fold.asked]
    return from_table(fold, None, answer_table(ask(users.copy(), fold.depth), users.tolist()))


def made_elsewhere(source: Any, name: str, log: Log, options: Options) -> Callable[[Fold, Context], Prediction]:
    table = read_ranking(source, {"key": options.user_col, "item": options.item_col})
    for ids, column, what in ((log.users, "key", "users"), (log.items, "item", "items")):
        require_a_match(ids.locate(table[column]), table[column], ids.values, what, f"--predictions {name}")
    return partial(from_table, table=table)


def from_table(fold: Fold, context: Context | None, table: pd.DataFrame) -> Prediction:
    asked = Ids(fold.users.values[fold.asked])
    rows, items = asked.locate(table["key"]), fold.items.locate(table["item"])
    require_a_match(rows, table["key"], asked.values, "test users", "The method")
    require_a_match(items, table["item"], fold.items.values, "catalogue's items", "The method")
    wanted = rows >= 0
    lists, notes = _lists(fold, rows[wanted], items[wanted], table["score"].to_numpy()[wanted])
    if without := len(asked) - len(np.unique(rows[wanted])):
        notes.append(f"{without:,} users got no list and score 0")
    if strangers := np.count_nonzero(items[wanted] < 0):
        notes.append(f"{strangers:,} entries are not in the catalogue and count as misses")
    return fold.prediction(lists, summary="; ".join(notes))


def _lists(fold: Fold, rows: Ints, items: Ints, scores: Floats) -> tuple[Lists, list[str]]:
    known = np.flatnonzero(items >= 0)
    removed = entries(fold.barred, rows[known], items[known]) > 0
    notes = [f"{removed.sum():,} seen items were removed from its lists"] if removed.any() else []
    if fold.candidates is not None:
        removed |= entries(fold.candidates, rows[known], items[known]) == 0
    kept = np.delete(np.arange(len(rows)), known[removed])
    return arranged(rows[kept], items[kept], scores[kept], len(fold.asked), fold.depth), notes


def _history(fold: Fold) -> pd.DataFrame:
    columns = {"user": fold.users.values[fold.user], "item": fold.items.values[fold.item]}
    columns |= {name: fold.columns[name] for name in ("time", "rating") if name in fold.columns}
    if not fold.fitted.all():
        columns["validation"] = ~fold.fitted
    return pd.DataFrame(columns)


def _keywords(function: Any, fold: Fold) -> dict[str, Any]:
    """`segments` and `candidates`, for a function that takes them."""
    keywords = {}
    if fold.segments is not None and "segments" in parameters(function):
        keywords["segments"] = pd.Series(fold.segment_ids.named(fold.segments), fold.users.values.copy())
    if fold.candidates is None:
        return keywords
    if "candidates" not in parameters(function):
        raise Skip("this protocol ranks sampled items: take them as the keyword `candidates`")
    items = np.split(fold.items.values[fold.candidates.indices], fold.candidates.indptr[1:-1])
    return keywords | {"candidates": dict(zip(fold.users.values[fold.asked].tolist(), items, strict=True))}


def _from_matrix_model(model: Any, fold: Fold) -> Prediction:
    """Such a model knows nothing of a user without history, who gets the popular list as under every baseline."""
    quiet = {"show_progress": False} if "show_progress" in parameters(model.fit) else {}
    model.fit(sparse.csr_matrix(fold.train, dtype=np.float64, copy=True), **quiet)
    is_warm = np.diff(fold.history.indptr) > 0
    warm, history = np.flatnonzero(is_warm), sparse.csr_matrix(fold.history, dtype=np.float64, copy=True)
    recommend = partial(model.recommend, filter_already_liked_items=fold.exclude_seen)
    if fold.candidates is None:
        width = min(fold.depth, len(fold.items))
        answers = [(warm, *recommend(fold.asked[warm], history[warm], N=width))] if len(warm) else []
    else:
        offered = np.split(fold.candidates.indices.copy(), fold.candidates.indptr[1:-1])
        answers = [
            ([row], *recommend(int(fold.asked[row]), history[row], N=len(offered[row]), items=offered[row]))
            for row in warm
        ]
    parts = [(np.repeat(rows, np.shape(items)[-1]), np.ravel(items), np.ravel(own)) for rows, items, own in answers]
    rows, items, scores = map(np.concatenate, zip(*parts or [(warm,) * 3], strict=True))
    if len(rows) != len(items) or (items >= len(fold.items)).any() or np.isnan(scores[items >= 0]).any():
        raise UsageError("`recommend` must return column numbers and their scores, with one row for each user.")
    real = items >= 0
    lists, notes = _lists(fold, rows[real], items[real].astype(np.int64), scores[real].astype(np.float64))
    if not is_warm.all():
        lists[~is_warm] = fold.popular[~is_warm]
        notes.append(f"{np.count_nonzero(~is_warm):,} users without history got the popular list")
    return fold.prediction(lists, summary="; ".join(notes))
