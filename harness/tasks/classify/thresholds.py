"""When a score counts as a positive prediction. It is applied in scoring, so changing it refits nothing."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.contract.data import Columns, Floats, Truth
from harness.contract.errors import UsageError

_NUMBER = r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)"


@dataclass(frozen=True)
class Threshold:
    kind: Literal["probability", "prevalence", "share", "count", "alerts"]
    value: float
    words: str
    costs: tuple[float, float] | None = None
    """Of a false positive and of a false negative."""

    def flags(self, truth: Truth, prediction: Columns) -> Floats:
        """1 for a row that is called positive. Rows that tie for the last places of a capacity share them."""
        rows = len(truth.units)
        if self.kind in ("probability", "prevalence"):
            if "probability" not in prediction:
                return prediction["decision"].astype(float)
            cut = self.value if self.kind == "probability" else truth.extras["prior"][1]
            return np.asarray(prediction["probability"][:, 1] > cut, dtype=float)
        score = prediction["score"] if "score" in prediction else prediction["decision"]
        wanted = self.value * rows if self.kind == "share" else self.value
        places = int(truth.extras["alerts"][0]) if self.kind == "alerts" else min(max(round(wanted), 1), rows)
        if not places:
            return np.zeros(rows)
        last = np.partition(score, rows - places)[rows - places]
        above, tied = score > last, score == last
        shared: Floats = above + tied * (places - above.sum()) / tied.sum()
        return shared


LIKELIEST = Threshold("probability", 0.5, "predicting the likeliest class")
ALERTS = Threshold("alerts", 0, "flagging as many rows as the rule does")


def parse_threshold(given: str | float | None) -> Threshold:
    text = "0.5" if given is None else re.sub(r"\s", "", str(given).lower())
    if text == "prevalence":
        return Threshold("prevalence", 0, "positive above the training prevalence")
    if re.fullmatch(_NUMBER, text) and 0 < float(text) < 1:
        return Threshold("probability", float(text), f"positive above a probability of {float(text):g}")
    if (found := re.fullmatch(rf"top[:=]{_NUMBER}%", text)) and 0 < float(found[1]) <= 100:
        return Threshold("share", float(found[1]) / 100, f"flagging the top {found[1]}% of each test part")
    if (found := re.fullmatch(r"top[:=](\d{1,12})", text)) and int(found[1]):
        return Threshold("count", int(found[1]), f"flagging the top {int(found[1]):,} rows of each test part")
    if found := re.fullmatch(rf"costs?[:=]{_NUMBER}[,:]{_NUMBER}", text):
        alarm, miss = float(found[1]), float(found[2])
        if min(alarm, miss) > 0 and np.isfinite(alarm + miss):
            cut = alarm / (alarm + miss)
            words = f"positive above {cut:.3g}, as a false positive costs {alarm:g} and a false negative {miss:g}"
            return Threshold("probability", cut, words, (alarm, miss))
    raise UsageError(
        f"Cannot read the threshold {given!r}. Give a probability between 0 and 1, `prevalence`, a capacity "
        "(top:10% or top:200), or the costs of a false positive and a false negative (costs:1,5)."
    )
