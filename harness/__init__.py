"""Fit a ladder of baselines beside your method, and report what it really bought."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from harness.api.bench import bench as bench
    from harness.api.catalog import fetch as fetch
    from harness.api.catalog import listing as listing
    from harness.api.check import check as check
    from harness.api.compare import compare as compare
    from harness.api.run import Run as Run
    from harness.api.run import load as load
    from harness.api.scaffold import scaffold as scaffold
    from harness.contract.errors import Skip as Skip
    from harness.contract.errors import UsageError as UsageError

# Imported on first use, so that `harness --help` and each worker start quickly.
_HOMES = {
    "bench": "api.bench",
    "check": "api.check",
    "compare": "api.compare",
    "fetch": "api.catalog",
    "listing": "api.catalog",
    "load": "api.run",
    "Run": "api.run",
    "scaffold": "api.scaffold",
    "Skip": "contract.errors",
    "UsageError": "contract.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'harness' has no attribute {name!r}")
    return pkgutil.resolve_name(f"harness.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return __all__
