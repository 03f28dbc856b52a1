"""Where each method's score comes from: the length of the list, and how much is known of the user."""

import numpy as np

from harness.contract.chart import Chart, Panel, Series
from harness.contract.task import Outcome
from harness.tasks.ranked.charts import first_split_hits, recall_panel
from harness.tasks.ranked.metrics import PER_ROW, parsed

_GROUPS = 5


def lists_chart(outcome: Outcome, depth: int) -> Chart:
    hits, history = first_split_hits(outcome), outcome.truth(0).columns["history"]
    name, k = parsed(outcome.primary)
    # Users without history are a group of their own; the rest form groups of about equal size.
    warm = history[history > 0]
    edges = np.quantile(warm, np.arange(_GROUPS) / _GROUPS, method="lower") if len(warm) else warm
    _, group, sizes = np.unique(np.searchsorted(edges, history, "right"), return_inverse=True, return_counts=True)
    spans = [(own.min(), own.max()) for own in (history[group == number] for number in range(len(sizes)))]
    series = [
        Series(label=method, x=range(len(sizes)), y=np.bincount(group, own.values(name, k)) / sizes)
        for method, own in hits.items()
    ]
    by_history = Panel(
        title="By what is known of the user",
        x_label="interactions in the user's history",
        y_label=f"{PER_ROW[name][0]}@{k}",
        series=series if len(sizes) > 1 else [own.model_copy(update={"style": "points"}) for own in series],
        x_ticks=[f"{low}" if low == high else f"{low}-{high}" for low, high in spans],
    )
    return Chart(
        name="lists",
        title="Who gets better lists, and how far down",
        caption=f"The first split. The groups hold {', '.join(f'{size:,}' for size in sizes)} users.",
        panels=[recall_panel(hits, depth), by_history],
    )
