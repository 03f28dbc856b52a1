import argparse
import sys
from typing import Any

import harness
from harness.cli import flags, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, or its parent for the latest run")
    parser.add_argument("--out", metavar="DIR", help="where to write (default: reports/<name>)")
    flags.add_json(parser)


def run(arguments: dict[str, Any]) -> int:
    stored = harness.load(arguments["run"])
    folder = stored.report(arguments["out"])
    output.show(stored, arguments["json"])
    print(f"Report: {folder / 'index.html'}", file=sys.stderr)
    return 0
