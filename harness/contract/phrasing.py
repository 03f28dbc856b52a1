"""Wording that messages share."""

from collections.abc import Iterable


def listed(items: Iterable[object], most: int = 4) -> str:
    """`a, b and 3 more`."""
    texts = list(map(str, items))
    return ", ".join(texts[:most]) + f" and {len(texts) - most:,} more" * (len(texts) > most)
