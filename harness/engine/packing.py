"""Turning code and its settings into bytes for a worker, and into a fingerprint for the cache."""

import io
import sys
import sysconfig
import types
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from harness.contract.digest import digest
from harness.engine.environment import Environment, files_digest
from harness.engine.sources import HARNESS, code_under, dependencies, is_installed, package_root

_BOOKKEEPING = {"__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__firstlineno__"}


@dataclass(frozen=True)
class Packed:
    content: bytes
    fingerprint: str | None
    """None if some of the code has no source file, and so can never be cached."""
    sources: tuple[Path, ...]
    """The user's own files that it needs."""


def pack(thing: object, environment: Environment, *, ours: bool) -> Packed:
    """`ours` marks a baseline or a task, whose key must not move when a user reinstalls their package."""
    walker = _Walker()
    try:
        walker.dump(thing)
    except Exception:  # Whatever cannot be described is run, but not cached.
        walker.sourceless = True
    files = {module: Path(str(module.__file__)).resolve() for module in walker.modules}
    sources = dependencies(files.values())
    fingerprint = None
    if not walker.sourceless:
        installed = [] if ours else [environment.installed_files, _installed_code(files)]
        fingerprint = digest(walker.buffer.getvalue(), files_digest(sources), installed)
    scripts = [module for module, path in files.items() if _is_script(path) and module.__name__ != "__main__"]
    return Packed(_dumps(thing, scripts), fingerprint, tuple(sources))


def _is_script(path: Path) -> bool:
    return path.suffix == ".py" and not is_installed(path) and package_root(path) is None


def _installed_code(files: dict[types.ModuleType, Path]) -> str:
    library = [path for path in files.values() if is_installed(path)]
    places = {package_root(path) or path for path in library}
    places = {place for place in places if place.parent != Path(sysconfig.get_path("stdlib")).resolve()}
    code = [file for place in sorted(places) for file in (code_under(place) or [place]) if file.suffix == ".py"]
    return files_digest(code)


def _dumps(thing: object, scripts: list[types.ModuleType]) -> bytes:
    """Scripts travel by value, since a worker may be unable to import them; if they cannot, by name."""
    added = [m for m in scripts if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(thing))
    except Exception:
        if not added:
            raise
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return bytes(cloudpickle.dumps(thing))


class _Walker(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles an object into bytes that are equal across processes, noting every module that it meets.

    Users' code is described as it is in memory too, since the file may have changed since its import.
    """

    def __init__(self) -> None:
        self.buffer = io.BytesIO()
        super().__init__(self.buffer)
        self.modules: set[types.ModuleType] = set()
        self.sourceless = False
        self._seen: list[object] = []

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, str):
            return b"str:" + thing.encode(errors="surrogatepass")
        if isinstance(thing, set | frozenset):
            return sorted(thing, key=repr)
        if isinstance(thing, pd.DataFrame | pd.Series) or (type(thing) is np.ndarray and thing.dtype != object):
            return digest(thing).encode()
        if isinstance(thing, types.CodeType):
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, types.FunctionType | types.ModuleType | type):
            return self._describe(thing)
        return None

    def _describe(self, thing: Any) -> Any:
        is_module = isinstance(thing, types.ModuleType)
        module = thing if is_module else sys.modules.get(thing.__module__)
        name = f"{getattr(module, '__name__', '')}:{getattr(thing, '__qualname__', '')}"
        users = self._note(module)
        if any(thing is other for other in self._seen) or not (users or "<" in name):
            return name.encode()
        self._seen.append(thing)
        if is_module:
            return [name, {key: value for key, value in vars(thing).items() if not key.startswith("__")}]
        if isinstance(thing, type):
            return [name, thing.__bases__, {k: v for k, v in vars(thing).items() if k not in _BOOKKEEPING}]
        used = {key: thing.__globals__[key] for key in _names(thing.__code__) if key in thing.__globals__}
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [name, thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure, used, vars(thing)]

    def _note(self, module: types.ModuleType | None) -> bool:
        """Record where code comes from, and say whether it is the user's own."""
        if module and module.__name__.partition(".")[0] in sys.stdlib_module_names - {"__main__"}:
            file = getattr(module, "__file__", None)
            if file is None or is_installed(Path(file).resolve()):
                return False
        path = Path(getattr(module, "__file__", None) or "").resolve()
        if module is None or not path.is_file():
            self.sourceless |= not hasattr(module, "__path__")
            return False
        if path.is_relative_to(HARNESS):
            return False
        self.modules.add(module)
        return not is_installed(path)


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
