"""Numbers and verdicts as people read them."""

import math

from harness.analysis.lifts import Lift
from harness.contract.metric import MetricInfo

MISSING = "n/a"


def decimals(magnitude: float) -> int:
    """Three decimals for fractions, and about four significant digits for anything larger or much smaller."""
    if not math.isfinite(magnitude) or magnitude == 0:
        return 3
    exponent = math.floor(math.log10(abs(magnitude)))
    return max(0, 3 - exponent) if exponent >= 0 else max(3, 1 - exponent)


def number(value: float, metric: MetricInfo, scale: float | None = None, signed: bool = False) -> str:
    """`scale` is the size of the numbers that this one stands among. Signed percentages are points."""
    if math.isnan(value):
        return MISSING
    sign = "+" if signed else ""
    if metric.percent:
        return f"{100 * value:{sign}z.1f}{'' if signed else '%'}"
    whole = not metric.lifts and (value % 1 == 0 or (value if scale is None else scale) >= 10)
    return f"{value:{sign}z,.{0 if whole else decimals(value if scale is None else scale)}f}"


def interval(lift: Lift, metric: MetricInfo, scale: float | None = None) -> str:
    """`+0.112 ± 0.020`, or the estimate alone where there is no interval."""
    scale = max(abs(lift.estimate), lift.high - lift.estimate) if scale is None else scale
    estimate = number(lift.estimate, metric, scale, signed=True)
    if math.isnan(lift.high):
        return estimate
    return f"{estimate} ± {number(lift.high - lift.estimate, metric, scale, signed=True)[1:]}"


def unit(metric: MetricInfo) -> str:
    """Of a lift."""
    return f"{'points of ' * metric.percent}{metric.label}"


def seconds(value: float) -> str:
    return MISSING if math.isnan(value) else "<0.01" if value < 0.005 else f"{value:,.{2 if value < 10 else 0}f}"
