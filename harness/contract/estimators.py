"""What tasks share in accepting users' methods."""

import inspect
from typing import Any


def built(method: Any) -> Any:
    """A class, or a function that needs no arguments, is a factory and is called. Anything else is the method."""
    if isinstance(method, type):
        return method()
    if hasattr(method, "fit") or not callable(method):
        return method
    try:
        inspect.signature(method).bind()
    except (TypeError, ValueError):
        return method
    return method()
