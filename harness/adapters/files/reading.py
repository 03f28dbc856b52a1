"""One way to read a column's cells."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from harness.contract.data import Flags


@dataclass(frozen=True)
class Reading:
    values: NDArray[Any]
    failed: Flags
    """Cells that hold something, but nothing that this reading understands."""
    convention: str | None = None
    """The decimal mark or the date order that it assumes, if it needs one."""
    note: str = ""
    """What the user should be told, to follow "read as numbers" or "read as dates"."""
