"""Writing a report's folder, without touching files that are not ours."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.analysis.lifts import all_lifts
from harness.analysis.published import compare_published
from harness.contract.chart import Chart
from harness.contract.digest import digest
from harness.contract.errors import UsageError
from harness.contract.paths import write_atomically
from harness.report import html, latex, markdown, outline
from harness.report.blocks import Table
from harness.report.charts import shown_in
from harness.report.drawing import drawn
from harness.report.spreadsheet import to_csv
from harness.store.results import Results

_LEDGER = ".harness-report.json"


def write_report(results: Results, folder: Path) -> Path:
    ledger = _read_ledger(folder)
    title, blocks = results.manifest.title, outline.full(results)
    charts = shown_in(results, blocks)
    files, drawn_from = _figures(charts, folder, ledger, results.manifest.provenance.jobs)
    svgs = {chart.name: files[f"figures/{chart.name}.svg"] for chart in charts}
    tables = [block for block in blocks if isinstance(block, Table)]
    published = compare_published(results)
    texts = {
        "index.html": html.page(title, blocks, svgs),
        "report.md": markdown.render(blocks, title),
        "report.tex": latex.document(title, tables),
        "scores.csv": to_csv(results.scores),
        "lifts.csv": to_csv(all_lifts(results)),
        **({"published.csv": to_csv(published)} if len(published) else {}),
    }
    for table in tables:
        stem = re.sub(r"\W+", "_", table.name)
        taken = sum(name.startswith(f"tables/{stem}") and name.endswith(".tex") for name in texts)
        texts[f"tables/{stem}{f'_{taken + 1}' * bool(taken)}.tex"] = latex.tabular(table)
    files |= {name: text.encode() for name, text in texts.items()}
    _replace(folder, files, ledger, drawn_from)
    return folder


def _read_ledger(folder: Path) -> dict[str, list[str]]:
    """Each file that we last wrote here, with the hashes of its content and of what it was drawn from."""
    try:
        ledger: dict[str, list[str]] = json.loads((folder / _LEDGER).read_bytes())
    except (OSError, ValueError):
        return {}
    return ledger


def _unchanged(folder: Path, name: str, ledger: Mapping[str, list[str]]) -> bool:
    return name in ledger and (folder / name).is_file() and digest((folder / name).read_bytes()) == ledger[name][0]


def _figures(
    charts: Sequence[Chart], folder: Path, ledger: Mapping[str, list[str]], jobs: int
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Drawing is most of a rerun's time, so a figure that would come out the same is kept."""
    style = [(Path(__file__).parent / name).read_bytes() for name in ("figures.py", "palette.py")]
    files: dict[str, bytes] = {}
    drawn_from: dict[str, str] = {}
    missing = []
    for chart in charts:
        names = {kind: f"figures/{chart.name}.{kind}" for kind in ("png", "svg")}
        key = digest(chart.model_dump_json(), style)
        drawn_from |= dict.fromkeys(names.values(), key)
        if all(_unchanged(folder, name, ledger) and ledger[name][1] == key for name in names.values()):
            files |= {name: (folder / name).read_bytes() for name in names.values()}
        else:
            missing.append(chart)
    for chart, rendered in zip(missing, drawn(missing, jobs), strict=True):
        files |= {f"figures/{chart.name}.{kind}": content for kind, content in rendered.items()}
    return files, drawn_from


def _replace(
    folder: Path, files: Mapping[str, bytes], ledger: Mapping[str, list[str]], drawn_from: Mapping[str, str]
) -> None:
    for name in files:
        if name not in ledger and (folder / name).exists():
            raise UsageError(
                f"{folder / name} is not a file of ours, so the report was not written. "
                "Move it, or render elsewhere with `harness report RUN --out DIR`."
            )
    entries = {name: [digest(content), drawn_from.get(name, "")] for name, content in files.items()}
    try:
        # Claimed before they are written, so that an interrupted report can be written again.
        write_atomically(folder / _LEDGER, json.dumps({**ledger, **entries}).encode())
        for name, content in files.items():
            write_atomically(folder / name, content)
        for name in ledger.keys() - files.keys():
            if _unchanged(folder, name, ledger) and (folder / name).resolve().is_relative_to(folder.resolve()):
                (folder / name).unlink()
        write_atomically(folder / _LEDGER, json.dumps(entries, indent=0).encode())
    except OSError as error:
        raise UsageError(f"Cannot write the report to {folder} ({error.strerror}).") from None
