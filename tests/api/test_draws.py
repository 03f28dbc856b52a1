from pathlib import Path

import numpy as np

import harness
from harness.api import draws


def test_draws_are_reused_only_for_the_same_predictions_and_truth(monkeypatch):
    bootstrap, resampled = draws.bootstrap, []

    def counted(truths, cells, threads):
        resampled.append(len(cells))
        return bootstrap(truths, cells, threads)

    def stored(**options):
        run = harness.compare("wdbc", splits=1, **{"baselines": ["majority", "linear"], **options})
        return np.stack(run.results.draws["draws"])

    monkeypatch.setattr(draws, "bootstrap", counted)
    first = stored()
    np.testing.assert_array_equal(stored(), first)
    assert resampled == [2]
    next(Path("cache/draws").rglob("*.parquet")).write_bytes(b"cut")
    np.testing.assert_array_equal(stored(), first)
    stored(seed=1)
    np.testing.assert_array_equal(stored(cache=False), first)
    assert resampled == [2, 1, 2, 2]
