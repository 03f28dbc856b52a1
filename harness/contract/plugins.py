"""Finding things by name: built in as `module:object`, or through another package's entry points."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from harness.contract.errors import UsageError, unknown


def advertised(kind: str) -> dict[str, str]:
    """Names and references in the entry-point group `harness.<kind>s`."""
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=f"harness.{kind}s")}


def resolve(kind: str, name: str, built_in: Mapping[str, str]) -> Any:
    references = built_in if name in built_in else {**advertised(kind), **built_in}
    if name not in references:
        raise unknown(kind, name, references)
    try:
        return pkgutil.resolve_name(references[name])
    except (ImportError, AttributeError) as error:
        raise UsageError(f"The {kind} {name!r} ({references[name]}) failed to load: {error}") from error
