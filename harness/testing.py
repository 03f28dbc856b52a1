"""Assertions for your own tests. A failure's message is the whole finding. They work in pytest and in unittest."""

from pathlib import Path
from typing import Any

from harness.api.check import Contract, check
from harness.api.gate import Gate
from harness.api.run import Run, load

# pytest then points at the caller's line.
__tracebackhide__ = True


def assert_gate(run: Run | str | Path, against: Run | str | Path | None = None, **options: Any) -> Gate:
    """Fail unless `run.gate(against, **options)` passes."""
    result = (run if isinstance(run, Run) else load(run)).gate(against, **options)
    if not result:
        raise AssertionError(result.to_markdown())
    return result


def assert_contract(method: Any, data: Any = None, **options: Any) -> Contract:
    """Fail unless `harness.check(method, data, **options)` passes."""
    result = check(method, data, **options)
    if not result:
        raise AssertionError(repr(result))
    return result
