"""Forecast metrics. Each is a ratio of weighted totals, so one matrix product serves them all.

Scaled and percentage errors are means over series; MAE, MSE, RMSE and WAPE pool every period.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from harness.contract.data import Columns, Floats, Truth
from harness.contract.metric import Metric, MetricInfo, weighted_mean
from harness.contract.per_chunk import per_chunk
from harness.tasks.forecast.options import Options
from harness.tasks.forecast.stored import losses_of

Totals = Mapping[str, Floats]

_NO_SCALE = "no history changes from one season to the next, so there is no scale"
_NO_VOLUME = "every actual is 0"
_RELATIVE, _POOLED, _WON = (
    "Scaled and percentage errors",
    "Errors over all periods",
    "Series won in a window (ties halved)",
)
_TIE = 1e-9
_PARTLY_DEFINED = ("mase", "rmsse", "msse", "mape", "naive2_mase")


class _Terms:
    def __init__(self, terms: Columns) -> None:
        self._names, self._terms = list(terms), np.array(list(terms.values()), dtype=np.float64)
        self._terms[np.isnan(self._terms) & np.isin(self._names, _PARTLY_DEFINED)[:, None]] = 0

    def totals(self, weights: Floats) -> dict[str, Floats]:
        return dict(zip(self._names, self._terms @ weights.T, strict=True))


def _batched(terms: Columns, truth: Truth, *names: str) -> Columns:
    full = truth.columns.get("in_full_batch")
    return terms if full is None else {**terms, **{f"batched_{name}": terms[name] * full for name in names}}


@per_chunk
def _known_terms(truth: Truth) -> _Terms:
    known = truth.columns
    terms = {
        "periods": known["periods"],
        "volume": known["volume"],
        "rows": np.ones(len(truth.units)),
        "scaled_rows": ~np.isnan(known["scale"]),
        "nonzero_rows": known["volume"] > 0,
    }
    if "naive2_smape" in known:
        terms["naive2_smape"] = known["naive2_smape"]
        terms["naive2_mase"] = known["naive2_absolute_error"] / known["periods"] / known["scale"]
    return _Terms(_batched(terms, truth, "periods"))


@per_chunk
def _known_totals(known: _Terms, weights: Floats) -> dict[str, Floats]:
    """These are the same for every method."""
    return known.totals(weights)


class Scorable:
    def __init__(self, truth: Truth, prediction: Columns) -> None:
        self.losses = losses = losses_of(truth, prediction)
        known = truth.columns
        scaled_squares = losses["squared_error"] / known["periods"] / known["squared_scale"]
        terms = {
            "absolute": losses["absolute_error"],
            "squared": losses["squared_error"],
            "smape": losses["smape"],
            "mase": losses["absolute_error"] / known["periods"] / known["scale"],
            "rmsse": np.sqrt(scaled_squares),
            "mape": losses["mape"],
        }
        if truth.extras["intermittent"][0]:
            terms["msse"] = scaled_squares
        self._own, self._known = _Terms(_batched(terms, truth, "absolute", "squared")), _known_terms(truth)

    @per_chunk
    def totals(self, weights: Floats) -> Totals:
        return self._own.totals(weights) | _known_totals(self._known, weights)


def _error(name: str, label: str, formula: Callable[[Totals], Floats], undefined: str = "", **info: object) -> Metric:
    def compute(truth: Truth, prediction: Scorable, weights: Floats) -> Floats:
        return formula(prediction.totals(weights))

    fields = {"name": name, "label": label, "higher_is_better": False, "group": _RELATIVE} | info
    return Metric(MetricInfo.model_validate(fields), compute, undefined=undefined or "the errors overflow")


def _owa(totals: Totals) -> Floats:
    return (totals["smape"] / totals["naive2_smape"] + totals["mase"] / totals["naive2_mase"]) / 2


def _bias(truth: Truth, prediction: Scorable, weights: Floats) -> Floats:
    return np.asarray(weights @ prediction.losses["error"] / prediction.totals(weights)["volume"])


def _won(truth: Truth, prediction: Scorable, weights: Floats, rival: str) -> Floats:
    ours = prediction.losses["squared_error" if truth.extras["intermittent"][0] else "absolute_error"]
    theirs = truth.columns[f"{rival}_loss"]
    return weighted_mean(np.where(np.abs(ours - theirs) <= _TIE * theirs, 0.5, ours < theirs), weights)


def metrics(options: Options, truth: Truth) -> Sequence[Metric]:
    found = [
        _error("mase", "MASE", lambda t: t["mase"] / t["scaled_rows"], _NO_SCALE),
        _error("rmsse", "RMSSE", lambda t: t["rmsse"] / t["scaled_rows"], _NO_SCALE),
    ]
    if truth.extras["intermittent"][0]:
        # A root for each window makes a miss in a window with no demand an absolute error, which favours zero.
        found.append(_error("pooled_rmsse", "pooled RMSSE", lambda t: np.sqrt(t["msse"] / t["scaled_rows"]), _NO_SCALE))
    if not options.standardise:
        found += [
            _error("smape", "sMAPE", lambda t: t["smape"] / t["rows"]),
            _error("mape", "MAPE", lambda t: t["mape"] / t["nonzero_rows"], _NO_VOLUME),
        ]
    if "naive2_smape" in truth.columns:
        found.append(_error("owa", "OWA", _owa, "Naive2 has no error, or no history has a scale"))
    found += [
        _error("mae", "MAE", lambda t: t["absolute"] / t["periods"], group=_POOLED),
        _error("mse", "MSE", lambda t: t["squared"] / t["periods"], group=_POOLED),
        _error("rmse", "RMSE", lambda t: np.sqrt(t["squared"] / t["periods"]), group=_POOLED),
    ]
    if not options.standardise:
        bias = MetricInfo(name="bias", label="bias", group=_POOLED, lifts=False, percent=True)
        found += [
            _error("wape", "WAPE", lambda t: t["absolute"] / t["volume"], _NO_VOLUME, group=_POOLED, percent=True),
            Metric(bias, _bias, undefined=_NO_VOLUME),
        ]
    if "in_full_batch" in truth.columns:
        batched = partial(_error, undefined="there is no full batch", group=_POOLED)
        found += [
            batched("mae_full_batches", "MAE, full batches", lambda t: t["batched_absolute"] / t["batched_periods"]),
            batched("mse_full_batches", "MSE, full batches", lambda t: t["batched_squared"] / t["batched_periods"]),
        ]
    for rival in ("zero", "naive", "seasonal_naive"):
        if f"{rival}_loss" in truth.columns:
            info = MetricInfo(name=f"won_{rival}", label=f"against {rival}", group=_WON, lifts=False, percent=True)
            found.append(Metric(info, partial(_won, rival=rival)))
    return sorted(found, key=lambda metric: metric.info.name != _primary(truth))


def _primary(truth: Truth) -> str:
    scaled, unscaled = ("pooled_rmsse", "rmse") if truth.extras["intermittent"][0] else ("mase", "mae")
    return unscaled if np.isnan(truth.columns["scale"]).all() else scaled
