"""Each method's colour, marker and dashes. Colours are Okabe and Ito's and Paul Tol's colour-blind-safe sets."""

from collections.abc import Sequence
from itertools import cycle, product

INK = "#222222"
Look = tuple[str, str, str]

_GREY, _SKY, _BLUE, _GREEN, _ORANGE = "#999999", "#56B4E9", "#0072B2", "#009E73", "#E69F00"
_PINK, _INDIGO, _OLIVE, _WINE, _RED = "#CC79A7", "#332288", "#999933", "#882255", "#D55E00"

# Names on one line never share a ladder. Trivial rungs are grey, simple ones blue, strong ones green.
_BASELINES: dict[Look, str] = {
    (_GREY, "s", "-"): "majority mean kaplan_meier treat_none one_cluster",
    (_GREY, "D", "--"): "prior median treat_all zero",
    (_GREY, "X", ":"): "random drift",
    (_ORANGE, "P", "-"): "rule current",
    (_OLIVE, "v", "-"): "stump last_value naive recent iqr",
    (_SKY, "^", "-"): "one_feature moving_average popular",
    (_BLUE, "o", "-"): "linear cox response bm25 robust_z kmeans",
    (_GREEN, "D", "-"): "boosted two_models item_knn isolation_forest theta",
    (_INDIGO, "*", "-"): "boosted_tuned class_transform rp3beta knn seasonal_naive",
    (_PINK, "<", "--"): "ses transitions",
    (_SKY, ">", "--"): "naive2 segment_popular",
    (_OLIVE, "P", "--"): "size_times_rate",
    (_BLUE, "h", "--"): "croston",
    (_GREEN, "p", "--"): "sba",
    (_PINK, "o", ":"): "nlinear",
    (_INDIGO, "d", ":"): "dlinear",
}
_FIXED = {name: look for look, names in _BASELINES.items() for name in names.split()}


def looks(drawn: Sequence[str], methods: Sequence[str] = ()) -> dict[str, Look]:
    """A baseline looks the same in every figure, as do a run's other `methods`. The rest take the next free look."""
    labels = list(dict.fromkeys([*methods, *drawn] if set(drawn) & set(methods) else drawn))
    found = {label: _FIXED[label] for label in labels if label in _FIXED}
    colours = (
        (_RED, _WINE, _PINK, _ORANGE) if found else (_RED, _BLUE, _GREEN, _WINE, _ORANGE, _SKY, _INDIGO, _OLIVE, _PINK)
    )
    strokes = (("o", "-"), ("s", "--"), ("^", ":"), ("D", "-."), ("v", "--"), ("P", ":"))
    spare = cycle((colour, marker, dashes) for (marker, dashes), colour in product(strokes, colours))
    every = {label: found.get(label) or next(spare) for label in labels}
    return {label: every[label] for label in drawn}
