"""Is a method's lift over a baseline established? This uses the lifts and the intervals that reports show."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.analysis import across, wording
from harness.analysis.intervals import Uncertainty
from harness.analysis.lifts import gains, uncertainty
from harness.analysis.reading import shared_metric
from harness.analysis.significance import ALPHA, detectable, holm, p_below_zero, summed
from harness.analysis.verdict import Comparison, Findings, Margin
from harness.contract.phrasing import listed
from harness.store.manifest import DatasetRecord
from harness.store.results import Results

ROLES = ("floor", "simple", "process", "strong")


def rung_named(dataset: DatasetRecord, name: str, metric: str) -> str | None:
    """A method of this dataset, by its name or its role. Roles suit suites that mix tasks."""
    if name in ROLES and name not in dataset.method_names:
        name = dataset.floor_for(metric) if name == "floor" else getattr(dataset, name)
    return name if name in dataset.method_names else None


class _Lift(NamedTuple):
    row: Comparison
    noise: Uncertainty
    margin: float


def beating(
    results: Results, methods: Sequence[str], baselines: Sequence[str], metric: str | None, margin: Margin
) -> Findings:
    """Each method's mean lift over each baseline must be established, with no dataset established as worse."""
    found, lifts = Findings(), []
    for method in methods:
        for baseline in baselines:
            own = _lifts(results, method, baseline, metric, margin, found)
            lifts += own
            if own:
                established, sentence = _mean(results, own, baseline, margin)
                (found.notes if established else found.failures).append(sentence)
    p_values = holm([p_below_zero(lift.row.estimate + lift.margin, lift.noise) for lift in lifts])
    for lift, p_value in zip(lifts, p_values.tolist(), strict=True):
        reach = lift.margin + detectable(lift.noise, len(lifts))
        row = lift.row._replace(p_value=p_value, detectable=reach, verdict="worse" if p_value <= ALPHA else "not worse")
        found.comparisons.append(row)
        if row.verdict == "worse" and len(results.manifest.datasets) > 1:
            found.failures.append(f"{row.method} is worse than {row.over} on {row.dataset}.")
    return found


def _lifts(
    results: Results, method: str, baseline: str, wanted: str | None, margin: Margin, found: Findings
) -> list[_Lift]:
    lifts = []
    gaps: dict[tuple[bool, str], list[str]] = defaultdict(list)
    for dataset in results.manifest.datasets:
        metric = dataset.metric(wanted or dataset.primary)
        over = rung_named(dataset, baseline, metric.name)
        if method not in dataset.method_names or results.status(dataset, method) == "skipped":
            gaps[False, f"{method} does not apply"].append(dataset.name)
        elif dataset.scheme == "in_sample":
            gaps[False, "No rows are held out, so there is no lift"].append(dataset.name)
        elif over is None:
            gaps[True, f"{baseline} is missing"].append(dataset.name)
        else:
            if not wanted and np.isnan(results.score(dataset, over, metric.name)):
                # A rule or a constant guess gives no probabilities, and so may lack the primary metric.
                metric = shared_metric(results, dataset, method, over) or metric
            score, other = (results.score(dataset, name, metric.name) for name in (method, over))
            noise = uncertainty(results, dataset, method, over, metric.name)
            if np.isnan(score - other):
                gaps[True, f"{method if np.isnan(score) else over} has no {metric.label}"].append(dataset.name)
            elif np.isnan(noise.standard_error):
                gaps[True, f"The lift of {method} over {over} has no interval"].append(dataset.name)
            else:
                estimate = float(gains(results, dataset, method, over, metric.name).mean())
                row = Comparison(dataset.name, method, over, metric, score, other, estimate, 1, 0, "")
                lifts.append(_Lift(row, noise, margin.at(other)))
    for (fails, reason), names in gaps.items():
        (found.failures if fails else found.notes).append(f"{reason} on {listed(names)}.")
    if not lifts and not any(fails for fails, _ in gaps):
        found.failures.append(f"{method} has no lift over {baseline} on any dataset.")
    return lifts


def _mean(results: Results, lifts: Sequence[_Lift], baseline: str, margin: Margin) -> tuple[bool, str]:
    """The mean over these very datasets, so its noise is theirs and not that of choosing other datasets."""
    kept = {d.name for d in across.distinct([results.manifest.dataset(lift.row.dataset) for lift in lifts])}
    lifts = [lift for lift in lifts if lift.row.dataset in kept]
    rows = [lift.row for lift in lifts]
    relative = len(rows) > 1 and across.needs_relative([row.metric for row in rows])
    shares = np.array([1 / across.size(row.score, row.other) if relative else 1.0 for row in rows]) / len(rows)
    estimate = float(shares @ [row.estimate for row in rows])
    parts = [Uncertainty(share * lift.noise[0], lift.noise[1]) for share, lift in zip(shares, lifts, strict=True)]
    reach = summed(parts).half_width
    established = bool(estimate - reach > shares @ [lift.margin for lift in lifts])
    metric, scale = across.RELATIVE if relative else rows[0].metric, max(abs(estimate), reach)
    figures = f"{wording.number(estimate, metric, scale, True)} ± {wording.number(reach, metric, scale, True)[1:]}"
    kind = f"mean lift on {len(rows)} datasets" if len(rows) > 1 else "lift"
    verb = "beats" if established else "is worse than" if estimate + reach < 0 else "is not shown to beat"
    by = f" by more than {margin}" * (bool(margin.size) and estimate + reach >= 0)
    unit = metric.label if relative else wording.unit(metric)
    return established, f"{rows[0].method} {verb} {baseline}{by}: its {kind} is {figures} {unit}."
