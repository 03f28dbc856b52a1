"""Friedman's test, then Wilcoxon's on every pair with Holm's correction (Demšar 2006; Benavoli et al. 2016)."""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.analysis.across import mean_ranks
from harness.analysis.intervals import LEVEL
from harness.analysis.significance import holm
from harness.contract.data import Floats

_ALPHA = 1 - LEVEL


class RankTests(NamedTuple):
    friedman: float
    pairs: dict[tuple[str, str], float]
    """Adjusted p-values, with the better-ranked method first."""
    groups: list[list[str]]
    """The longest stretches of methods, in rank order, of which no two can be told apart."""


def datasets_needed(methods: int) -> int:
    """With fewer, even a win on every dataset would not survive the correction. Friedman's test needs three methods."""
    return math.ceil(math.log2(2 * math.comb(max(methods, 3), 2) / _ALPHA))


def rank_tests(table: pd.DataFrame, relative: bool) -> RankTests | None:
    """`table` is `across.standings`. None where there are too few datasets or methods."""
    order = list(mean_ranks(table).index)
    if len(order) < 3 or len(table) < datasets_needed(len(order)):
        return None
    from scipy.stats import friedmanchisquare, wilcoxon

    scores = {method: table[method].to_numpy() for method in order}
    differences = {(a, b): _differences(scores[a], scores[b], relative) for a, b in combinations(order, 2)}
    p_values = holm([float(wilcoxon(own).pvalue) if len(own) > 1 else 1.0 for own in differences.values()])
    pairs = dict(zip(differences, p_values.tolist(), strict=True))
    friedman = float(friedmanchisquare(*scores.values()).pvalue) if any(map(len, differences.values())) else 1.0
    apart = {pair for pair, p_value in pairs.items() if max(p_value, friedman) <= _ALPHA}
    groups, reached = [], 1
    for first in range(len(order)):
        last = first + 1
        while last < len(order) and not any((method, order[last]) in apart for method in order[first:last]):
            last += 1
        if last > max(reached, first + 1):
            groups.append(order[first:last])
            reached = last
    return RankTests(friedman, pairs, groups)


def _differences(ours: Floats, theirs: Floats, relative: bool) -> Floats:
    """Without the ties. A failure loses by more than any score does."""
    ours, theirs = ours[ours != theirs], theirs[ours != theirs]
    differences: Floats = ours - theirs
    scored = np.isfinite(differences)
    if relative:
        differences[scored] /= np.maximum(np.abs(ours), np.abs(theirs))[scored]
    worst = 1 + np.abs(differences[scored]).max(initial=0)
    return differences.clip(-worst, worst)
