"""The software that cells run on: part of every key, and of a run's provenance."""

import hashlib
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import metadata
from pathlib import Path

from harness.contract.digest import digest
from harness.engine.sources import HARNESS, code_under

_FIELD = re.compile(r"^(Name|Version): (\S+)", re.MULTILINE)
_REQUIRED = re.compile(r"^Requires-Dist: ([\w.-]+)(?!.*extra ==)", re.MULTILINE)


def files_digest(paths: Iterable[Path]) -> str:
    """Of names and contents, so moving a checkout keeps its cache."""
    return digest([(path.name, _sha256(path)) for path in paths])


def _state(paths: Iterable[str | Path]) -> tuple[object, ...]:
    """It changes whenever one of these files does."""
    return tuple((str(path), (found := os.stat(path)).st_ctime_ns, found.st_mtime_ns, found.st_size) for path in paths)  # noqa: PTH116


@lru_cache(maxsize=1)
def _own_code(files: tuple[Path, ...], state: object) -> str:
    return files_digest(files)


@lru_cache(maxsize=1)
def _installed(state: object) -> dict[str, tuple[str, list[str]]]:
    """Each installed package's version and requirements."""
    found: dict[str, tuple[str, list[str]]] = {}
    for distribution in metadata.distributions():
        # `distribution.version` parses the whole README as an e-mail, which takes ten times as long.
        text = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
        header = text.partition("\n\n")[0]
        fields = dict(_FIELD.findall(header))
        found.setdefault(_normal(fields.get("Name", "")), (fields.get("Version", ""), _REQUIRED.findall(header)))
    return found


def _sha256(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@dataclass(frozen=True)
class Environment:
    """Make one for each run: a notebook outlives an upgrade."""

    @cached_property
    def _packages(self) -> dict[str, tuple[str, list[str]]]:
        records = [found for folder in sys.path for found in Path(folder).glob("*-info")]
        files = [record / name for record in records for name in ("METADATA", "PKG-INFO")]
        return _installed((_state(filter(os.path.exists, [*records, *files])), tuple(sys.path)))

    @cached_property
    def versions(self) -> dict[str, str]:
        return {name: version for name, (version, _) in sorted(self._packages.items())}

    @cached_property
    def digest(self) -> str:
        """Of the harness and all that it requires. Installing something else does not refit the baselines."""
        required: dict[str, str] = {}
        waiting = ["baseline-harness"]
        while waiting:
            name = _normal(waiting.pop())
            if name in self._packages and name not in required:
                required[name], needs = self._packages[name]
                waiting += needs
        versions = sorted((required or self.versions).items())
        code = tuple(code_under(HARNESS))
        return digest(platform.python_version(), platform.machine(), repr(versions), _own_code(code, _state(code)))

    @cached_property
    def installed_files(self) -> str:
        """Of every package. It changes even when one is reinstalled with new code under its old version."""
        return digest(self.versions, sorted(digest(found.read_text("RECORD")) for found in metadata.distributions()))


def git_state() -> tuple[str | None, bool | None]:
    """The working directory's commit, and whether tracked files differ from it."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        lines = subprocess.run(command, capture_output=True, check=True, timeout=10).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return None, None
    commit = lines[0].split()[-1].decode()
    return (None if commit == "(initial)" else commit), any(not line.startswith(b"#") for line in lines)
