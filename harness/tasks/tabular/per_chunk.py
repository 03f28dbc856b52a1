"""Sharing one pass over a chunk of bootstrap weights among several metrics."""

import threading
import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from harness.contract.data import Floats

S = TypeVar("S")
T = TypeVar("T")


def per_chunk(method: Callable[[S, Floats], T]) -> Callable[[S, Floats], T]:
    """Each thread remembers its last answer: a cell's metrics are called in turn with the very same weights."""
    last = threading.local()

    @wraps(method)
    def remembered(self: S, weights: Floats) -> T:
        if not (hasattr(last, "owner") and last.owner() is self and last.weights() is weights):
            last.answer = method(self, weights)
            last.owner, last.weights = weakref.ref(self), weakref.ref(weights)
        answer: T = last.answer
        return answer

    return remembered
