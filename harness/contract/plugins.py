"""Finding things by name: built in as `module:object`, or through another package's entry points."""

import os
import pkgutil
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from harness.contract.errors import UsageError, unknown


def advertised(kind: str) -> dict[str, str]:
    """Names and references in the entry-point group `harness.<kind>s`."""
    state = tuple((folder, Path(folder).stat().st_mtime_ns) for folder in sys.path if os.access(folder or ".", os.R_OK))
    return {name: reference for group, name, reference in _entry_points(state) if group == f"harness.{kind}s"}


@lru_cache(maxsize=1)
def _entry_points(import_path_state: object) -> list[tuple[str, str, str]]:
    """Reading every package's metadata is slow, so it is done again only after an installation."""
    from importlib.metadata import entry_points

    points = entry_points()
    ours = [point for group in points.groups if group.startswith("harness.") for point in points.select(group=group)]
    return [(point.group, point.name, point.value.partition("[")[0].replace(" ", "")) for point in ours]


def resolve(kind: str, name: str, built_in: Mapping[str, str]) -> Any:
    references = built_in if name in built_in else {**advertised(kind), **built_in}
    if name not in references:
        raise unknown(kind, name, references)
    try:
        return pkgutil.resolve_name(references[name])
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"The {kind} {name!r} ({references[name]}) failed to load: {cause}") from error
