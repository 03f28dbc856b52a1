"""Turning code and its settings into bytes for a worker, and into a fingerprint for the cache."""

import importlib
import io
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from harness.contract.digest import digest
from harness.engine.describing import Describer, Pickler
from harness.engine.environment import Environment, files_digest
from harness.engine.imports import Imported, in_place_of, on_path, unpack
from harness.engine.sources import (
    Dependencies,
    code_under,
    drop_stale_bytecode,
    is_installed,
    package_root,
    standard_library,
)


@dataclass(frozen=True)
class Packed:
    content: bytes
    fingerprint: str | None
    """None if some of the code has no source file, and so can never be cached."""
    sources: tuple[Path, ...]
    """The user's own files that it needs."""
    stamps: tuple[int, ...] = ()
    libraries: str | None = None
    """A digest of the installed code that it runs. None if it runs other code too."""

    def edited(self) -> bool:
        """Whether a source has changed since packing, so that a worker may not have run what the key describes."""
        try:
            return _stamps(self.sources) != self.stamps
        except OSError:
            return True


def pack(thing: object, environment: Environment, *, ours: bool) -> Packed:
    """`ours` marks a baseline or a task. The key of a built-in one does not move when a user reinstalls a package."""
    imported = thing if isinstance(thing, Imported) else Imported(thing)
    built_in = ours and str(getattr(getattr(thing, "func", thing), "__module__", "")).startswith("harness.")
    if not built_in:
        importlib.invalidate_caches()
    with on_path(imported.folders), in_place_of(imported.names, imported.modules):
        described = Describer(imported.method)
        files = described.modules
        loaded = [Path(file) for module in imported.modules.values() if (file := vars(module).get("__file__"))]
        needs = Dependencies.of([*files.values(), *loaded, *(() if built_in else described.named)])
        # A task is imported by name, like the classes of its data. So is a `folder.module`, through its folder.
        loose = [module for module in files if module.__name__.partition(".")[0] not in described.namespaces]
        content = _dumps(
            imported.method, [module for module in loose if not ours and _is_script(module, files[module])]
        )
    sources = tuple(sorted(needs.files))
    drop_stale_bytecode(sources)
    stamps, fingerprint, libraries = _stamps(sources), None, None
    if needs.complete and not described.sourceless:
        installed = [] if built_in else [environment.installed_files, _installed_code(files.values())]
        fingerprint = digest(described.content, files_digest(sources), installed)
        libraries = None if sources else digest(installed)
    if needs.modules and not ours:
        content = cloudpickle.dumps(_Unpacking((tuple(imported.folders), needs.modules, content)))
    return Packed(content, fingerprint, sources, stamps, libraries)


@dataclass(frozen=True)
class _Unpacking:
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack, self.arguments


def _stamps(files: Iterable[Path]) -> tuple[int, ...]:
    return tuple(file.stat().st_mtime_ns for file in files)


def _is_script(module: ModuleType, path: Path) -> bool:
    return path.suffix == ".py" and module.__name__ != "__main__" and not is_installed(path) and not package_root(path)


def _installed_code(files: Iterable[Path]) -> str:
    places = {package_root(path) or path for path in files if is_installed(path)}
    places = {place for place in places if place.parent != standard_library()}
    code = [file for place in sorted(places) for file in (code_under(place) or [place]) if file.suffix == ".py"]
    return files_digest(code)


def _pickled(thing: object) -> bytes:
    buffer = io.BytesIO()
    Pickler(buffer).dump(thing)
    return buffer.getvalue()


def _dumps(thing: object, scripts: list[ModuleType]) -> bytes:
    """Scripts travel by value, since a worker may be unable to import them; if they cannot, by name."""
    added = [m for m in scripts if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        return _pickled(thing)
    except Exception:
        if not added:
            raise
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)
    return _pickled(thing)
