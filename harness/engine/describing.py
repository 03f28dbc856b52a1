"""A method as it is in memory, as bytes that are equal across processes."""

import io
import pkgutil
import sys
import threading
import types
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from harness.contract.digest import digest
from harness.engine.sources import HARNESS, is_installed, named_files

# What Python, dataclasses and pydantic add to a class. These hold addresses, or change with use.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__slotnames__", "_abc_impl", "__firstlineno__", "__doc__", "__signature__"),
    *("__pydantic_core_schema__", "__pydantic_validator__", "__pydantic_serializer__"),
    *("__pydantic_parent_namespace__", "__pydantic_decorators__", "__pydantic_setattr_handlers__"),
}
_LOCKS = type(threading.Lock()), type(threading.RLock())
_STANDARD = sys.stdlib_module_names - {"__main__"}


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        # SciPy's ufuncs name no module, so pickle would take the first that imported one, such as a user's script.
        name = thing.__name__ if isinstance(thing, np.ufunc) else None
        if name and getattr(sys.modules.get("scipy.special"), name, None) is thing:
            return pkgutil.resolve_name, (f"scipy.special:{name}",)
        return super().reducer_override(thing)


class Describer(Pickler):
    """Pickles an object, noting every module that it meets and every file that its settings name.

    Users' code is described down to its bytecode, since the file may have changed since its import.
    """

    def __init__(self, thing: object) -> None:
        buffer = io.BytesIO()
        super().__init__(buffer)
        self.modules: dict[types.ModuleType, Path] = {}
        self.namespaces: set[str] = set()
        """Folders with no `__init__.py` that the code refers to as modules."""
        self.named: set[Path] = set()
        self.sourceless = False
        self._seen: dict[int, tuple[int, object]] = {}
        self._users: dict[types.ModuleType | None, bool] = {}
        try:
            self.dump(thing)
        except Exception:  # Whatever cannot be described is run, but not cached.
            self.sourceless = True
        self.content = buffer.getvalue()

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, PurePath) or type(thing) is str:
            self.named.update(named_files(str(thing)))
            return f"{type(thing).__name__}:{thing}".encode(errors="surrogatepass")
        if type(thing) in (set, frozenset):
            return [type(thing), *sorted(thing, key=repr)]
        if isinstance(thing, pd.DataFrame | pd.Series) or (type(thing) is np.ndarray and thing.dtype != object):
            return digest(thing).encode()
        if isinstance(thing, types.CodeType):
            constants = [c if isinstance(c, types.CodeType | frozenset) else repr(c) for c in thing.co_consts]
            return [thing.co_code.hex(), constants, *thing.co_names, *thing.co_varnames]
        if isinstance(thing, _LOCKS):
            return ["lock"]
        if isinstance(thing, types.FunctionType | types.ModuleType | type):
            return self._describe(thing)
        if callable(thing) and hasattr(thing, "__qualname__") and not isinstance(thing, types.MethodType):
            # Cached and compiled functions are pickled by name, which would hide their code.
            if hasattr(thing, "__wrapped__") and hasattr(thing, "cache_info"):
                return [thing.__wrapped__]
            if module := sys.modules.get(getattr(thing, "__module__", "")):
                self._is_users(module)
        return None

    def _describe(self, thing: Any) -> Any:
        is_module = isinstance(thing, types.ModuleType)
        home = thing.__name__ if is_module else str(thing.__module__)
        name = f"{home}:{'' if is_module else thing.__qualname__}"
        if id(thing) in self._seen:
            return [name, self._seen[id(thing)][0]]
        generated = home.startswith("namedtuple_")
        if not (generated or self._is_users(thing if is_module else sys.modules.get(home)) or "<" in name):
            return name.encode()
        self._seen[id(thing)] = len(self._seen), thing
        if is_module:
            return [name, {key: value for key, value in vars(thing).items() if not key.startswith("__")}]
        if isinstance(thing, type):
            return [name, thing.__bases__, {k: v for k, v in vars(thing).items() if k not in _BOOKKEEPING}]
        used = {key: thing.__globals__[key] for key in _names(thing.__code__) if key in thing.__globals__}
        closure = [cell.cell_contents for cell in thing.__closure__ or ()]
        return [name, thing.__code__, thing.__defaults__, thing.__kwdefaults__, closure, used, vars(thing)]

    def _is_users(self, module: types.ModuleType | None) -> bool:
        if module not in self._users:
            self._users[module] = self._note(module)
        return self._users[module]

    def _note(self, module: types.ModuleType | None) -> bool:
        """Record where code comes from, and say whether it is the user's own."""
        file = getattr(module, "__file__", None)
        path = Path(file or "").resolve()
        if module and module.__name__.partition(".")[0] in _STANDARD and (file is None or is_installed(path)):
            return False
        if module and file is None and hasattr(module, "__path__"):
            self.namespaces.add(module.__name__)
            return not any(is_installed(Path(folder)) for folder in module.__path__)
        if module is None or not path.is_file():
            self.sourceless = True
            return False
        if path.is_relative_to(HARNESS):
            return False
        self.modules[module] = path
        return not is_installed(path)


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
