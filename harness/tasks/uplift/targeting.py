"""Running totals of the two arms down a ranking, under bootstrap weights. Rows with equal scores enter together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from harness.contract.data import Flags, Floats
from harness.contract.per_chunk import accumulate


class Totals(NamedTuple):
    """Rows and summed outcomes of each arm. The last axis counts draws; one before it counts steps from the origin."""

    control: Floats
    treated: Floats
    control_outcome: Floats
    treated_outcome: Floats

    @property
    def rows(self) -> Floats:
        return self.control + self.treated

    @property
    def means(self) -> tuple[Floats, Floats]:
        """Of control and treatment; NaN for an empty arm."""
        return self.control_outcome / self.control, self.treated_outcome / self.treated

    @property
    def uplift(self) -> Floats:
        control, treated = self.means
        return treated - control

    def whole(self) -> "Totals":
        return Totals(*(each[-1] for each in self))

    def minus(self, other: "Totals") -> "Totals":
        return Totals(*(own - theirs for own, theirs in zip(self, other, strict=True)))

    def top(self, share: float) -> "Totals":
        """Of the top share of rows. Rows that tie at the edge all count in part, as if their order were random."""
        rows, draws = self.rows, np.arange(self.control.shape[1])
        wanted = np.round(share * rows[-1], 9)
        last = np.maximum(np.count_nonzero(rows < wanted, axis=0), 1)
        before, after = (last - 1, draws), (last, draws)
        part = (wanted - rows[before]) / (rows[after] - rows[before])
        return Totals(*(each[before] + part * (each[after] - each[before]) for each in self))

    def areas(self, binary: bool = True) -> Floats:
        """Between the Qini curve and its chord, and between the uplift curve and its chord.

        Until an arm has a row, its rate counts as 0, as in scikit-uplift. For a continuous outcome, whose zero means
        nothing, the difference counts as 0 instead.
        """
        rows = self.rows
        gap = self.treated_outcome / np.maximum(self.treated, 1)
        gap -= self.control_outcome / np.maximum(self.control, 1)
        if not binary:
            gap[(self.treated == 0) | (self.control == 0)] = 0
        # Trapezoids, with the chord's triangle taken off the last point's share of them.
        gap[1:-1] *= rows[2:] - rows[:-2]
        gap[-1] *= -rows[-2]
        return np.stack([np.einsum("sd,sd->d", gap, count) / 2 for count in (self.treated, rows)])

    def best_areas(self) -> Floats:
        """`areas` of scikit-uplift's two perfect rankings, which know each binary outcome. Call it on `whole`."""
        none = np.zeros_like(self.control)
        missed, unmoved = self.treated - self.treated_outcome, self.control - self.control_outcome
        won = np.stack([none, self.treated_outcome, none, self.treated_outcome])
        wasted, spared = np.stack([none, missed, none, none]), np.stack([unmoved, none, none, none])
        anyway = np.stack([self.control_outcome, none, self.control_outcome, none])
        last_two = np.where(self.control_outcome > missed, [anyway, wasted], [wasted, anyway])
        orders = [won, wasted + spared, anyway], [won, spared, *last_two]
        running = (np.stack([0 * won, *order], axis=1).cumsum(axis=1) for order in orders)
        return np.stack([Totals(*totals).areas()[curve] for curve, totals in enumerate(running)])


class Targeting:
    """Sorts once, so that each draw costs one sparse product and a running sum."""

    def __init__(self, score: Floats, treated: Flags, outcome: Floats) -> None:
        levels, level = np.unique(-score, return_inverse=True)
        self._steps = len(levels) + 1
        pool, rows = treated * self._steps + level + 1, np.arange(len(score))
        entries = np.r_[np.ones(len(rows)), outcome], (np.r_[pool, pool + 2 * self._steps], np.r_[rows, rows])
        self._pools = sparse.csr_array(entries, shape=(4 * self._steps, len(rows)))
        self._pools.eliminate_zeros()

    def totals(self, weights: Floats) -> Totals:
        return Totals(*accumulate((self._pools @ weights.T).reshape(4, self._steps, -1)))
