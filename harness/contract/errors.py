"""The two exceptions that are part of the interface, and wording shared by their messages."""

import difflib
from collections.abc import Iterable

from harness.contract.phrasing import listed

_MOST_CHOICES_LISTED = 25


class UsageError(ValueError):
    """Wrong usage or unusable input. The message names the cause and the fix; the CLI exits with 2."""


class Skip(Exception):
    """Raised by a method that does not apply to a dataset. The cell is `skipped`, which is no failure."""


def unknown(kind: str, name: object, choices: Iterable[object]) -> UsageError:
    """The error for a name that does not exist, with the nearest match and the valid choices."""
    names = [str(choice) for choice in choices]
    by_folded_name = {choice.casefold(): choice for choice in names}
    close = difflib.get_close_matches(str(name).casefold(), by_folded_name, n=1)
    hint = f" Did you mean {by_folded_name[close[0]]!r}?" if close else ""
    return UsageError(f"Unknown {kind} {name!r}.{hint} Choices: {listed(names, _MOST_CHOICES_LISTED) or 'none'}.")
