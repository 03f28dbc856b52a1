"""Concordance and Brier scores."""

from functools import cached_property, partial

import numpy as np

from harness.contract.data import Columns, Floats, Ints, Truth
from harness.contract.metric import Metric, MetricInfo
from harness.contract.per_chunk import per_chunk
from harness.tasks.survival.concordance import Pairs
from harness.tasks.survival.curves import GRID_POINTS, QUARTILES, Lifetimes

_RANKING, _CURVES = "Ranking", "Survival probabilities"
_NO_PAIRS = "no test row is known to have outlived an event, so there are no comparable pairs"
_NO_SPAN = "too few rows are followed for that long, or the training events fall at fewer than two times"


def truth_of(train: Lifetimes, test: Lifetimes, times: Floats, rows: Ints, units: Ints, alike: bool = True) -> Truth:
    """Censoring is estimated on the training rows, as in scikit-survival, only if both parts are censored `alike`."""
    censoring = train if alike else test
    uncensored, limit = censoring.uncensored(), censoring.limit()
    followed = uncensored.at(test.time)
    weight = np.divide(test.event, followed, out=np.zeros(len(followed)), where=followed > 0)
    columns = {"row": rows, "time": test.time, "event": test.event, "censoring_weight": weight}
    extras = {
        "times": times,
        "uncensored": uncensored.at(times) * (alike | (times < limit)),
        "kaplan_meier": train.survival().at(times),
        "limit": np.array([limit]),
    }
    return Truth(columns, units, extras, effective_units=int(test.event.sum()))


def lifetimes_in(truth: Truth) -> Lifetimes:
    return Lifetimes(truth.columns["time"], truth.columns["event"])


def brier_losses(truth: Truth, survival: Floats) -> Floats:
    """[rows, times]; NaN at a time past the end of follow-up."""
    ended = truth.columns["time"][:, None] <= truth.extras["times"]
    followed = np.where(truth.extras["uncensored"] > 0, truth.extras["uncensored"], np.nan)
    losses = np.where(ended, survival**2 * truth.columns["censoring_weight"][:, None], (1 - survival) ** 2 / followed)
    return np.where(np.isnan(followed), np.nan, losses)


class Scorable:
    def __init__(self, truth: Truth, prediction: Columns) -> None:
        self._truth, self._prediction = truth, prediction

    @cached_property
    def pairs(self) -> Pairs:
        """Harrell's index, then Uno's."""
        test = lifetimes_in(self._truth)
        uno = self._truth.columns["censoring_weight"] ** 2 * (test.time < self._truth.extras["limit"])
        return Pairs(test, self._prediction["risk"], np.stack([np.ones_like(uno), uno]))

    @cached_property
    def _losses(self) -> Floats:
        extras = self._truth.extras
        grid = extras["times"][: int(np.count_nonzero(extras["uncensored"][:GRID_POINTS])) or 1]
        curves = self._prediction["survival"], extras["kaplan_meier"]
        own, floor = (brier_losses(self._truth, survival) for survival in curves)
        integrals = [np.trapezoid(each[:, : len(grid)], grid) / np.ptp(grid) for each in (own, floor)]
        return np.column_stack([own, *integrals, np.ones(len(own))])

    @per_chunk
    def brier(self, weights: Floats) -> Floats:
        """A row for each time, then the integral, then Kaplan-Meier's integral."""
        totals = (weights @ self._losses).T
        means: Floats = totals[:-1] / totals[-1]
        return means


def _concordance(truth: Truth, prediction: Scorable, weights: Floats, kind: int) -> Floats:
    return np.asarray(prediction.pairs.concordance(weights)[kind])


def _brier(truth: Truth, prediction: Scorable, weights: Floats, row: int) -> Floats:
    return np.asarray(prediction.brier(weights)[row])


def _skill(truth: Truth, prediction: Scorable, weights: Floats) -> Floats:
    own, floor = prediction.brier(weights)[-2:]
    # Rounded so that Kaplan-Meier's own skill is exactly 0.
    return np.asarray(np.round(1 - own / floor, 12) + 0.0)


def _brier_metric(name: str, label: str, row: int) -> Metric:
    info = MetricInfo(name=name, label=label, higher_is_better=False, group=_CURVES)
    return Metric(info, partial(_brier, row=row), "survival", _NO_SPAN)


def survival_metrics(truth: Truth) -> list[Metric]:
    indices = {"concordance": "concordance", "uno_concordance": "Uno's concordance"}
    horizons = [np.format_float_positional(time, trim="-") for time in truth.extras["times"][GRID_POINTS:]]
    return [
        *(
            Metric(MetricInfo(name=name, label=label, group=_RANKING), partial(_concordance, kind=k), "risk", _NO_PAIRS)
            for k, (name, label) in enumerate(indices.items())
        ),
        _brier_metric("integrated_brier", "integrated Brier", -2),
        Metric(MetricInfo(name="brier_skill", label="Brier skill", group=_CURVES), _skill, "survival", _NO_SPAN),
        *(_brier_metric(f"brier_q{share}", f"Brier at Q{share // 25}", row) for share, row in QUARTILES.items()),
        *(
            _brier_metric(f"brier_at_{time.replace('.', '_')}", f"Brier at {time}", row)
            for row, time in enumerate(horizons, GRID_POINTS)
        ),
    ]
