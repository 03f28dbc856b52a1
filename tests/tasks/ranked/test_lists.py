import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from harness.contract.errors import UsageError
from harness.tasks.ranked import top
from harness.tasks.ranked.answers import answer_table, arranged
from harness.tasks.ranked.ids import numbered
from harness.tasks.ranked.lists import drawn, first_allowed, joined

seeds = st.integers(0, 10**6)


def padded(rows, depth):
    return [[*row[:depth], *[-1] * (depth - len(row))] for row in rows]


@given(seeds, st.integers(1, 25), st.sampled_from([1, 2]))
def test_the_top_of_a_product_is_that_of_a_stable_sort(seed, k, threads):
    generator = np.random.default_rng(seed)
    left, right = (generator.integers(-1, 3, shape) * (generator.random(shape) < 0.3) for shape in [(17, 9), (9, 20)])
    scores = (left @ right).astype(np.float32)
    expected = padded([[c for c in np.argsort(-row, kind="stable") if row[c] > 0] for row in scores], k)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(top, "_SCORES_IN_A_BLOCK", 40)
        found = top.top_of_product(*(sparse.csr_array(m.astype(np.float32)) for m in (left, right)), k, threads)
    assert found.columns.tolist() == expected == top.top_of_dense(scores, k).columns.tolist()
    assert np.array_equal(found.scores, np.take_along_axis(scores, found.columns, 1) * (found.columns >= 0))


@given(seeds, st.integers(1, 20))
def test_joined_lists_keep_each_items_first_place(seed, depth):
    first, second = np.random.default_rng(seed).integers(-1, 9, (2, 5, 8), dtype=np.int32)
    expected = [[item for item in dict.fromkeys([*a, *b]) if item >= 0] for a, b in zip(first, second, strict=True)]
    assert joined(first, second, depth=depth).tolist() == padded(expected, depth)


def test_users_who_have_seen_nearly_everything_still_get_what_is_left():
    barred = np.zeros((3, 200), np.float32)
    barred[1, :198] = barred[2] = 1

    def shortlist(rows, width):
        return np.tile(np.arange(width, dtype=np.int32), (len(rows), 1))

    found = first_allowed(shortlist, np.arange(3), sparse.csr_array(barred), 3, 200)
    assert found.tolist() == [[0, 1, 2], [198, 199, -1], [-1, -1, -1]]


@pytest.mark.parametrize("size", [6, 30])
def test_drawn_lists_are_uniform_at_every_place_and_hold_no_repeats(size):
    lists = drawn(np.random.default_rng(0), 30_000, 5, size)
    assert (np.diff(np.sort(lists), axis=1) > 0).all()
    for place in (0, 4):
        assert np.bincount(lists[:, place]) / len(lists) == pytest.approx(1 / size, abs=0.01)


def test_ids_are_one_whatever_their_type_and_order():
    ids, (first, second) = numbered(pd.Series([7, "7", 7.0, "a", None]), pd.Series([7, 8]))
    assert sorted(ids.values) == ["7", "8", "a"]
    assert ids.named(first).tolist() == ["7", "7", "7", "a", ""]
    assert second[0] == first[0]
    assert numbered(pd.Series(["a", "8", "7"]))[0].values.tolist() == ids.values.tolist()
    large, _ = numbered(pd.Series([2**62 + 1, 2**62]))
    assert large.named(large.locate([str(2**62 + 1), 5])).tolist() == [2**62 + 1, -1]


@pytest.mark.parametrize(
    "answer",
    [
        {"u": ["b", "a"], "v": None},
        [np.array(["b", "a"]), []],
        {"u": {"a": 0.1, "b": 0.2}},
        {"u": [("a", -2), ("b", -1)]},
        pd.Series({"u": ["b", "a"]}),
        pd.DataFrame({"user_id": "u", "item_id": ["a", "b"], "rank": [2, 1]}),
        pd.DataFrame({"qid": "u", "query": "words", "docno": ["a", "b"], "score": [1, 2]}),
    ],
)
def test_the_usual_forms_of_an_answer_agree(answer):
    table = answer_table(answer, ["u", "v"]).sort_values("score", ascending=False)
    assert table[["key", "item"]].to_numpy().tolist() == [["u", "b"], ["u", "a"]]


@pytest.mark.parametrize("answer", [None, [["a"]], {"u": "a"}, {"u": {"a", "b"}}, {"u": {"a": float("nan")}}])
def test_an_answer_that_is_no_ranking_is_refused(answer):
    with pytest.raises(UsageError):
        answer_table(answer, ["u", "v"])


def test_a_repeated_item_counts_once_and_an_unknown_one_keeps_its_place():
    lists = arranged(np.ones(5, np.int64), np.array([4, 4, -1, -1, 2]), -np.arange(5.0), 2, 4)
    assert lists.tolist() == [[-1] * 4, [4, -1, -1, 2]]
