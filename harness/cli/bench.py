import argparse
from typing import Any

import harness
from harness.cli import flags, output, selection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", nargs="?", default="starter", help=selection.SUITE_HELP)
    parser.add_argument("--tune", action="store_true", default=None, help="add the tuned rung, where there is one")
    parser.add_argument(
        "--search", choices=["raced", "exhaustive"], help="how tuned rungs spend their fits (default: raced)"
    )
    parser.add_argument(
        "--baseline", dest="baselines", action="append", metavar="NAME", help="run only these rungs (repeatable)"
    )
    flags.add_running(parser)
    selection.add_selection(parser)


def run(arguments: dict[str, Any]) -> int:
    return output.run_and_show(harness.bench, arguments)
