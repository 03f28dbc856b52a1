import argparse
from typing import Any

import harness
from harness.cli import flags, output


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", help="a name from `harness list`, or a .toml file")
    parser.add_argument(
        "--only", action="append", default=[], metavar="DATASET", help="fetch just this one (repeatable)"
    )
    flags.add_json(parser)


def run(arguments: dict[str, Any]) -> int:
    rows = harness.fetch(arguments["suite"], arguments["only"])
    if arguments["json"]:
        output.print_json({"rows": rows})
    else:
        print("\n".join(f"{name}: {count:,} rows, ready" for name, count in rows.items()))
    return 0
