import argparse
from typing import Any

import harness
from harness.cli import flags, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite",
        metavar="SUITE",
        nargs="?",
        default="starter",
        help="a name from `harness list`, or a .toml file",
    )
    parser.add_argument("--only", action="append", default=[], metavar="DATASET", help="run just this one (repeatable)")
    parser.add_argument(
        "--search", choices=["raced", "exhaustive"], help="how tuned rungs spend their fits (default: raced)"
    )
    flags.add_running(parser)


def run(arguments: dict[str, Any]) -> int:
    return output.run_and_show(harness.bench, arguments)
