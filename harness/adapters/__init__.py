"""Adapters turn a source into a `Source`. Each is a function whose keywords are a card's `source` and `files`."""

from __future__ import annotations

import inspect
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING

from harness.contract import plugins
from harness.contract.errors import UsageError

if TYPE_CHECKING:
    from harness.catalog.schema import Card
    from harness.contract.data import Source


def find_adapter(name: str) -> Callable[..., Source]:
    """`pmlb` is this package's `pmlb.load`, and `packaged.sklearn` its `packaged.sklearn`; else a plug-in."""
    module, _, function = name.partition(".")
    built_in = {found.name: f"{__name__}.{found.name}:load" for found in pkgutil.iter_modules(__path__)}
    if module in built_in:
        built_in[name] = f"{__name__}.{module}:{function or 'load'}"
    adapter: Callable[..., Source] = plugins.resolve("adapter", name, built_in)
    return adapter


def load_source(card: Card) -> Source:
    adapter = find_adapter(card.adapter)
    try:
        inspect.signature(adapter).bind(**card.source, **card.files)
    except TypeError as error:
        raise UsageError(f"The `source` of {card.name!r} does not fit {card.adapter!r}: {error}.") from None
    paths = {}
    if card.files:
        from harness.adapters.downloads import fetch

        paths = {name: fetch(file) for name, file in card.files.items()}
    return adapter(**card.source, **paths)
