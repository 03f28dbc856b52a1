"""Blocks as one self-contained page."""

import base64
from collections.abc import Mapping, Sequence
from html import escape

import jinja2

from harness.report import outline
from harness.report.blocks import Block, Figure, flattened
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
    from harness.report import figures

    blocks = outline.full(results)
    svgs = {b.chart.name: figures.render(b.chart)["svg"] for b in flattened(blocks) if isinstance(b, Figure)}
    source = escape(page(results.manifest.title, blocks, svgs))
    return f'<iframe sandbox="allow-scripts" style="width:100%;height:42rem;border:0" srcdoc="{source}"></iframe>'
