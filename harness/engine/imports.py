"""Keeping each method's imports apart, so that two folders may both have a `model.py` and a `helper.py`."""

import pickle
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.engine.sources import COMPILED, is_users


@dataclass(frozen=True)
class Imported:
    """A method, with the import state that it was loaded in."""

    method: object
    folders: Sequence[str] = ()
    names: Collection[str] = ()
    """Top-level names of its own modules."""
    modules: Mapping[str, ModuleType] = field(default_factory=dict)


def users_modules(names: Collection[str]) -> dict[str, ModuleType]:
    """Loaded modules under these top-level names. Libraries are left out, and so is what cannot be loaded twice."""
    if not names:
        return {}
    loaded = {name: module for name, module in list(sys.modules.items()) if name.partition(".")[0] in names}
    fixed = {"__main__"} | {name.partition(".")[0] for name, module in loaded.items() if not _reloadable(module)}
    return {name: module for name, module in loaded.items() if name.partition(".")[0] not in fixed}


def _reloadable(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return is_users(Path(file).resolve()) and not file.endswith(COMPILED) if file else hasattr(module, "__path__")


@contextmanager
def on_path(folders: Sequence[str]) -> Iterator[None]:
    before = list(sys.path)
    sys.path[:0] = folders
    try:
        yield
    finally:
        sys.path[:] = before


@contextmanager
def in_place_of(names: Collection[str], modules: Mapping[str, ModuleType]) -> Iterator[None]:
    """Set aside the caller's modules of these names, use `modules` instead, and then put everything back."""
    hidden = _take_out(names)
    sys.modules.update(modules)
    try:
        yield
    finally:
        _take_out(names)
        sys.modules.update(hidden)


def _take_out(names: Collection[str]) -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in users_modules(names)}


class _Borrowed(str):
    """An entry of a worker's `sys.path` that belongs to its latest method."""


def unpack(folders: Sequence[str], names: Collection[str], content: bytes) -> Any:
    """Unpickle a method in a worker, where imports at fit time must find its helpers and not another method's."""
    sys.path[:] = [*map(_Borrowed, folders), *(entry for entry in sys.path if not isinstance(entry, _Borrowed))]
    _take_out({name.partition(".")[0] for name, module in users_modules(names).items() if _shadowed(name, module)})
    return pickle.loads(content)


def _shadowed(name: str, module: ModuleType) -> bool:
    """Whether an import would now find this name somewhere else."""
    spec, file = PathFinder.find_spec(name.partition(".")[0]), getattr(module, "__file__", None)
    if spec is None or file is None:
        return False
    return not any(Path(file).is_relative_to(place) for place in spec.submodule_search_locations or [str(spec.origin)])
