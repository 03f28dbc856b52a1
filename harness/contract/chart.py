"""A figure as data. Tasks and reports describe charts; one renderer draws them all in one style."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from harness.contract.options import Strict


def _finite_or_none(values: Any) -> list[float | None]:
    return [value if np.isfinite(value) else None for value in np.asarray(values, dtype=float).tolist()]


Numbers = Annotated[Any, BeforeValidator(_finite_or_none)]
"""Any sequence of numbers, kept as a JSON list. Thin curves to a few hundred points."""


class Series(Strict):
    label: str
    """A method's name gives the series that method's colour."""
    x: Numbers
    y: Numbers
    low: Numbers | None = None
    high: Numbers | None = None
    style: Literal["line", "step", "points", "bars"] = "line"
    reference: bool = False
    """Actuals, a diagonal, a zero line: drawn in neutral ink."""


class Panel(Strict):
    title: str = ""
    x_label: str
    y_label: str
    series: Sequence[Series]
    x_ticks: Sequence[str] = ()
    """Names for x = 0, 1, 2, ..."""
    log_x: bool = False
    sideways: bool = False
    """Draw x down the page and y across it, which suits long names."""


class Chart(Strict):
    name: str
    """Lower snake case; the file's name."""
    title: str
    caption: str = ""
    panels: Sequence[Panel]
    same_scale: bool = False
    """The panels share their y axis."""
    methods: Sequence[str] = ()
    """The report fills in the run's, so that each has the same colour in every figure."""
