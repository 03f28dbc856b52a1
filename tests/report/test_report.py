import csv
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest
from forecasting import COLUMNS, long, seasonal
from markdown_it import MarkdownIt
from samples import QUICK, table
from sklearn.naive_bayes import GaussianNB

import harness
from harness.engine.slot import Slot
from harness.report import figures, markdown, outline, terminal
from harness.report.blocks import Figure, Table, Text

REFERENCE = Path(__file__).parents[2] / "results/reference/pmlb6"
AWKWARD = r"=<b>$x_$ | 5% [red]"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A report in which a method, a column and the run all have a name that some format would act on."""
    folder = tmp_path_factory.mktemp("awkward")
    frame = table().rename(columns={"z": "<script>z</script>"})
    run = harness.compare(frame, "y", methods={AWKWARD: GaussianNB()}, name="../a&b", out=folder, cache=False, **QUICK)
    return run, run.report(folder / "report")


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return harness.load(REFERENCE).report(tmp_path_factory.mktemp("reference"))


def test_users_text_stays_text(awkward):
    run, folder = awkward
    page = (folder / "index.html").read_text()
    assert html.escape(AWKWARD) in page
    assert "<b>" not in page
    assert page.count("<script>") == 1
    rendered = MarkdownIt("commonmark").enable("table").render((folder / "report.md").read_text())
    assert f"<strong>{html.escape(AWKWARD)}</strong></td>" in rendered
    assert "<script>" not in rendered
    assert f"'{AWKWARD}" in {row["method"] for row in csv.DictReader((folder / "scores.csv").read_text().splitlines())}
    assert r"\textless{}b\textgreater{}\$x\_\$ \textbar{} 5\%" in (folder / "report.tex").read_text()
    assert AWKWARD in list(ElementTree.parse(folder / "figures/ladder.svg").getroot().itertext())
    assert AWKWARD in str(run)
    assert "<script>" not in run._repr_html_()


@pytest.mark.parametrize("text", ["# a", "- a", "1. a", "_a_ *b* `c`", "[a](b) ![c](d)", "a_b", "&amp;", "---", "> a"])
def test_markdown_reads_back_as_the_same_text(text):
    assert MarkdownIt().render(markdown.render([Text(text)])) == f"<p>{html.escape(text)}</p>\n"


def test_a_wide_table_fits_the_terminal_and_loses_no_number():
    numbers = [f"0.{number:03} ± 0.001" for number in range(15)]
    text = terminal.as_text([Table("t", "T", ["dataset", *(f"method_{n}" for n in range(15))], [["d" * 70, *numbers]])])
    assert max(map(len, text.splitlines())) <= 80
    assert all(number in text for number in numbers)


def test_the_articles_table_bolds_each_rows_best_rounded_auc(reference):
    lines = (reference / "report.md").read_text().splitlines()
    for title in ("Census income", "Telecom churn", "Spam email", "Gamma telescope", "Hypothyroid", "Phoneme"):
        cells = next(line for line in lines if line.startswith(f"| {title} |")).strip("| ").split(" | ")[1:]
        aucs = [float(cell.strip("*").split(" / ")[1]) for cell in cells]
        assert [cell.startswith("**") for cell in cells] == [auc == max(aucs) for auc in aucs]
    assert {path.name for path in (reference / "figures").iterdir()} >= {"ladder.png", "tuning.svg", "cost.png"}
    assert not re.search(r'(src|href)="(?!data:)', (reference / "index.html").read_text())


def test_a_report_leaves_other_files_alone(awkward, cli):
    run, folder = awkward
    shutil.copytree(folder, "again")
    Path("again/notes.txt").write_text("mine")
    assert cli("report", run.path, "--out", "again").code == 0
    assert Path("again/notes.txt").read_text() == "mine"
    Path("again/.harness-report.json").unlink()
    Path("again/index.html").write_text("mine")
    assert cli("report", run.path, "--out", "again").code == 2
    assert Path("again/index.html").read_text() == "mine"


def test_many_methods_on_a_mixed_suite_get_one_verdict_that_counts_only_where_they_apply():
    Path("mixed.toml").write_text('datasets = ["packaged.sklearn:diabetes", "wdbc", "wine"]')
    methods = {f"bayes{n}": GaussianNB(var_smoothing=10.0**-n) for n in (0, 3, 6, 9)}
    run = harness.bench("mixed.toml", methods=methods, baselines=["prior", "mean", "linear"], splits=5)
    text = " ".join(run.to_markdown().split())
    wins = run.lifts.query("over == 'prior' and metric in ('roc_auc', 'log_loss') and verdict == 'better'")
    best = re.search(r"Of your 4 methods, (\w+) has", text)[1]
    assert f"It beats the floor on {wins[wins['method'] == best]['dataset'].nunique()} of 2 datasets" in text
    assert text.count("this dataset needs a regressor") == 1
    (overview,) = (block for block in outline.full(run.results) if getattr(block, "name", "") == "summary")
    assert [row[0].text for row in overview.rows] == ["wdbc", "wine", "diabetes"]
    assert overview.rows[-1][1].text == "linear"


def test_helpers_draw_the_same_figures_as_this_process(reference):
    charts = [block.chart for block in outline.full(harness.load(REFERENCE).results) if isinstance(block, Figure)]
    with matplotlib.rc_context({"lines.markersize": 30, "figure.facecolor": "red"}):
        here = figures.render(charts[0])
    helper = Slot()
    assert helper.call(figures.render, charts[0]) == here
    assert helper.call(figures.render, None) is None
    helper.close()
    assert here["png"] == (reference / f"figures/{charts[0].name}.png").read_bytes()


PROBE = """<iframe id="f" style="width:WIDTHpx;height:800px;border:0" src="page.html"></iframe><script>
f.onload = () => {
  const page = f.contentDocument, table = page.querySelector("table");
  page.querySelectorAll("details").forEach((section) => (section.open = true));
  table.rows[0].cells[2].click();
  document.body.textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: [...page.images].map((image) => image.naturalWidth),
    sorted: [...table.tBodies[0].rows].map((row) => +row.cells[2].dataset.value),
  });
};</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_fits_shows_its_figures_and_sorts(reference, width):
    shutil.copy(reference / "index.html", "page.html")
    Path("probe.html").write_text(PROBE.replace("WIDTH", str(width)))
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync allow-file-access-from-files dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [CHROMIUM, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={Path('profile').absolute()}"]
    dom = subprocess.run(
        [*command, Path("probe.html").absolute().as_uri()], capture_output=True, text=True, timeout=120
    )
    found = json.loads(re.search(r"<body>(.*)</body>", dom.stdout, re.DOTALL)[1])
    assert found["overflow"] == 0
    assert min(found["images"]) > 0
    assert found["sorted"] == sorted(found["sorted"])
    assert len(found["sorted"]) == 6


def test_a_method_has_one_colour_in_every_figure():
    table = long(seasonal(4)).assign(plan=50.0)
    methods = {"mine": lambda history, horizon: history[-horizon:]}
    run = harness.compare(table, **COLUMNS, horizon=3, forecast_col="plan", methods=methods, jobs=1)
    colours = []
    for name in ("cost", "error_by_horizon"):
        (legend,) = run.plot(name).legends
        pairs = zip(legend.texts, legend.legend_handles, strict=True)
        colours.append({text.get_text(): handle.get_color() for text, handle in pairs})
    assert colours[0]["mine"] == colours[1]["mine"] != colours[0]["plan"] == colours[1]["plan"]
