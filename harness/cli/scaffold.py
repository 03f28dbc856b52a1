import argparse
import sys
from typing import Any

import harness
from harness.cli import flags


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "harness scaffold DATA --target COL [--out FILE.py] [options]"
    parser.epilog = "The script has the constant, linear and boosted rungs. Options of other rungs do not change it."
    parser.add_argument("--out", metavar="FILE", help="where to write the script (default: standard output)")
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    flags.add_data(parser, ("classify", "regress"))


def run(arguments: dict[str, Any]) -> int:
    script = harness.scaffold(**arguments)
    if arguments["out"] is None:
        print(script, end="")
    else:
        print(f"Wrote {arguments['out']}. Run it with: python {arguments['out']}", file=sys.stderr)
    return 0
