"""On a machine with no shared disk, users' files are copies. Their methods still hold the original paths."""

import io
import pickle
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.engine.imports import unpack


def copy_of(path: str | Path, copies: Path) -> Path:
    """`copies` holds each file under its full path."""
    return copies / Path(path).relative_to(Path(path).anchor)


class Redirecting(pickle.Unpickler):
    """Points import folders, `__file__`, and globals and parameters that name a copied file, at the copies."""

    def __init__(self, content: bytes, copies: Path) -> None:
        super().__init__(io.BytesIO(content))
        self._copies = copies

    def load(self) -> Any:
        thing = super().load()
        for made in self.memo.copy().values():
            names = made if isinstance(made, dict) else getattr(made, "__dict__", None)
            if type(names) is dict and not isinstance(made, ModuleType):
                names.update({name: copy for name, value in names.items() if (copy := self._copy(value))})
        return thing

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._unpack if found is unpack else found

    def _unpack(self, folders: Sequence[str], names: Collection[str], content: bytes) -> Any:
        unpack([str(copy_of(folder, self._copies)) for folder in folders], names, pickle.dumps(None))
        return Redirecting(content, self._copies).load()

    def _copy(self, value: object) -> str | Path | None:
        if isinstance(value, str | Path) and Path(value).is_absolute() and len(Path(value).parts) > 1:
            with suppress(OSError):
                if (copy := copy_of(value, self._copies)).exists():
                    return copy if isinstance(value, Path) else str(copy)
        return None
