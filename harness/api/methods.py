"""Users' methods, from objects or from references to them."""

import importlib.util
import operator
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.contract import plugins
from harness.contract.errors import UsageError


def resolve_methods(methods: Mapping[str, Any] | None) -> dict[str, Any]:
    """A string is `file.py:object`, `module:object`, or the name of an entry point."""
    return {name: _load(method) if isinstance(method, str) else method for name, method in (methods or {}).items()}


def _load(reference: str) -> Any:
    place, colon, attribute = reference.rpartition(":")
    if not colon:
        return plugins.resolve("method", reference, {})
    try:
        if not place.endswith(".py"):
            sys.path.append(str(Path.cwd()))
            return pkgutil.resolve_name(reference)
        path = Path(place).resolve()
        spec = importlib.util.spec_from_file_location(f"_method_{path.stem}", path)
        assert spec and spec.loader
        sys.path.insert(0, str(path.parent))
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return operator.attrgetter(attribute)(module)
    except Exception as error:
        raise UsageError(f"Cannot load the method {reference}: {type(error).__name__}: {error}") from error
