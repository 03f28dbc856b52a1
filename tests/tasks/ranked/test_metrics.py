import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from harness.contract.data import Truth
from harness.tasks.ranked.metrics import WHOLE, Hits, coverage_metric, mean_metric, relevance

DOCUMENTS = [f"d{number}" for number in range(12)]


def scored(grades, lists, catalogue=12):
    rows, items, gains = zip(*[(row, *pair) for row, own in enumerate(grades) for pair in own.items()], strict=True)
    extras = relevance(np.array(rows), np.array(items, dtype=object), np.array(gains), catalogue)
    truth = Truth({}, np.arange(len(grades)), extras)
    return truth, Hits(truth, {"item": np.array([[*own, *[""] * (12 - len(own))] for own in lists], dtype=object)})


def value(metric, grades, lists, weights=None):
    return metric.compute(*scored(grades, lists), np.array([weights or [1.0] * len(grades)]))[0]


queries = st.tuples(
    st.dictionaries(st.sampled_from(DOCUMENTS), st.integers(1, 3), min_size=1),
    st.lists(st.sampled_from(DOCUMENTS), unique=True, min_size=1),
)


@given(st.lists(queries, min_size=1, max_size=6), st.integers(1, 15))
def test_every_value_is_trec_evals(cases, k):
    grades, lists = zip(*cases, strict=True)
    _, hits = scored(grades, lists)
    qrels = {str(row): own for row, own in enumerate(grades)}

    def theirs(measure, depth=None):
        run = {str(row): {doc: -place for place, doc in enumerate(own[:depth])} for row, own in enumerate(lists)}
        found = pytrec_eval.RelevanceEvaluator(qrels, {measure}).evaluate(run)
        return pytest.approx([found[row][measure.replace(".", "_")] for row in qrels])

    cut = {"ndcg": "ndcg_cut", "recall": "recall", "precision": "P", "hit_rate": "success", "map": "map_cut"}
    for name, measure in cut.items():
        assert hits.values(name, k) == theirs(f"{measure}.{k}")
    assert hits.values("mrr", k) == theirs("recip_rank", depth=k)
    for name, measure in {"ndcg": "ndcg", "map": "map", "mrr": "recip_rank"}.items():
        assert hits.values(name, WHOLE) == theirs(measure)


def test_a_perfect_list_and_no_list_average_one_half():
    assert value(mean_metric("ndcg", 10), [{"d1": 1}, {"d2": 1}], [["d1"], []]) == 0.5


def test_three_relevant_items_in_perfect_order_score_exactly_one_at_two():
    assert value(mean_metric("ndcg", 2), [{"d1": 1, "d2": 1, "d3": 1}], [["d1", "d2", "d3"]]) == 1.0


def test_lists_that_are_all_empty_score_zero():
    assert value(mean_metric("map"), [{"d1": 1}, {"d2": 1}], [[], []]) == 0.0


def test_a_weight_counts_as_copies_of_its_row():
    grades, lists = [{"d1": 1}, {"d2": 2, "d3": 1}, {"d4": 1}], [["d0", "d1"], ["d3", "d2"], ["d4"]]
    copies = value(mean_metric("ndcg", 5), [grades[0], grades[0], grades[1]], [lists[0], lists[0], lists[1]])
    assert value(mean_metric("ndcg", 5), grades, lists, [2.0, 1.0, 0.0]) == pytest.approx(copies)


def test_a_mean_over_mostly_missed_rows_follows_each_new_set_of_weights():
    truth, hits = scored([{"d1": 1}] * 10, [["d1"]] + [[]] * 9)
    for first in (1.0, 3.0):
        weights = np.array([[first] + [1.0] * 9, [0.0] + [1.0] * 9])
        assert mean_metric("recall", 1).compute(truth, hits, weights).tolist() == [first / (first + 9), 0]


def test_coverage_counts_distinct_items_in_the_first_k_and_no_padding():
    assert value(coverage_metric(2), [{"d1": 1}] * 3, [["d1", "d2", "d3"], ["d2", "d4"], []]) == 3 / 12
