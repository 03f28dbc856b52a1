"""Which interactions are held out. Indices count the log's rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from harness.contract.data import Flags, Ints, Protocol, Scheme, Split
from harness.contract.errors import UsageError
from harness.tasks.ranked.lists import entries
from harness.tasks.ranked.top import counted
from harness.tasks.recommend.data import Log
from harness.tasks.recommend.options import Options
from harness.tasks.tabular.times import read_moment, spell

Parts = tuple[Flags, Flags, Flags | None, str]
"""Training rows, held-out rows, rows that are history alone, and the split in words."""


_REPEAT_SHARE = 0.05


def with_seen_settled(log: Log, options: Options) -> Log:
    """`--seen auto` looks only at rows that no split holds out, so held-out items change no list."""
    if options.seen != "auto" or options.how == "random":
        return log
    always_trained = np.logical_and.reduce([train for train, *_ in _SPLITTERS[options.how](log, options)])
    pairs = np.sort(log.pairs(always_trained))
    repeats = log.repeats or int(np.count_nonzero(np.diff(pairs) == 0)) / max(len(pairs), 1)
    return replace(log, exclude_seen=repeats < _REPEAT_SHARE, repeats=repeats)


def protocol(log: Log, options: Options) -> Protocol:
    splits, sentences = [], []
    for train, held, validation, sentence in _SPLITTERS[options.how](log, options):
        known = train if validation is None else train | validation
        if not train.any() or not held.any():
            raise UsageError(
                f"The split leaves {train.sum():,} interactions to train on and {held.sum():,} to test on. "
                + _ADVICE[options.how]
            )
        test = _scored(log, known, np.flatnonzero(held), options)
        splits.append(Split(np.flatnonzero(train), test, None if validation is None else np.flatnonzero(validation)))
        sentences.append(sentence)
    scheme: Scheme = "holdout" if len(splits) == 1 else "repeated" if options.how == "random" else "rolling"
    first = splits[0]
    sizes = f"{len(first.train):,} interactions to train on and {len(first.test):,} to score"
    several = f", in the first of {len(splits)} splits" if len(splits) > 1 else ""
    return Protocol(splits, scheme, f"{sentences[0]}: {sizes}{several}. {_treatment(log, options)}")


def _by_time(log: Log, options: Options) -> Iterator[Parts]:
    """Several splits cut the test period into windows, each trained on all that came before it."""
    time = log.columns["time"]
    ordered = np.sort(time)
    if options.test_from is None:
        first = int(len(time) * (1 - options.test_frac))
        # The earliest moment cannot be held out, however many rows share it.
        first = max(first, int(np.searchsorted(ordered, ordered[0], "right")))
    else:
        first = int(np.searchsorted(ordered, read_moment("--test-from", options.test_from, time, log.zone)))
    if not 0 < first < len(time):
        span = f"from {spell(ordered[0])} to {spell(ordered[-1])}"
        raise UsageError(f"The log runs {span}, so this split leaves one side empty. {_ADVICE['time']}")
    starts = ordered[np.linspace(first, len(time), options.splits or 1, endpoint=False).astype(int)]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        held = (time >= start) if end is None else (time >= start) & (time < end)
        yield time < start, held, None, f"Split by time at {spell(start)}"


def _by_last_item(log: Log, options: Options) -> Iterator[Parts]:
    """Several splits step back through each history."""
    counts = np.bincount(log.user)
    from_end = np.cumsum(counts)[log.user] - 1 - np.arange(len(log.user))
    spare = int(options.validation_item)
    for back in range(options.splits or 1):
        tested = counts[log.user] > back + spare + 1
        # Users who are too short to test still inform the others.
        train = (from_end > back + spare) | ~tested
        validation = tested & (from_end == back + 1) if spare else None
        order = "" if "time" in log.columns else ", in the order of the rows,"
        before = ", and the one before it is history that nothing is fitted on" if spare else ""
        yield train, tested & (from_end == back), validation, f"Each user's last item{order} is held out{before}"


def _at_random(log: Log, options: Options) -> Iterator[Parts]:
    counts = np.bincount(log.user)
    wanted = np.minimum(np.maximum(np.rint(counts * options.test_frac), 1), counts - 1)
    chosen = np.arange(len(log.user)) - (np.cumsum(counts) - counts)[log.user] < wanted[log.user]
    for split in range(options.splits or 1):
        draws = np.random.default_rng([options.seed, split]).integers(2**32, size=len(log.user))
        held = np.zeros(len(log.user), bool)
        held[np.argsort(log.user.astype(np.int64) << 32 | draws, kind="stable")] = chosen
        yield ~held, held, None, f"A random {options.test_frac:.0%} of each user's items is held out"


def _as_given(log: Log, options: Options) -> Iterator[Parts]:
    yield ~log.columns["held_out"], log.columns["held_out"], None, "The data's own split"


def _scored(log: Log, known: Flags, held: Ints, options: Options) -> Ints:
    """The held-out rows that a list could get right."""
    history: Any = counted(log.user[known], log.item[known], (len(log.users), len(log.items)))
    if log.exclude_seen:
        held = held[entries(history, log.user[held], log.item[held]) == 0]
        if not len(held):
            raise UsageError("Every held-out interaction repeats an item of its user. Pass --seen allow.")
    if options.cold_users == "skip":
        held = held[np.diff(history.indptr)[log.user[held]] > 0]
        if not len(held):
            raise UsageError("No test user has a history. Pass --cold-users score, or --split last_item.")
    return held


def _treatment(log: Log, options: Options) -> str:
    ranked = "The whole catalogue is ranked" if log.candidates is None else "Only sampled candidates are ranked"
    seen = "are neither recommended nor scored" if log.exclude_seen else "may be recommended again"
    why = f" ({log.repeats:.0%} of the training rows are repeats)" if log.repeats else ""
    cold = "scored too" if options.cold_users == "score" else "left out"
    return f"{ranked}. Items that a user has seen {seen}{why}. Users without history are {cold}."


_SPLITTERS = {"time": _by_time, "last_item": _by_last_item, "random": _at_random, "given": _as_given}
_ADVICE = {
    "time": "Change --test-from, --test-frac or --splits, or pass --split random.",
    "last_item": "It needs users with more items than there are splits. Check --user-col, or split by time.",
    "random": "It needs users with two items or more. Check --user-col, or split by time.",
    "given": "The column of --held-out-col needs both kinds of row.",
}
