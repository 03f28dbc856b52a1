"""Which files a user's method depends on."""

import ast
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

HARNESS = Path(__file__).resolve().parents[1]
COMPILED = (".so", ".pyd")
_IMPORTERS = {"import_module", "__import__"}
_DYNAMIC_LOADING = {*_IMPORTERS, "runpy", "exec", "spec_from_file_location", "SourceFileLoader"}
_FILE_NAME = re.compile(r"[^\x00-\x1f]{1,240}\.(?!log$)[A-Za-z]\w{0,11}")


@cache
def standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()


def is_installed(path: Path) -> bool:
    """Part of Python, or put there by a package installer. Editable installs are not."""
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or path.is_relative_to(standard_library())


def is_users(path: Path) -> bool:
    return not (is_installed(path) or path.is_relative_to(HARNESS))


def package_root(path: Path) -> Path | None:
    root = None
    for folder in path.parents:
        if not (folder / "__init__.py").is_file():
            break
        root = folder
    return root


def code_under(folder: Path) -> list[Path]:
    """In a fixed order, without hidden folders and virtual environments."""
    found: list[Path] = []
    for here, subfolders, names in os.walk(folder):
        inside = "pyvenv.cfg" not in names or here == str(folder)
        subfolders[:] = sorted(name for name in subfolders if inside and name[0] != "." and name != "__pycache__")
        code = sorted(name for name in names if inside and name.endswith((".py", *COMPILED)) and name[0] != ".")
        found += map(Path(here).joinpath, code)
    return found


def named_files(text: str, *folders: Path) -> list[Path]:
    """Settings and weights that a method reads at fit time. Logs are what it writes."""
    if not _FILE_NAME.fullmatch(text):
        return []
    places: list[str | Path] = [os.path.expanduser(text), *(folder / text for folder in folders)]  # noqa: PTH111
    return [Path(place) for place in places if os.path.isfile(place)]  # noqa: PTH113 (never raises)


@dataclass
class Dependencies:
    """Start files, their packages, the user's modules that any of them import, and the files that they name.

    Imports inside functions count. A file that loads code by a computed name brings in its whole folder.
    """

    files: set[Path] = field(default_factory=set)
    modules: set[str] = field(default_factory=set)
    """The top-level names under which the user's code is imported."""
    complete: bool = True
    """False if some code is imported from a place that only running it would reveal."""

    @classmethod
    def of(cls, start: Iterable[Path]) -> "Dependencies":
        found = cls()
        roots: set[Path] = set()
        waiting = list(start)
        while waiting:
            path = waiting.pop().resolve()
            if path in found.files or not is_users(path) or not path.is_file():
                continue
            found.files.add(path)
            if path.suffix != ".py":
                continue
            root = package_root(path)
            found.modules.add((root or path).stem)
            if root and root not in roots:
                roots.add(root)
                waiting += code_under(root)
            waiting += found._mentioned_in(path, root)
        return found

    def _mentioned_in(self, path: Path, root: Path | None) -> Iterator[Path]:
        try:
            nodes = list(ast.walk(ast.parse(path.read_bytes())))
        except (SyntaxError, ValueError, OSError):
            return
        moves_import_path = any(_is_sys_path(node) for node in nodes)
        written = {node.args[0] for node in nodes if isinstance(node, ast.Call) and _opens_to_write(node)}
        for node in nodes:
            for name in _imported_by(node):
                specs = _specs(name.partition(".")[0], (root or path).parent)
                self.complete &= bool(specs) or not moves_import_path
                for file in (file for spec in specs for file in _files_of(spec, name) if is_users(file.resolve())):
                    self.modules.add(name.partition(".")[0])
                    yield file
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in written:
                yield from named_files(node.value, path.parent)
            elif isinstance(node, ast.ImportFrom) and node.level and not root:
                yield from code_under(path.parents[min(node.level, len(path.parents)) - 1])
            elif _last_name(node) in _DYNAMIC_LOADING:
                yield from code_under(path.parent)


def _last_name(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _is_sys_path(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "path" and _last_name(node.value) == "sys"


def _opens_to_write(call: ast.Call) -> bool:
    modes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
    writes = any(isinstance(mode, ast.Constant) and mode.value in ("w", "a", "wb", "ab") for mode in modes)
    return writes and bool(call.args) and _last_name(call.func) == "open"


def _imported_by(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(names):
            return [alias.name for alias in names]
        case ast.ImportFrom(str(module), names, 0):
            return [f"{module}.{alias.name}" for alias in names]
        case ast.Call(function, [ast.Constant(str(name)), *_]) if _last_name(function) in _IMPORTERS:
            return [name] if name[:1].isidentifier() else []
    return []


def locate(name: str) -> list[Path]:
    """The files that importing this dotted name would start from, found without running any."""
    return [file for spec in _specs(name.partition(".")[0]) for file in _files_of(spec, name)]


def _specs(top: str, *beside: Path) -> list[ModuleSpec]:
    """Every place that the name may mean: beside the importer, on the path, or already in memory."""
    specs = [PathFinder.find_spec(top, list(map(str, beside))), PathFinder.find_spec(top)]
    with suppress(ImportError, ValueError):
        specs.append(importlib.util.find_spec(top))
    return [spec for spec in specs if spec]


def _files_of(spec: ModuleSpec, name: str) -> list[Path]:
    """A folder with no `__init__.py` is no unit, so only the part of it that is imported counts."""
    if spec.has_location and spec.origin:
        return [Path(spec.origin)]
    folders = [folder for folder in spec.submodule_search_locations or () if not is_installed(Path(folder))]
    if not (rest := name.partition(".")[2]):
        return [file for folder in folders for file in code_under(Path(folder))]
    inner = PathFinder.find_spec(rest.partition(".")[0], folders)
    return _files_of(inner, rest) if inner else []


def drop_stale_bytecode(files: Iterable[Path]) -> None:
    """Python trusts bytecode whose source has the same size and second, so a quick edit can go unseen."""
    for file in files:
        if file.suffix == ".py" and sys.implementation.cache_tag:
            with suppress(OSError):
                bytecode, source = Path(importlib.util.cache_from_source(file)), file.stat()
                if bytecode.stat().st_mtime_ns <= max(source.st_mtime_ns, source.st_ctime_ns):
                    bytecode.unlink()
