"""Wording that messages share."""

from collections.abc import Iterable, Sequence


def listed(items: Iterable[object], most: int = 4) -> str:
    """`a, b and 3 more`."""
    texts = list(map(str, items))
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)


def counted(count: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun}{'s' * (int(count) != 1)}"


def first_line(text: object) -> str:
    return str(text).strip().partition("\n")[0]


def shortened(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], *[f"And {len(lines) - most} more."] * (len(lines) > most)]
