"""Blocks as one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

import jinja2

from harness.report import outline
from harness.report.blocks import Block
from harness.report.charts import shown_in
from harness.report.drawing import drawn
from harness.store.results import Results


def page(title: str, blocks: Sequence[Block], svgs: Mapping[str, bytes]) -> str:
    """Figures are embedded as images, in which nothing can run."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("harness.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    images = {name: base64.b64encode(svg).decode() for name, svg in svgs.items()}
    return environment.get_template("page.html").render(title=title, blocks=blocks, images=images)


def embedded(results: Results) -> str:
    """The page in a frame of its own, so that its style does not reach the notebook around it."""
    blocks = outline.full(results)
    charts = shown_in(results, blocks)
    files = drawn(charts, results.manifest.provenance.jobs)
    svgs = {chart.name: own["svg"] for chart, own in zip(charts, files, strict=True)}
    source = escape(page(results.manifest.title, blocks, svgs))
    return f'<iframe sandbox="allow-scripts" style="width:100%;height:42rem;border:0" srcdoc="{source}"></iframe>'
