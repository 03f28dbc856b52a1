"""Qini, the area under the uplift curve, uplift in the top share, and the value of a policy."""

from functools import cached_property, partial

import numpy as np

from harness.contract.data import Columns, Flags, Floats, Ints, Truth
from harness.contract.metric import Metric, MetricInfo
from harness.contract.per_chunk import per_chunk
from harness.tasks.uplift.targeting import Targeting, Totals

_BEYOND_CHANCE = 1e-6
_NO_CURVE = "the top of the ranking is all of one arm (the check empty_arm names it), or no test outcome differs"
_EMPTY_ARM = "an arm has no row at the top of the ranking, or on one side of the budget (the check empty_arm names it)"


def truth_of(treated: Flags, outcome: Floats, binary: bool, budget: float, rows: Ints, units: Ints) -> Truth:
    happened = int(np.count_nonzero(outcome))
    informative = min(int(treated.sum()), int((~treated).sum()), happened, len(outcome) - binary * happened)
    if not binary:
        informative = min(informative, _carrying_the_variance(treated, outcome))
    extras = {"binary": np.array([binary]), "budget": np.array([budget])}
    return Truth({"row": rows, "treated": treated, "outcome": outcome}, units, extras, int(informative))


def _carrying_the_variance(treated: Flags, outcome: Floats) -> int:
    """Kish's effective number of rows. With skewed amounts, a few large ones in the smaller arm decide everything."""
    arms = outcome[treated], outcome[~treated]
    shares = np.concatenate([((arm - arm.mean()) / len(arm)) ** 2 for arm in arms])
    return max(2, round(shares.sum() ** 2 / (shares**2).sum())) if shares.any() else len(outcome)


class Scorable:
    def __init__(self, truth: Truth, prediction: Columns) -> None:
        self._truth, self._score = truth, prediction["uplift"]
        self.budget = float(truth.extras["budget"][0])
        self.fixed_arm = int(prediction["treat"][0]) if "treat" in prediction else None
        """The arm that a policy gives everyone, whatever the budget."""

    @cached_property
    def lone_arm(self) -> int | None:
        """The arm that fills the top of the ranking for longer than chance allows. No effect can be measured there."""
        treated = self._truth.columns["treated"]
        for arm, own in enumerate((~treated, treated)):
            above = self._score > self._score[~own].max(initial=-np.inf)
            if own.all() or own.mean() ** len(np.unique(self._truth.units[above])) < _BEYOND_CHANCE:
                return arm
        return None

    def _targeting(self, score: Floats) -> Targeting:
        return Targeting(score, self._truth.columns["treated"], self._truth.columns["outcome"])

    @cached_property
    def _curve(self) -> Targeting:
        return self._targeting(self._score)

    @cached_property
    def _edge(self) -> Targeting:
        """Rows over eight standard deviations from where a draw's budget runs out are pooled: their order is moot."""
        sizes, score = np.unique(self._truth.units, return_counts=True)[1], self._score
        reach = (4 * np.linalg.norm(sizes) + 10) / len(score)
        low, high = np.quantile(score, np.clip([1 - self.budget - reach, 1 - self.budget + reach], 0, 1))
        return self._targeting(np.select([score > high, score < low], [np.inf, -np.inf], score))

    @per_chunk
    def areas(self, weights: Floats) -> Floats:
        totals = self._curve.totals(weights)
        whole, binary = totals.whole(), bool(self._truth.extras["binary"][0])
        scale = whole.best_areas() if binary else whole.rows**2
        return np.where(np.isfinite(whole.uplift) & (self.lone_arm is None), totals.areas(binary) / scale + 0.0, np.nan)

    @per_chunk
    def top_and_whole(self, weights: Floats) -> tuple[Totals, Totals]:
        totals = self._edge.totals(weights)
        return totals.top(self.budget), totals.whole()


def _area(truth: Truth, prediction: Scorable, weights: Floats, curve: int) -> Floats:
    return np.asarray(prediction.areas(weights)[curve])


def _uplift_at_k(truth: Truth, prediction: Scorable, weights: Floats) -> Floats:
    return np.where(prediction.lone_arm is None, prediction.top_and_whole(weights)[0].uplift, np.nan)


def _policy_value(truth: Truth, prediction: Scorable, weights: Floats, cost: float) -> Floats:
    top, whole = prediction.top_and_whole(weights)
    if (arm := prediction.fixed_arm) is not None:
        return whole.means[arm] - arm * cost
    treated, left = top.means[1] - cost, whole.minus(top).means[0]
    value = prediction.budget * treated + (1 - prediction.budget) * left
    return np.where(prediction.lone_arm is None, value, np.nan)


def uplift_metrics(truth: Truth, cost: float) -> list[Metric]:
    """Only a binary outcome has a perfect ranking to divide by, so a continuous one gets areas in its own units."""
    share = f"{100 * truth.extras['budget'][0]:g}%"
    areas = {"qini": "Qini", "auuc": "AUUC"}
    if not truth.extras["binary"][0]:
        areas = {f"{name}_area": f"{label} area" for name, label in areas.items()}
    value = MetricInfo(
        name="policy_value", label=f"policy value at {share}", floor="treat_all", group="Policy", stratified=True
    )
    return [
        *(
            Metric(MetricInfo(name=name, label=label, group="Ranking"), partial(_area, curve=k), "uplift", _NO_CURVE)
            for k, (name, label) in enumerate(areas.items())
        ),
        Metric(
            MetricInfo(name="uplift_at_k", label=f"uplift in the top {share}", group="Ranking"),
            _uplift_at_k,
            "uplift",
            _EMPTY_ARM,
        ),
        Metric(value, partial(_policy_value, cost=cost), "uplift", _EMPTY_ARM),
    ]
