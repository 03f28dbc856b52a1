"""Whether a source's claims about gains hold in this run."""

import numpy as np
import pandas as pd

from harness.analysis.lifts import gains
from harness.contract.published import Claim
from harness.store.manifest import DatasetRecord
from harness.store.results import Results


def check_claims(results: Results) -> pd.DataFrame:
    """Each claim `holds`, `does not hold`, or is `not checked` because this run lacks what it is about."""
    rows = [(claim.text, *_check(results, claim)) for claim in results.manifest.claims]
    return pd.DataFrame(rows, columns=["claim", "verdict", "ours"])


def _check(results: Results, claim: Claim) -> tuple[str, str]:
    ran = {dataset.name: dataset for dataset in results.manifest.datasets}
    qualifying, shown = 0, []
    for name in claim.datasets:
        dataset = ran.get(name)
        if dataset is None or not {claim.method, claim.over} <= set(dataset.method_names):
            return "not checked", f"needs {claim.method} and {claim.over} on {name}"
        if claim.measure in ("every_gain", "sign_change") and len(dataset.splits) < 2:
            return "not checked", "needs several splits"
        low, high = _extent(results, dataset, claim)
        if np.isnan(low):
            return "not checked", f"a cell failed on {name}"
        for detail, wanted in claim.needs.items():
            if any(own.get(detail) != wanted for own in results.details(dataset, claim.method)):
                return "not checked", f"needs {detail} = {wanted}"
        if claim.measure == "sign_change":
            qualifying += low < 0 < high
        else:
            qualifying += (claim.at_least is None or low >= claim.at_least) and (
                claim.at_most is None or high <= claim.at_most
            )
        form = "{:.0f}x" if claim.measure == "cost_ratio" else "{:+.4f}"
        shown.append(f"{name} {' to '.join(dict.fromkeys(map(form.format, (low, high))))}")
    holds = qualifying == (len(claim.datasets) if claim.count is None else claim.count)
    return "holds" if holds else "does not hold", "; ".join(shown)


def _extent(results: Results, dataset: DatasetRecord, claim: Claim) -> tuple[float, float]:
    by_split = gains(results, dataset, claim.method, claim.over, claim.metric)
    if claim.measure == "cost_ratio":
        by_split = np.array([results.cpu_seconds(dataset, claim.method)]) / results.cpu_seconds(dataset, claim.over)
    elif claim.measure == "mean_gain":
        by_split = by_split.mean(keepdims=True)
    elif claim.measure == "first_gain":
        by_split = by_split[:1]
    return float(by_split.min()), float(by_split.max())
