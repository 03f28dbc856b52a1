"""Each rung against its definition, written out with dense matrices and loops."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from harness.adapters.interactions import shop
from harness.contract.data import Source
from harness.contract.task import Context
from harness.tasks.recommend.options import Options
from harness.tasks.recommend.task import TASK

EVENTS = shop(users=80, items=60, events=900).table
VECTORS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4))).rename_axis("item").reset_index()


def fitted(events=EVENTS, **options):
    """The fold, and a function from a rung's name to its lists by user."""
    options = Options(**{"user_col": "user", "item_col": "item", "time_col": "time", **options})
    log = TASK.prepare(Source(events), options)
    fold = TASK.fold(log, TASK.protocol(log, options).splits[0])
    rungs = {rung.name: rung.predict for rung in TASK.ladder(log, options).rungs}

    def lists(name):
        rows = rungs[name](fold, Context(0, 1)).columns["item"].tolist()
        return {
            user: [i for i in row if i != -1] for user, row in zip(fold.users.values[fold.asked], rows, strict=True)
        }

    lists.names = list(rungs)
    return fold, lists


def sequences(fold):
    return pd.Series(fold.items.values[fold.item]).groupby(fold.users.values[fold.user]).agg(list).to_dict()


def kept(matrix, count, axis):
    """Asserts that no tie straddles the cut, where two right answers could differ."""
    ordered = -np.sort(-matrix, axis=axis)
    last, after = ordered.take([count - 1], axis), ordered.take([count], axis)
    assert ((last > after * (1 + 1e-6)) | (last == 0)).all()
    return np.where(matrix >= last, matrix, 0)


def assert_best_first(fold, lists, scores):
    for number, own in zip(fold.asked, lists.values(), strict=True):
        allowed = fold.train[[number]].toarray()[0] == 0 if fold.exclude_seen else np.ones(len(fold.items), bool)
        chosen = fold.items.locate(own)
        assert allowed[chosen].all()
        assert len(set(own)) == len(own)
        assert scores[number, chosen] == pytest.approx(np.sort(scores[number, allowed])[::-1][:20], rel=1e-4)


@pytest.mark.parametrize("seen", ["exclude", "allow"])
def test_item_knn(seen):
    fold, lists = fitted(seen=seen, item_knn={"neighbours": 8, "shrink": 3, "tf_idf": True})
    binary = fold.train.toarray().astype(float)
    weighted = binary * np.log(binary.shape[1] / (1 + binary.sum(axis=1, keepdims=True)))
    norms = np.linalg.norm(weighted, axis=0)
    cosines = weighted.T @ weighted / (np.outer(norms, norms) + 3 + 1e-6)
    np.fill_diagonal(cosines, 0)
    assert_best_first(fold, lists("item_knn"), weighted @ kept(cosines, 8, axis=0))


def test_rp3beta():
    fold, lists = fitted(
        shop(users=300, items=60, events=3000).table,
        seen="exclude",
        rp3beta={"neighbours": 8, "alpha": 0.7, "beta": 0.3},
    )
    binary = fold.train.toarray().astype(float)

    def stochastic(matrix):
        return matrix / np.maximum(matrix.sum(axis=1, keepdims=True), 1e-12)

    walks = stochastic(binary.T) ** 0.7 @ stochastic(binary) ** 0.7 / binary.sum(axis=0) ** 0.3
    np.fill_diagonal(walks, 0)
    assert_best_first(fold, lists("rp3beta"), binary @ kept(stochastic(kept(walks, 8, axis=1)), 8, axis=0))


def test_popularity_counts_users_overall_and_within_segments():
    fold, lists = fitted(seen="exclude", segment_col="region")
    binary = fold.train.toarray()
    assert_best_first(fold, lists("popular"), np.tile(binary.sum(axis=0), (len(binary), 1)))
    region = EVENTS.groupby("user")["region"].first()[fold.users.values].to_numpy()
    assert_best_first(fold, lists("segment_popular"), (region[:, None] == region) @ binary)


def test_transitions_rank_by_count_and_then_by_popularity():
    fold, lists = fitted(seen="exclude", split="last_item")
    history = sequences(fold)
    counts = Counter(pair for own in history.values() for pair in pairwise(own))
    after = [[counts[history[user][-1], item] for item in fold.items.values] for user in fold.users.values]
    assert_best_first(fold, lists("transitions"), 100 * np.array(after) + fold.popularity)


def test_recent_starts_with_the_users_own_latest_items_where_they_are_allowed():
    fold, lists = fitted(seen="allow")
    history = sequences(fold)
    for user, own in lists("recent").items():
        latest = list(dict.fromkeys(reversed(history.get(user, []))))[:20]
        assert own[: len(latest)] == latest


def test_recent_follows_the_latest_fashion_where_they_are_not():
    events = pd.DataFrame({"user": range(100), "item": [1] * 70 + [2] * 30, "time": range(100)})
    _, lists = fitted(events)
    assert (lists("popular")[99], lists("recent")[99]) == ([1, 2], [2, 1])


@pytest.mark.parametrize("seen", ["exclude", "allow"])
def test_the_transition_graph_takes_its_quotas_from_each_ring(seen):
    events = shop(users=150, items=60, events=900).table
    fold, lists = fitted(events, seen=seen, split="last_item", item_vectors=VECTORS)
    history = sequences(fold)
    counts = Counter(pair for own in history.values() for pair in pairwise(own))
    unit = VECTORS.to_numpy()[:, 1:] / np.linalg.norm(VECTORS.to_numpy()[:, 1:], axis=1, keepdims=True)

    def rings(source, user, taken=()):
        near = {b: np.log1p(count) for (a, b), count in counts.items() if a == source}
        two_away = {b for a, b in counts if a in near} - {source, *near}
        far = set(range(60)) - {source, *near, *two_away, *history[user]}
        score = unit @ unit[source] + [0.5 * near.get(item, 0) / max(near.values(), default=1) for item in range(60)]
        barred = {*taken, *(history[user] if seen == "exclude" else ())}
        return [sorted(set(ring) - barred, key=lambda item: -score[item]) for ring in (near, two_away, far)]

    one, two, full = lists("tgh1"), lists("tgh2"), 0
    for user in one:
        near, two_away, far = rings(history[user][-1], user)
        assert one[user] == (near[:7] + two_away[:2] + far[:1] + near[7:] + two_away[2:] + far[1:])[:20]
        first = near[:5] + two_away[:1]
        if len(first) == 6 and len(history[user]) > 1:
            near, two_away, _ = rings(history[user][-2], user, first)
            if len(second := near[:3] + two_away[:1]) == 4:
                assert two[user][:10] == first + second
                full += 1
    assert full > 30


def test_attributes_give_rungs_that_are_labelled_variants():
    attributes = pd.DataFrame({"item": range(60), "tags": [f"aisle{item % 20}|size{item % 2}" for item in range(60)]})
    fold, lists = fitted(item_attributes=attributes)
    assert lists.names[-2:] == ["tgh1_variant", "tgh2_variant"]
    vectors = fold.vectors[fold.items.locate([0, 20, 2, 1])].toarray()
    assert vectors @ vectors[0] == pytest.approx([1, 1, 0.5, 0])
    assert all(len(set(own)) == 20 for own in lists("tgh2_variant").values())


@pytest.mark.parametrize("seen", ["exclude", "auto"])
def test_changing_the_held_out_items_changes_no_list(seen):
    start = EVENTS["time"].quantile(0.8)
    options = {"seen": seen, "segment_col": "region", "item_vectors": VECTORS, "test_from": start}
    held = EVENTS["time"] >= start
    _, lists = fitted(EVENTS.assign(item=EVENTS["item"].mask(held, 100 + EVENTS["item"])), **options)
    _, others = fitted(EVENTS.assign(item=EVENTS["item"].mask(held, 500)), **options)
    assert len(lists.names) == 9
    for name in lists.names:
        assert lists(name) == others(name), name


def test_a_segment_that_describes_the_item_is_not_read_from_held_out_rows():
    events = pd.DataFrame({"user": [1, 1, 2, 3], "item": [*"abab"], "kind": [*"xyxy"], "time": [1, 2, 3, 4]})
    fold, lists = fitted(events, segment_col="kind", test_from=4)
    assert fold.segments[fold.asked].tolist() == [-1]
    assert lists("segment_popular") == lists("popular")


def test_the_order_of_the_rows_changes_no_list():
    monthly = EVENTS.assign(time=EVENTS["time"].dt.month)
    _, lists = fitted(monthly, split="last_item")
    _, shuffled = fitted(monthly.sample(frac=1, random_state=0), split="last_item")
    for name in lists.names:
        assert lists(name) == shuffled(name), name
