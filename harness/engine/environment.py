"""The software that cells run on: part of every key, and of a run's provenance."""

import hashlib
import platform
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path

from harness.contract.digest import digest
from harness.engine.sources import HARNESS, code_under

_NAME_OR_VERSION = re.compile(r"^(Name|Version): (.+)$", re.MULTILINE)


def files_digest(paths: Iterable[Path]) -> str:
    """Of names and contents, so moving a checkout keeps its cache."""
    return digest([(path.name, hashlib.sha256(path.read_bytes()).digest()) for path in paths])


@dataclass(frozen=True)
class Environment:
    """Make one for each run: a notebook outlives an upgrade."""

    @cached_property
    def versions(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for distribution in metadata.distributions():
            # `distribution.version` parses the whole README as an e-mail, which takes ten times as long.
            text = distribution.read_text("METADATA") or distribution.read_text("PKG-INFO") or ""
            fields = dict(_NAME_OR_VERSION.findall(text.partition("\n\n")[0]))
            found.setdefault(fields.get("Name", "").strip(), fields.get("Version", "").strip())
        return dict(sorted(found.items()))

    @cached_property
    def digest(self) -> str:
        return digest(platform.python_version(), platform.machine(), self.versions, files_digest(code_under(HARNESS)))

    @cached_property
    def installed_files(self) -> str:
        """Changes when a package is reinstalled with new code under its old version, as users' own are."""
        return digest(sorted(digest(found.read_text("RECORD")) for found in metadata.distributions()))


def git_state() -> tuple[str | None, bool | None]:
    """The working directory's commit, and whether tracked files differ from it."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        lines = subprocess.run(command, capture_output=True, check=True, timeout=10).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return None, None
    commit = lines[0].split()[-1].decode()
    return (None if commit == "(initial)" else commit), any(not line.startswith(b"#") for line in lines)
