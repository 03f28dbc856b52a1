from types import SimpleNamespace

from harness.engine.backlog import Backlog
from harness.engine.plan import Cell

SIZES = [10, 1000]
COSTS = [1, 1, 10]


def backlog(splits):
    cells = [
        Cell(dataset, split, method, None, cost * size, cost >= 10)
        for dataset, size in enumerate(SIZES)
        for split in range(splits)
        for method, cost in enumerate(COSTS)
    ]
    return Backlog(cells, [SimpleNamespace(size=size) for size in SIZES], slots=2)


def drained(waiting, seconds):
    """Each batch's dataset and length."""
    batches = []
    while batch := waiting.take():
        batches.append((batch[0].dataset, len(batch)))
        assert len({cell.dataset for cell in batch}) == 1
        for cell in batch:
            waiting.note(cell, seconds)
    return batches


def test_slow_cells_go_cheap_first_then_longest_first_one_at_a_time():
    assert drained(backlog(2), seconds=5) == [(1, 2), (1, 2), (0, 2), (0, 2), (1, 1), (1, 1), (0, 1), (0, 1)]


def test_methods_that_prove_quick_go_many_splits_at_a_time():
    assert drained(backlog(5), seconds=0.01) == [(1, 2), (1, 8), (0, 2), (0, 8), (1, 1), (1, 4), (0, 1), (0, 4)]


def test_a_cell_that_dwarfs_the_rest_keeps_one_worker_busy():
    def busy(*costs):
        cells = [Cell(0, 0, method, None, cost, False) for method, cost in enumerate(costs)]
        return Backlog(cells, [SimpleNamespace(size=1)], slots=8).busy_slots()

    assert [busy(0.01, 1), busy(0.3, 1), busy(1, 1, 1), busy(0, 0)] == [1, 2, 3, 2]
