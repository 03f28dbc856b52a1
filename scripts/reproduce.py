"""Run every suite that has published values (or those named), and write reports/scoreboard.md."""

import sys
from pathlib import Path

import harness
from harness.catalog.loading import load_suite, suite_names
from harness.report import markdown, terminal
from harness.report.scoreboard import scoreboard

# It downloads 72 datasets to check one value, which `openml_task3` checks too.
ONLY_IF_NAMED = {"openml_cc18"}

runs, unavailable = [], {}
for name in sys.argv[1:] or [own for own in suite_names() if own not in ONLY_IF_NAMED and load_suite(own).published]:
    print(f"Running {name}", file=sys.stderr)
    try:
        runs.append(harness.bench(name))
    except harness.UsageError as error:
        unavailable[name] = str(error).partition("\n")[0]
    else:
        runs[-1].report()

blocks = scoreboard([run.results for run in runs], unavailable)
terminal.show(blocks)
Path("reports").mkdir(exist_ok=True)
Path("reports/scoreboard.md").write_text(markdown.render(blocks, "Published values against ours"), encoding="utf-8")
sys.exit(bool(unavailable) or not all(run.ok for run in runs))
