"""How commands print."""

import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api.run import Run


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False))


def show(run: "Run", as_json: bool) -> None:
    if as_json:
        print_json(run.to_dict())
    else:
        from harness.report import outline, terminal

        terminal.show(outline.summary(run.results))


def run_and_show(call: Callable[..., "Run"], arguments: dict[str, Any]) -> int:
    as_json, rendered = arguments.pop("json"), not arguments.pop("no_report")
    # Users' files may print as they load.
    with redirect_stdout(sys.stderr):
        run = call(progress=True, **arguments)
    show(run, as_json)
    sys.stdout.flush()
    print(f"Run: {run.path}", file=sys.stderr)
    if rendered:
        print(f"Report: {run.report() / 'index.html'}", file=sys.stderr)
    return 0 if run.ok else 1
