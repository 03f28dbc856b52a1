import argparse
import sys
from contextlib import redirect_stdout
from typing import Any

import harness
from harness.cli import flags, output
from harness.contract.errors import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "harness check --method NAME=REF (--task TASK | DATA --target COL [options])"
    flags.add_methods(parser)
    parser.add_argument(
        "--timeout", type=float, default=argparse.SUPPRESS, metavar="S", help="for one fit (default: 600)"
    )
    flags.add_json(parser)
    flags.add_data(parser, optional=True)


def run(arguments: dict[str, Any]) -> int:
    methods, as_json = arguments.pop("methods"), arguments.pop("json")
    if not methods:
        raise UsageError("Name the method to check, as in `harness check --method model.py:model --task classify`.")
    # Users' files may print as they load.
    with redirect_stdout(sys.stderr):
        results = {name: harness.check(method, **arguments) for name, method in methods.items()}
    passed = all(results.values())
    if as_json:
        output.print_json({"passed": passed, "methods": {name: own.to_dict() for name, own in results.items()}})
    else:
        print("\n\n".join(f"{name}\n{own}" for name, own in results.items()))
    return 0 if passed else 1
