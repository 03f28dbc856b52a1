"""Drawing charts with matplotlib, in one style."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.contract.chart import Chart, Panel, Series
from harness.report.palette import INK, looks

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    # Users' names may hold dollar signs.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "harness",
}
_WIDTH = 8.0
_LONGEST_LABEL = 28


def draw(chart: Chart) -> Figure:
    panels = chart.panels
    columns = 1 if len(panels) == 1 else 2
    rows = [panels[first : first + columns] for first in range(0, len(panels), columns)]
    heights = [max(_height(panel, columns) for panel in row) for row in rows]
    styles = looks([series.label for panel in panels for series in panel.series if not series.reference], chart.methods)
    # Baselines of different tasks share looks, so one legend for them all would be ambiguous.
    apart = columns > 1 and len(set(styles.values())) < len(styles)
    with _styled():
        figure = Figure(layout="constrained")
        grid = figure.add_gridspec(len(rows), columns, height_ratios=heights)
        legend: dict[str, Any] = {}
        for position, panel in enumerate(panels):
            axes = figure.add_subplot(
                grid[divmod(position, columns)], sharey=figure.axes[0] if position and chart.same_scale else None
            )
            own = {} if apart else legend
            for series in panel.series:
                handle = _draw_series(
                    axes, panel, series, (INK, "o", "--") if series.reference else styles[series.label]
                )
                if series.label and not panel.sideways:
                    own.setdefault(series.label, handle)
            _label(axes, panel, columns)
            if apart and own:
                axes.legend(own.values(), map(_short, own), loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7)
        legend_rows = 0
        if legend:
            labels = [_short(label) for label in legend]
            across = max(1, min(len(labels), int(_WIDTH * 13) // (max(map(len, labels)) + 8)))
            legend_rows = -(-len(labels) // across)
            figure.legend(legend.values(), labels, loc="outside lower center", ncols=across)
        figure.suptitle(textwrap.fill(chart.title, 85), x=0.01, ha="left", fontsize=11, fontweight="bold")
        figure.set_size_inches(_WIDTH, sum(heights) + 0.35 + 0.22 * legend_rows)
    return figure


def render(chart: Chart) -> dict[str, bytes]:
    """The chart as PNG and as SVG."""
    figure, files = draw(chart), {}
    with _styled():
        for kind, metadata in (("png", {"Software": None}), ("svg", {"Date": None, "Creator": None})):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=kind, dpi=130, metadata=metadata)
            files[kind] = buffer.getvalue()
            # The layout is most of the time, and is the same for both.
            figure.set_layout_engine("none")
    return files


@contextmanager
def _styled() -> Iterator[None]:
    # From the defaults, so that a figure does not depend on the settings of the process that draws it.
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The SVG keeps such text, and the page shows it in the reader's own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def _height(panel: Panel, columns: int) -> float:
    return 0.9 + 0.24 * max(len(panel.x_ticks), 3) if panel.sideways else 3.6 if columns == 1 else 2.7


def _short(label: str) -> str:
    label = " ".join(label.split())
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"


def _draw_series(axes: Axes, panel: Panel, series: Series, look: tuple[str, str, str]) -> Any:
    colour, marker, dashes = look
    x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
    point = (y, x) if panel.sideways else (x, y)
    low, high = (None if side is None else np.array(side, dtype=float) for side in (series.low, series.high))
    if series.style == "bars":
        siblings = [other.label for other in panel.series if other.style == "bars"]
        width = 0.8 / len(siblings)
        x = x - 0.4 + width * (siblings.index(series.label) + 0.5)
        handle: Any = (axes.barh if panel.sideways else axes.bar)(x, y, width, color=colour)
    elif series.style == "points":
        size = 6 if len(x) < 10 else 4
        (handle,) = axes.plot(*point, linestyle="", marker=marker, color=colour, markersize=size, alpha=0.9)
    else:
        dashed = dashes if len(x) <= 2 or not series.reference else "-"
        step = "steps-post" if series.style == "step" else "default"
        (handle,) = axes.plot(
            *point, color=colour, linestyle=dashed, drawstyle=step, linewidth=1 if series.reference else 1.5
        )
    if low is not None and high is not None:
        if series.style in ("line", "step"):
            axes.fill_between(
                x,
                low,
                high,
                color=colour,
                alpha=0.15,
                linewidth=0,
                step="post" if series.style == "step" else None,
            )
        else:
            (axes.hlines if panel.sideways else axes.vlines)(
                x, low, high, color=INK if series.style == "bars" else colour
            )
    return handle


def _label(axes: Axes, panel: Panel, columns: int) -> None:
    across, along = (axes.yaxis, axes.xaxis) if panel.sideways else (axes.xaxis, axes.yaxis)
    axes.set_title(textwrap.fill(panel.title, 76 // columns))
    across.set_label_text(panel.x_label)
    along.set_label_text(textwrap.fill(panel.y_label, 38 if panel.sideways or columns == 1 else 28))
    if panel.log_x:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.minorticks_off()
        low, high = axes.get_xlim()
        axes.set_xlim(low, max(high, 11 * 10 ** np.ceil(np.log10(low))) if high < 100 * low else high)
    elif columns > 1:
        axes.locator_params(axis="x", nbins=5)
    if panel.x_ticks:
        across.set_ticks(range(len(panel.x_ticks)), [_short(tick) for tick in panel.x_ticks])
        if panel.sideways:
            axes.set_ylim(len(panel.x_ticks) - 0.5, -0.5)
        elif sum(len(tick) + 2 for tick in panel.x_ticks) > 90 // columns:
            axes.tick_params(axis="x", labelrotation=90)
