"""The `harness` command. Each subcommand is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from harness.contract.errors import UsageError

# Only the chosen command's module is imported, which keeps `harness --help` instant.
COMMANDS = {
    "bench": "run a suite: its baselines, and your methods beside them",
    "compare": "run the ladder of baselines on your own data",
    "gate": "fail if a method has become worse, or does not beat a baseline",
    "report": "render a stored run",
    "check": "test that your method keeps a task's contract",
    "scaffold": "write a standalone script with compare's split and baselines",
    "list": "show the suites, datasets and tasks",
    "fetch": "download a suite's data, to run it offline later",
}
_FITTING = ("bench", "compare", "check")
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def program() -> int:
    """The command in a process of its own, which may be set up for a quick start and a quick end."""
    # Libraries make a million objects that live to the end, and each full collection walks through them all.
    gc.set_threshold(10_000, 10, 100)
    try:
        return main(sys.argv[1:], owns_process=True)
    finally:
        gc.freeze()


def main(argv: Sequence[str], owns_process: bool = False) -> int:
    parser = argparse.ArgumentParser(
        prog="harness",
        description="Fit a ladder of baselines beside your method, and report what it really bought.",
        epilog="Exit codes: 0 done; 1 a cell or a gate failed, or a published value differs; 2 unusable input.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            subparser = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
            if argv and argv[0] == name:
                command = importlib.import_module(f"{__name__}.{name}")
                command.configure(subparser)
        arguments = vars(parser.parse_args(argv))
        if arguments.pop("version"):
            print(importlib.import_module("importlib.metadata").version("baseline-harness"))
            return 0
        if arguments.pop("command") is None:
            parser.error(f"choose a command: {', '.join(COMMANDS)}")
        with ExitStack() as stack:
            if owns_process and argv[0] in _FITTING:
                stack.enter_context(importlib.import_module(f"{__name__}.warming").workers_for(arguments))
            return int(command.run(arguments))
    except UsageError as error:
        print(f"harness: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("harness: interrupted. The same command resumes from the cached cells.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has left; without this Python complains again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
