"""How well scores rank the anomalies, and what the top of the ranking catches. The sums are classification's."""

from harness.contract.data import Floats, Truth
from harness.contract.metric import Metric, MetricInfo
from harness.tasks.classify.metrics import precision, recall
from harness.tasks.classify.scorable import Scorable
from harness.tasks.classify.thresholds import ALERTS, Threshold

_DEFAULT_BUDGET = 0.05
_ONE_LABEL = "the test rows have one label"


def metrics(share: float | None, truth: Truth) -> list[Metric]:
    """The budget is `share` of the rows, or else the number that today's process flags, or else the default."""
    budget = ALERTS
    if share is not None or "alerts" not in truth.extras:
        share = share or _DEFAULT_BUDGET
        budget = Threshold("share", share, f"flagging the top {100 * share:.3g}% of rows")

    def area(name: str, label: str, which: int) -> Metric:
        def compute(truth: Truth, scorable: Scorable, weights: Floats) -> Floats:
            areas: Floats = scorable.areas(weights)[which]
            return areas

        return Metric(MetricInfo(name=name, label=label, group="Ranking metrics"), compute, "score", _ONE_LABEL)

    def at_budget(name: str, undefined: str) -> Metric:
        ratio = {"precision": precision, "recall": recall}[name]
        group = f"At the alert budget, {budget.words}"
        info = MetricInfo(name=f"{name}_at_budget", label=f"{name} at the budget", group=group, percent=True)
        return Metric(info, lambda _, scorable, weights: ratio(scorable.confusion(budget, weights)), None, undefined)

    return [
        area("roc_auc", "ROC AUC", 0),
        area("pr_auc", "PR AUC", 1),
        at_budget("precision", "the rule flags no row"),
        at_budget("recall", _ONE_LABEL),
    ]
