"""Has a method become worse than its reference? docs/new-method.md gives the reasons and the measured rates."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from harness.analysis import intervals, wording
from harness.analysis.intervals import Uncertainty
from harness.analysis.significance import ALPHA, detectable, holm, p_below_zero, summed
from harness.analysis.verdict import Comparison, Findings, Margin
from harness.contract.data import Floats
from harness.contract.errors import UsageError
from harness.contract.phrasing import listed
from harness.store.manifest import DatasetRecord
from harness.store.reference import DRAWS, DatasetReference, Identity, Record, Reference
from harness.store.results import FAILED

# The draws are stored to about this share of their spread, so smaller changes cannot be tested.
_RESOLUTION = 1e-3
_ROUNDING = 1e-9
# One seed serves every split, so part of its luck shows neither between rows nor between splits, and more test rows
# do not shrink it. It is taken to be the noise of a test set of this many units; small forests measure 1,400 or more.
_SEED_UNITS = 1000
_DIFFERENCES = {
    "task": "the task differs",
    "data": "the data differ",
    "splits": "the splits differ",
    "truth": "the truth that predictions are scored on differs",
    "units": "the resampling units differ",
}


def refuse_unless_paired(old: Reference, datasets: Mapping[str, DatasetRecord]) -> None:
    """`datasets` are the new run's, under their names in the reference."""
    if not datasets:
        raise UsageError(f"This run has none of the reference's datasets ({listed(list(old.datasets))}).")
    refusals = []
    for name, dataset in datasets.items():
        before, now = old.datasets[name], Identity.of(dataset)
        # Each of these changes all that follow it, so the first is the cause.
        causes = [text for part, text in _DIFFERENCES.items() if getattr(before.identity, part) != getattr(now, part)]
        if causes:
            changed = [key for key, value in dataset.options.items() if before.options.get(key, value) != value]
            hints = [f"{key} was {before.options[key]!r}, now {dataset.options[key]!r}" for key in changed]
            refusals.append(f"on {name}, {causes[0]}" + f" ({listed(hints, 3)})" * bool(hints))
    if refusals:
        more = f"; and so on for {len(refusals) - 3} more" * (len(refusals) > 3)
        raise UsageError(
            f"These runs cannot be paired: {'; '.join(refusals[:3])}{more}. "
            "Run again with the reference's data and options, or write a new reference with --save."
        )


class _Pair(NamedTuple):
    row: Comparison
    margin: float
    paired: Uncertainty
    """Of the difference between these two sets of predictions."""
    unpaired: Uncertainty
    """Of the difference between two unrelated runs, each as noisy as the reference."""

    @property
    def p_paired(self) -> float:
        p_value = p_below_zero(self.row.estimate + self.margin, self.paired)
        return float(self.row.estimate + self.margin >= 0) if np.isnan(p_value) else p_value

    @property
    def p_value(self) -> float:
        """A wild prediction or a broken split inflates the paired noise, and must not hide its own loss."""
        return float(np.fmin(self.p_paired, p_below_zero(self.row.estimate + self.margin, self.unpaired)))


def regressions(old: Reference, new: Reference, methods: Sequence[str], margin: Margin) -> Findings:
    """Compare these methods on every dataset of the reference, holding false alarms down over all of them."""
    found, pairs = Findings(), []
    gaps: dict[tuple[bool, str, str], list[str]] = defaultdict(list)
    for name, before in old.datasets.items():
        for method in methods:
            now = new.datasets[name].methods.get(method) if name in new.datasets else None
            if gap := _gap(before.methods.get(method), now):
                gaps[gap[0], method, gap[1]].append(name)
            elif now:
                pairs.append(_pair(name, method, before, now, margin))
    for (fails, method, reason), names in gaps.items():
        (found.failures if fails else found.notes).append(f"{method} {reason} on {listed(names)}.")
    for method in methods:
        if not any(pair.row.method == method for pair in pairs) and not any(k[:2] == (True, method) for k in gaps):
            found.failures.append(f"{method} has no score to compare on any dataset. --metric chooses another.")
    _judge(pairs, old, found)
    return found


def _gap(old: Record | None, new: Record | None) -> tuple[bool, str] | None:
    """Why there is nothing to compare, and whether that fails the gate."""
    if old is None:
        return (True, "is missing from the reference") if new and new.scores else None
    if old.status in FAILED:
        return True, "failed in the reference"
    if new is None:
        return old.status == "ok", "is missing from this run"
    if not old.scores:
        return False, "was skipped" if old.status == new.status == "skipped" else "has no score in the reference"
    if [score is None for score in old.scores] != [score is None for score in new.scores]:
        return True, "was skipped, unlike before," if new.status == "skipped" else "no longer has a score"
    return None


def _pair(name: str, method: str, dataset: DatasetReference, new: Record, margin: Margin) -> _Pair:
    old, units = dataset.methods[method], dataset.identity.units
    before, own = float(old.values.mean()), _noise(old.deviations, old.values, units)
    gains = (new.values - old.values) * dataset.metric.sign
    too_small = np.fmax(_RESOLUTION * own.standard_error, _ROUNDING * abs(before))
    unchanged = bool((np.abs(gains) <= too_small).all())
    paired = _noise(new.deviations - old.deviations, gains, units)
    # A perfect score has no spread, yet one unit may always go the other way.
    one_unit = Uncertainty(abs(before) / max(units, 1), DRAWS)
    unpaired = Uncertainty(np.sqrt(2) * max(own, one_unit).standard_error, max(own, one_unit).degrees_of_freedom)
    estimate, verdict = (0.0, "unchanged") if unchanged else (float(gains.mean()), "not worse")
    row = Comparison(
        name, method, "reference", dataset.metric, float(new.values.mean()), before, estimate, 1, 0, verdict
    )
    return _Pair(row, margin.at(before), paired, unpaired)


def _noise(draws: Floats, by_split: Floats, units: int) -> Uncertainty:
    """The luck of the test rows, an allowance for that of the seed, and any disagreement of the splits beyond both."""
    error, freedom = intervals.from_draws(draws, units)
    rows = Uncertainty(error * float(np.sqrt(1 + units / _SEED_UNITS)), min(freedom, DRAWS - 1))
    if len(by_split) < 2:
        return rows
    variance = by_split.var(ddof=1) / len(by_split)
    if np.isnan(rows.standard_error):
        return Uncertainty(float(np.sqrt(variance)), len(by_split) - 1)
    excess = max(variance - rows.standard_error**2, 0.0)
    return summed([rows, Uncertainty(float(np.sqrt(excess)), len(by_split) - 1)])


def _judge(pairs: Sequence[_Pair], old: Reference, found: Findings) -> None:
    """What has not changed cannot raise an alarm, so it does not count among the tests."""
    changed = [pair for pair in pairs if pair.row.verdict != "unchanged"]
    pooled = _pooled(changed, old)
    p_values = holm([*(pair.p_value for pair in changed), *pooled.values()]).tolist()
    adjusted = iter(p_values)
    for pair in pairs:
        row, reach = pair.row, detectable(pair.unpaired, len(p_values))
        if row.verdict != "unchanged":
            p_value, reach = next(adjusted), np.fmin(reach, detectable(pair.paired, len(p_values)))
            row = row._replace(p_value=p_value, verdict="worse" if p_value <= ALPHA else row.verdict)
        found.comparisons.append(row._replace(detectable=pair.margin + float(np.nan_to_num(reach))))
    worse = [row for row in found.comparisons if row.verdict == "worse"]
    for row in worse:
        was, now = (wording.number(score, row.metric, row.estimate) for score in (row.other, row.score))
        found.failures.append(f"{row.method} has become worse on {row.dataset}: {row.metric.label} {was} to {now}.")
    for method, p_value in zip(pooled, adjusted, strict=True):
        if p_value <= ALPHA and all(row.method != method for row in worse):
            found.failures.append(f"{method} has become worse over the datasets together, though on none alone.")


def _pooled(pairs: Sequence[_Pair], old: Reference) -> dict[str, float]:
    """Stouffer's p-value for each method, which catches a small loss everywhere. Identical datasets count once."""
    by_method: dict[str, dict[str, float]] = defaultdict(dict)
    for pair in pairs:
        if not np.isnan(pair.paired.standard_error):
            by_method[pair.row.method].setdefault(old.datasets[pair.row.dataset].identity.data, pair.p_paired)
    return {
        method: float(ndtr(ndtri(np.clip(list(own.values()), 1e-15, 1 - 1e-15)).sum() / np.sqrt(len(own))))
        for method, own in by_method.items()
        if len(own) > 1
    }
