import argparse
from typing import Any

import harness
from harness.cli import flags, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "harness compare DATA --target COL [options]"
    flags.add_running(parser)
    parser.add_argument("--name", help="the run's name (default: the file's)")
    parser.add_argument(
        "--baseline",
        dest="baselines",
        action="append",
        metavar="NAME",
        help="run only these rungs (repeatable)",
    )
    flags.add_data(parser)


def run(arguments: dict[str, Any]) -> int:
    return output.run_and_show(harness.compare, arguments)
