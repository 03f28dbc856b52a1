"""What the figures of ranked lists share."""

import numpy as np

from harness.contract.chart import Panel, Series
from harness.contract.task import Outcome
from harness.tasks.ranked.metrics import Hits

_POINTS = 16


def first_split_hits(outcome: Outcome) -> dict[str, Hits]:
    return {method: outcome.scorable(method, 0) for method in outcome.methods}


def recall_panel(hits: dict[str, Hits], depth: int) -> Panel:
    cutoffs = np.unique(np.geomspace(1, depth, _POINTS).round().astype(int))
    series = [
        Series(label=method, x=cutoffs, y=[own.recall(k).mean() for k in cutoffs]) for method, own in hits.items()
    ]
    return Panel(title="By length of list", x_label="k", y_label="recall@k", series=series, log_x=depth > 50)
