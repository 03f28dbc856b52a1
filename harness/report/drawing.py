"""Drawing many figures at once. matplotlib loads only if there is one to draw."""

from collections.abc import Sequence

import joblib

from harness.contract.chart import Chart
from harness.engine import processes
from harness.engine.errands import spread

# A helper's imports take as long as this many figures.
_FIGURES_FOR_A_FORK, _FIGURES_FOR_A_FRESH_START = 2, 6


def drawn(charts: Sequence[Chart], jobs: int) -> list[dict[str, bytes]]:
    """Each chart's files by their kind, on at most `jobs` cores."""
    each = _FIGURES_FOR_A_FORK if processes.forks() else _FIGURES_FOR_A_FRESH_START
    helpers = max(min(jobs, joblib.cpu_count(), len(charts) // each) - 1, 0)
    return spread(_render, charts, helpers, "harness.report.figures")


def _render(chart: Chart) -> dict[str, bytes]:
    from harness.report.figures import render

    return render(chart)
