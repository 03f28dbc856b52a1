"""Users' ranked lists, in whichever usual form they come."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from harness.adapters.rankings import ranking_table
from harness.contract.data import Floats, Ints
from harness.contract.errors import UsageError
from harness.tasks.ranked.top import Lists


def answer_table(answer: Any, asked: Sequence[Any]) -> pd.DataFrame:
    """Columns `key`, `item` and `score`.

    From a table, a mapping by user or query, or a sequence in the order `asked`. One list is a sequence of ids,
    best first, a sequence of (id, score), or a mapping from id to score.
    """
    if isinstance(answer, pd.DataFrame):
        return ranking_table(answer, "The method's table")
    if not isinstance(answer, Mapping | pd.Series):
        if not isinstance(answer, list | tuple | np.ndarray) or len(answer) != len(asked):
            raise UsageError(
                f"The method returned a {type(answer).__name__} that is not {len(asked):,} lists. Return a dict of "
                "ranked lists, one list for each id asked for, or a table."
            )
        answer = dict(zip(asked, answer, strict=True))
    keys, items, scores = [], [], []
    for key, ranked in answer.items():
        own_items, own_scores = _scored(ranked, key)
        keys += [key] * len(own_items)
        items += own_items
        scores += own_scores
    table = pd.DataFrame(
        {"key": pd.Series(keys, dtype=object), "item": pd.Series(items, dtype=object), "score": scores}
    )
    return ranking_table(table, "The method's answer")


def _scored(ranked: Any, key: object) -> tuple[list[Any], list[Any]]:
    if isinstance(ranked, Mapping):
        return list(ranked), list(ranked.values())
    if isinstance(ranked, pd.Series) and pd.api.types.is_numeric_dtype(ranked):
        raise UsageError(f"The method gave {key!r} a Series of numbers. Give .to_dict() for scores, .tolist() for ids.")
    if isinstance(ranked, str | set) or not (ranked is None or np.iterable(ranked)):
        raise UsageError(f"The method gave {key!r} a {type(ranked).__name__}. Give a list of ids, best first.")
    items = [] if ranked is None else ranked.tolist() if isinstance(ranked, np.ndarray) else list(ranked)
    if items and isinstance(items[0], tuple | list):
        return [item for item, _ in items], [score for _, score in items]
    return items, list(range(0, -len(items), -1))


def arranged(rows: Ints, items: Ints, scores: Floats, count: int, depth: int) -> Lists:
    """`count` lists by falling score, and then by item number. An item counts once, and -1 keeps its place."""
    order = np.lexsort((items, -scores, rows))
    rows, items = rows[order], items[order]
    repeated = pd.Series(rows << 32 | items).duplicated().to_numpy() & (items >= 0)
    rows, items = rows[~repeated], items[~repeated]
    places = np.arange(len(rows)) - np.searchsorted(rows, np.arange(count))[rows]
    shown = places < depth
    lists = np.full((count, depth), -1, np.int32)
    lists[rows[shown], places[shown]] = items[shown]
    return lists


def require_a_match(numbers: Ints, values: Any, expected: Any, what: str, where: str) -> None:
    """Ids of another kind would score zero without a word."""
    if len(numbers) and numbers.max() < 0:
        raise UsageError(
            f"{where} names none of the {what}: it has ids such as {str(next(iter(values)))!r}, and the data "
            f"has ids such as {str(expected[0])!r}. Use the data's own ids."
        )
