import argparse
from typing import Any

import harness
from harness.cli import flags, output
from harness.report import terminal
from harness.report.blocks import Table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=["suites", "datasets", "tasks"], help="show only these")
    flags.add_json(parser)


def run(arguments: dict[str, Any]) -> int:
    listing = {kind: rows for kind, rows in harness.listing().items() if arguments["kind"] in (None, kind)}
    if arguments["json"]:
        output.print_json(listing)
    else:
        terminal.show(
            [
                Table(
                    kind,
                    kind.capitalize(),
                    list(rows[0]),
                    [[str(v or "") for v in row.values()] for row in rows],
                    labels=3,
                )
                for kind, rows in listing.items()
            ]
        )
    return 0
