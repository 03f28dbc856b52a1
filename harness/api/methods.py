"""Users' methods, from objects or from references to them."""

import importlib
import importlib.util
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.contract import plugins
from harness.contract.errors import UsageError, unknown
from harness.engine.imports import Imported, in_place_of, on_path, users_modules
from harness.engine.sources import Dependencies, drop_stale_bytecode, is_users, locate, package_root

_FORMS = "Write NAME=file.py:object or NAME=module:object."


def resolve_methods(methods: Mapping[str, Any] | None) -> dict[str, Any]:
    """A string is `file.py:object`, `module:object`, or the name of an entry point.

    The user's files are read afresh each time, and the caller's own imports are left as they were.
    """
    if not isinstance(methods, Mapping | None):
        raise UsageError('`methods` maps names to methods, as in methods={"mine": model}.')
    resolved = {name: _load(given) if isinstance(given, str) else given for name, given in (methods or {}).items()}
    for name, found in resolved.items():
        method = found.method if isinstance(found, Imported) else found
        if isinstance(method, str | int | float | Path | ModuleType | None):
            raise UsageError(f"The method {name!r} is a {type(method).__name__}. Give a model, a class or a function.")
    return resolved


def _load(reference: str) -> Imported:
    importlib.invalidate_caches()
    folders = [str(Path.cwd())]
    if reference.endswith(".py"):
        raise UsageError(f"Which object of {reference} is the method? {_FORMS}")
    if ":" not in reference:
        advertised = plugins.advertised("method")
        if reference not in advertised:
            raise UsageError(f"{unknown('installed method', reference, advertised)} {_FORMS}")
        reference, folders = advertised[reference], []
    place, _, attribute = reference.rpartition(":")
    if not (place and attribute):
        raise UsageError(f"Cannot read the method {reference!r}. {_FORMS}")
    if not place.endswith(".py"):
        with on_path(folders):
            start = locate(place)
        return _import(place, attribute, partial(importlib.import_module, place), start, folders)
    path = Path(place).expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"Cannot load the method {reference}: there is no file {path}.")
    root = package_root(path)
    folders = list(dict.fromkeys([str((root or path).parent), *folders]))
    if root is None:
        return _import(place, attribute, partial(_run_script, path), [path], folders)
    name = ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__")
    # As for a script, its neighbours can be imported by their bare names.
    return _import(place, attribute, partial(importlib.import_module, name), [path], [*folders, str(path.parent)])


def _import(
    place: str, attribute: str, load: Callable[[], ModuleType], start: list[Path], folders: list[str]
) -> Imported:
    before, loaded = list(sys.path), set(sys.modules)
    with on_path(folders):
        needs = Dependencies.of(start)
        drop_stale_bytecode(needs.files)
        names = needs.modules
        with in_place_of(names, {}):
            try:
                found: Any = load()
            except (Exception, SystemExit) as error:
                raise UsageError(f"Cannot load {place}: {_explain(error)}") from error
            finally:
                # What the file imported after changing the import path shows only now.
                fresh = {name.partition(".")[0] for name in sys.modules.keys() - loaded}
                fresh -= {name.partition(".")[0] for name in loaded}
                names |= {name.partition(".")[0] for name in users_modules(fresh)}
            modules = users_modules(names)
        added = [entry for entry in sys.path if entry in folders or entry not in before]
    for part in attribute.split("."):
        if not hasattr(found, part):
            raise unknown(f"object in {place}:", part, [name for name in dir(found) if not name.startswith("_")])
        found = getattr(found, part)
    return Imported(found, list(dict.fromkeys(map(str, added))), names, modules)


def _run_script(path: Path) -> ModuleType:
    """Under its own name, so that a worker can import it too, unless a library has that name."""
    usable = path.stem not in sys.modules and "." not in path.stem
    spec = importlib.util.spec_from_file_location(path.stem if usable else f"_{path.stem.replace('.', '_')}_py", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _explain(error: BaseException) -> str:
    """The cause, with the last line of the user's own code that it passed through."""
    frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    own = [f" ({file.name}, line {line})" for file, line in frames if file.is_file() and is_users(file.resolve())]
    where = own[-1] if own else ""
    if isinstance(error, SystemExit):
        return f'it exits when imported{where}. Put its script part under `if __name__ == "__main__":`.'
    return f"{type(error).__name__}: {error}{where}"
