"""What a reader of the scores should know about the log and its split."""

from collections.abc import Iterator

import numpy as np

from harness.contract.data import Check, Split
from harness.tasks.recommend.data import Log
from harness.tasks.recommend.fold import segment_is_fixed, tested_users
from harness.tasks.recommend.options import Options

_NOTABLE_SHARE = 0.05
_MANY_TIES = 0.2


def split_checks(log: Log, split: Split, options: Options) -> Iterator[Check]:
    known = split.train if split.validation is None else np.append(split.train, split.validation)
    asked = tested_users(log, split)
    cold = np.bincount(log.user[known], minlength=len(log.users))[asked] == 0
    if cold.mean() >= _NOTABLE_SHARE:
        yield Check(
            "cold_users",
            f"{cold.sum():,} of the {len(asked):,} test users have no history, so nothing can be personal for them. "
            "--cold-users skip leaves them out.",
        )
    in_catalogue = log.listed | (np.bincount(log.item[known], minlength=len(log.items)) > 0)
    if (new := 1 - in_catalogue[log.item[split.test]].mean()) >= _NOTABLE_SHARE:
        yield Check(
            "cold_items",
            f"{new:.0%} of the held-out interactions are with items that training never saw. They are misses for "
            "every method, unless --item-vectors or --item-attributes lists them.",
        )
    if "time" in log.columns:
        yield from _time_checks(log, split, options)
    if "segment" in log.columns and not segment_is_fixed(log):
        yield Check(
            "segment_varies",
            f"{options.segment_col!r} changes within users, so each user's segment is their last one in training.",
            options.segment_col,
        )
    if log.candidates is not None:
        yield Check(
            "sampled_negatives",
            "Each user's held-out item is ranked among sampled items, as in the source. Such scores are far above "
            "those on the whole catalogue, and may order methods differently.",
        )


def _time_checks(log: Log, split: Split, options: Options) -> Iterator[Check]:
    time, held = log.columns["time"], log.columns["time"][split.test]
    if (later := np.sum(time[split.train] > np.partition(held, len(held) // 2)[len(held) // 2])) > 0:
        yield Check(
            "future_in_training",
            f"{later:,} training interactions come after the median held-out one, which no live system "
            "would know. --split time holds out the future.",
            options.time_col,
        )
    if log.sequential and (tied := np.sum((time[1:] == time[:-1]) & (np.diff(log.user) == 0)) / len(time)) > _MANY_TIES:
        yield Check(
            "tied_times",
            f"{tied:.0%} of the interactions have the time of the user's previous one, so their order is arbitrary. "
            "A finer time column would help the sequential methods.",
            options.time_col,
        )
