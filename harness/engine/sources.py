"""Which files a user's method depends on."""

import ast
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

HARNESS = Path(__file__).resolve().parents[1]
_CODE = (".py", ".so", ".pyd")
_DYNAMIC_LOADING = {"importlib", "import_module", "__import__", "runpy", "exec", "spec_from_file_location"}
_LONGEST_PATH = 255


@cache
def _standard_library() -> Path:
    return Path(sysconfig.get_path("stdlib")).resolve()


def is_installed(path: Path) -> bool:
    """Part of Python, or put there by a package installer. Editable installs are not."""
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or path.is_relative_to(_standard_library())


def package_root(path: Path) -> Path | None:
    root = None
    for folder in path.parents:
        if not (folder / "__init__.py").is_file():
            break
        root = folder
    return root


def code_under(folder: Path) -> list[Path]:
    found = []
    for here, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name[0] != "." and not Path(here, name, "pyvenv.cfg").exists()]
        found += [Path(here, name) for name in names if name.endswith(_CODE)]
    return sorted(found)


def dependencies(start: Iterable[Path]) -> list[Path]:
    """The start files, their packages, the local modules that any of them import, and files that they name.

    Imports inside functions count. A file that loads code dynamically brings in its whole folder.
    """
    found: set[Path] = set()
    roots: set[Path] = set()
    waiting = list(start)
    while waiting:
        path = waiting.pop().resolve()
        if path in found or path.is_relative_to(HARNESS) or is_installed(path):
            continue
        found.add(path)
        if path.suffix != ".py":
            continue
        root = package_root(path)
        if root and root not in roots:
            roots.add(root)
            waiting += code_under(root)
        waiting += _mentioned_in(path, (root or path).parent)
    return sorted(found)


def _mentioned_in(path: Path, import_root: Path) -> Iterator[Path]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _local_module(alias.name, import_root)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield from _local_module(node.module, import_root)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _named_files(node.value, path.parent)
        elif getattr(node, "id", None) in _DYNAMIC_LOADING or getattr(node, "attr", None) in _DYNAMIC_LOADING:
            yield from code_under(path.parent)


def _local_module(name: str, import_root: Path) -> list[Path]:
    top = name.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None) or PathFinder.find_spec(top, [str(import_root), *sys.path])
    if spec is None:
        return []
    if spec.has_location and spec.origin:
        return [Path(spec.origin)]
    folders = map(Path, spec.submodule_search_locations or ())
    return [file for folder in folders if not is_installed(folder) for file in code_under(folder)]


def _named_files(text: str, folder: Path) -> list[Path]:
    """Settings and weights that a method reads at fit time."""
    if "." not in text or len(text) > _LONGEST_PATH or not text.isprintable():
        return []
    return [path for path in (folder / text, Path(text)) if os.path.isfile(path)]  # noqa: PTH113 (never raises)
