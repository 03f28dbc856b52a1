import argparse
import sys
from typing import Any

import harness
from harness.cli import flags, output


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", metavar="RUN", help="a run's folder, or its parent for the latest run")
    add("--against", metavar="OLD", help="fail if a method is worse than in this run or reference file")
    add(
        "--beats",
        action="append",
        metavar="BASELINE",
        help="fail unless the lift over it is established; a name, or floor, simple, process or strong (repeatable)",
    )
    add("--method", action="append", metavar="NAME", help="what to gate (repeatable; default: your methods)")
    add("--margin", default=0.0, metavar="X", help="differences up to this do not count: 0.005, or 1%% of the score")
    add("--metric", metavar="M", help="the metric to gate on (default: the reference's, or the primary one)")
    add("--save", metavar="FILE", help="write RUN as a small reference file to commit, unless the gate fails")
    flags.add_json(parser)


def run(arguments: dict[str, Any]) -> int:
    stored, save, as_json = harness.load(arguments.pop("run")), arguments.pop("save"), arguments.pop("json")
    only_saving = save is not None and arguments["against"] is None and not arguments["beats"]
    result = None if only_saving else stored.gate(**arguments)
    passed, saved = result is None or result.passed, None
    if save is not None and passed:
        saved = str(stored.save_reference(save, method=arguments["method"], metric=arguments["metric"]))
        print(f"Reference: {saved}", file=sys.stderr)
    if as_json:
        output.print_json({**({} if result is None else result.to_dict()), "saved": saved})
    elif result is not None:
        encoding = sys.stdout.encoding or "utf-8"
        print(result.to_markdown().encode(encoding, "xmlcharrefreplace").decode(encoding), end="")
    return 0 if passed else 1
