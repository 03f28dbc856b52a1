"""Which arm a ranking leaves empty."""

import numpy as np

from harness.contract.data import Check, Protocol
from harness.contract.task import Outcome
from harness.tasks.uplift.data import Trial


def empty_arms(trial: Trial, protocol: Protocol, outcome: Outcome) -> list[Check]:
    scores = outcome.scores
    undefined = scores[scores["value"].isna() & scores["method"].isin(outcome.methods)]
    checks = {}
    for method, split in undefined[["method", "split"]].drop_duplicates().itertuples(index=False):
        truth = outcome.truth(split)
        scorable = outcome.scorable(method, split)
        with np.errstate(all="ignore"):
            top, whole = scorable.top_and_whole(np.ones((1, len(truth.units))))
        share = f"{100 * scorable.budget:g}%"
        gaps = [
            (0, f"in the top {share}", top.control[0] == 0),
            (1, f"in the top {share}", top.treated[0] == 0),
            (0, f"outside the top {share}", whole.minus(top).control[0] == 0),
            (1 - (scorable.lone_arm or 0), "near the top", scorable.lone_arm is not None),
        ]
        for arm, where, empty in gaps:
            message = (
                f"{method} ranks no row of the {('control', 'treated')[arm]} arm ({trial.arms[arm]}) {where} of split "
                f"{split}, so the effect there is undefined. Too few rows are tested, or the score tells the arm."
            )
            if empty and method not in checks:
                checks[method] = Check("empty_arm", message)
    return list(checks.values())
