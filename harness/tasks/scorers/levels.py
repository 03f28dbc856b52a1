"""Reading a column that says which of a few things happened: an event, a response, an arm."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from harness.contract.data import Flags, Ints
from harness.contract.errors import UsageError, unknown
from harness.contract.phrasing import listed

_TRUTH_VALUES = dict.fromkeys(["true", "yes", "y", "t"], "1.0") | dict.fromkeys(["false", "no", "n", "f"], "0.0")
_MOST_VALUES = 100
_VALUES_LISTED = 6


def _key(value: object) -> str:
    """Alike for all spellings of one value, such as 1, 1.0, "1", True and "Yes "."""
    text = str(value).strip().casefold()
    try:
        return repr(float(text) + 0.0)
    except ValueError:
        return _TRUTH_VALUES.get(text, text)


@dataclass(frozen=True)
class Levels:
    column: str
    codes: Ints
    """Each row's position in `labels`; -1 where it is missing."""
    labels: list[str]
    keys: list[str]

    @classmethod
    def of(cls, column: pd.Series, role: str) -> "Levels":
        codes, values = pd.factorize(column)
        if len(values) > _MOST_VALUES:
            raise UsageError(f"{column.name!r} has {len(values):,} different values, so it cannot be the {role}.")
        spellings = {_key(value): str(value).strip().removesuffix(".0") for value in reversed(list(values))}
        keys = sorted(spellings)
        merged = np.array([*(keys.index(_key(value)) for value in values), -1])[codes]
        return cls(str(column.name), merged, [spellings[key] for key in keys], keys)

    def find(self, label: object) -> int:
        if _key(label) not in self.keys:
            raise unknown(f"value of {self.column!r}:", label, self.labels)
        return self.keys.index(_key(label))

    def among(self, words: Collection[str]) -> list[int]:
        wanted = set(map(_key, words))
        return [position for position, key in enumerate(self.keys) if key in wanted]

    def listed(self) -> str:
        return listed(self.labels, _VALUES_LISTED)

    def flags(
        self, positive: object, meaning: str, on: Collection[str] = (), off: Collection[str] = ()
    ) -> tuple[Flags, str]:
        """Which rows have the `positive` value, and its label. If none is named, every value must be a known word."""
        chosen = self.among(["1", *on]) if positive is None else [self.find(positive)]
        if positive is None and len(chosen) + len(self.among(["0", *off])) < len(self.keys):
            raise UsageError(
                f"{self.column!r} holds {self.listed()}, so it is not plain which value means {meaning}. "
                "Name it with --positive."
            )
        return np.isin(self.codes, chosen), " or ".join(self.labels[position] for position in chosen)
