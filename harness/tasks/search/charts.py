"""What a mean over queries hides."""

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.task import Outcome
from harness.tasks.ranked.charts import first_split_hits, recall_panel
from harness.tasks.ranked.metrics import PER_ROW, WHOLE, parsed

_POINTS = 200


def queries_chart(outcome: Outcome, depth: int) -> Chart:
    hits, (name, k) = first_split_hits(outcome), parsed(outcome.primary)
    label = PER_ROW[name][0] + ("" if k == WHOLE else f"@{k}")
    values = {method: own.values(name, k) for method, own in hits.items()}
    panels = [recall_panel(hits, depth), _sorted_panel("Each query's score", label, values)]
    if "bm25" in values and (others := [method for method in values if method not in ("random", "popular", "bm25")]):
        gains = {method: values[method] - values["bm25"] for method in others}
        zero = Series(label="", x=[0, 100], y=[0, 0], reference=True)
        panels.append(_sorted_panel("Each query's gain over bm25", f"{label}, less bm25's", gains, zero))
    caption = "Each method's queries are sorted on their own, from its best to its worst."
    return Chart(name="queries", title="Query by query", caption=caption, panels=panels)


def _sorted_panel(title: str, label: str, values: dict[str, np.ndarray], *more: Series) -> Panel:
    series = []
    for method, own in values.items():
        shares = np.linspace(0, 1, min(len(own), _POINTS) + 1)
        best_first = np.sort(own)[::-1][np.minimum(np.rint(shares * len(own)).astype(int), len(own) - 1)]
        series.append(Series(label=method, x=100 * shares, y=best_first, style="step"))
    return Panel(title=title, x_label="% of queries", y_label=label, series=[*series, *more])
