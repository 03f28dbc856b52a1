"""What a method may see of one split, and the ways in which baselines turn scores into lists."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from harness.contract.data import Ints, Prediction, Split
from harness.tasks.ranked.ids import Ids
from harness.tasks.ranked.lists import entries, first_allowed, joined
from harness.tasks.ranked.top import Lists, Sparse, compressed, counted, top_of, top_of_product
from harness.tasks.recommend.data import Log
from harness.tasks.recommend.partition import partitioned


class Fold:
    """The history before the held-out rows, and the users who need a list.

    Items are numbered afresh, over those that are known before the test. An item that only the held-out rows
    mention is in no catalogue, since its mere presence would give it away.
    """

    def __init__(self, log: Log, split: Split) -> None:
        rows = split.train if split.validation is None else np.sort(np.append(split.train, split.validation))
        known = log.listed.copy()
        known[log.item[rows]] = True
        self.catalogue = np.flatnonzero(known)
        """Each item's number in the log."""
        self.users, self.items = log.users, Ids(log.items.values[known])
        self.user, self.item = log.user[rows], (np.cumsum(known, dtype=np.int32) - 1)[log.item[rows]]
        self.columns = {name: values[rows] for name, values in log.columns.items() if name != "held_out"}
        self.fitted = np.ones(len(rows), bool)
        """False on the validation rows, which are history alone."""
        if split.validation is not None:
            self.fitted[np.searchsorted(rows, split.validation)] = False
        self.asked = tested_users(log, split)
        self.depth, self.exclude_seen = log.depth, log.exclude_seen
        self.partition_at = log.partition_at
        self.vectors = None if log.vectors is None else log.vectors[self.catalogue]
        self.candidates = None if log.candidates is None else log.candidates[self.asked][:, self.catalogue]
        self.segments = _segments(log, rows) if "segment" in log.columns else None
        """Of every user, as numbers of `segment_ids`."""
        self.segment_ids = log.segments

    @cached_property
    def train(self) -> Sparse:
        """All users by items: 1 where there is a training interaction."""
        return self._matrix(self.fitted)

    @cached_property
    def history(self) -> Sparse:
        """The same for the users who are asked, with their validation items."""
        return (self.train if self.fitted.all() else self._matrix(slice(None)))[self.asked]

    @cached_property
    def barred(self) -> Sparse:
        """What those users must not be shown."""
        return self.history if self.exclude_seen else sparse.csr_array(self.history.shape, dtype=np.float32)

    @cached_property
    def popularity(self) -> Ints:
        """The number of users of each item."""
        return np.bincount(self.train.indices, minlength=len(self.items))

    @cached_property
    def by_popularity(self) -> Lists:
        """The order that settles ties between scores."""
        return np.argsort(-self.popularity, kind="stable").astype(np.int32)

    @cached_property
    def popular(self) -> Lists:
        return self.from_scores(self.popularity + 1.0)

    def last_items(self, back: int = 0) -> Ints:
        """Of each user who is asked: the last item, or one further `back`; -1 where there is none."""
        position = np.searchsorted(self.user, self.asked, "right") - 1 - back
        exists = position >= np.searchsorted(self.user, self.asked)
        return np.where(exists, self.item[np.maximum(position, 0)], -1).astype(np.int64)

    def from_scores(self, scores: NDArray[Any]) -> Lists:
        """Lists from one score an item, the same for everyone."""
        return self.from_table(sparse.csr_array(scores[None, :]), np.zeros(len(self.asked), np.int64))

    def from_table(self, table: Sparse, row: Ints) -> Lists:
        """Lists from the scores in each user's `row` of a table. -1 is no row."""
        if self.candidates is not None:
            rows = np.repeat(row, np.diff(self.candidates.indptr))
            return self.from_candidates((rows >= 0) * entries(table, np.maximum(rows, 0), self.candidates.indices))
        ordered = table[:, self.by_popularity]

        def shortlist(users: Ints, width: int) -> Lists:
            distinct, place = np.unique(row[users], return_inverse=True)
            best = top_of(ordered[np.maximum(distinct, 0)], width).columns
            best[distinct < 0] = -1
            return self._unordered(best)[place]

        return first_allowed(shortlist, np.arange(len(row)), self.barred, self.depth, len(self.items))

    def from_candidates(self, scores: NDArray[Any]) -> Lists:
        """Lists from a score for each entry of `candidates`."""
        sampled: Sparse = self.candidates
        lengths = np.diff(sampled.indptr)
        allowed = entries(self.barred, np.repeat(np.arange(len(lengths)), lengths), sampled.indices) == 0
        if self.partition_at:
            every = compressed(np.where(allowed, scores, -np.inf), sampled.indices, lengths, len(self.items))
            return partitioned(every, self.partition_at, self.depth)
        table = compressed(scores * allowed, sampled.indices, lengths, len(self.items))
        return self._unordered(top_of(table[:, self.by_popularity], self.depth).columns)

    def from_weights(self, weights: Sparse, threads: int) -> Lists:
        """Lists from `history @ weights`, where `weights` is items by items."""
        if (sampled := self.candidates) is not None:
            lengths = np.diff(sampled.indptr)
            top = top_of_product(
                self.history, weights, lengths.max(), threads, lambda block, users: block.multiply(sampled[users])
            )
            users = np.repeat(np.arange(len(lengths)), lengths)
            return self.from_candidates(entries(top.matrix(len(self.items)), users, sampled.indices))
        if self.exclude_seen:
            # A seen item then scores minus infinity, at no cost of its own.
            weights = weights + sparse.diags_array(np.full(len(self.items), -np.inf, np.float32), format="csr")
        top = top_of_product(self.history, weights[:, self.by_popularity], self.depth, threads)
        return self._unordered(top.columns)

    def filled(self, lists: Lists) -> Lists:
        """Short lists, topped up with popular items."""
        if (short := lists[:, -1] < 0).any():
            lists[short] = joined(lists[short], self.popular[short], depth=self.depth)
        return lists

    def prediction(self, lists: Lists, **details: object) -> Prediction:
        return Prediction({"item": self.items.named(lists)}, details)

    def _matrix(self, rows: Any) -> Sparse:
        matrix = counted(self.user[rows], self.item[rows], (len(self.users), len(self.items)))
        matrix.data[:] = 1
        return matrix

    def _unordered(self, places: Lists) -> Lists:
        items: Lists = np.append(self.by_popularity, np.int32(-1))[places]
        return items


def tested_users(log: Log, split: Split) -> Ints:
    return np.flatnonzero(np.bincount(log.user[split.test]))


def segment_is_fixed(log: Log) -> bool:
    """No user is in two segments, so the column describes users and not what they did."""
    labelled = log.columns["segment"] >= 0
    return not np.any((np.diff(log.user[labelled]) == 0) & (np.diff(log.columns["segment"][labelled]) != 0))


def _segments(log: Log, history: Ints) -> Ints:
    """Each user's latest. One that varies may describe the item, so then the held-out rows are not read."""
    rows = np.arange(len(log.user)) if segment_is_fixed(log) else history
    rows = rows[log.columns["segment"][rows] >= 0]
    last = rows[np.diff(log.user[rows], append=-1) != 0]
    segments = np.full(len(log.users), -1)
    segments[log.user[last]] = log.columns["segment"][last]
    return segments
