import argparse
from typing import Any

import harness
from harness.cli import flags, output, selection


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", metavar="SUITE", help=selection.SUITE_HELP)
    flags.add_json(parser)
    selection.add_selection(parser)


def run(arguments: dict[str, Any]) -> int:
    as_json = arguments.pop("json")
    rows = harness.fetch(**arguments)
    if as_json:
        output.print_json({"rows": rows})
    else:
        print("\n".join(f"{name}: {count:,} rows, ready" for name, count in rows.items()))
    return 0
