"""Making light work of a chunk of bootstrap weights."""

import threading
import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

import numpy as np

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


def accumulate(values: Floats) -> Floats:
    """Running sums down the rows of contiguous [..., rows, draws], in place.

    NumPy adds one number at a time here, so passing two draws off as one complex number halves the time.
    """
    paired = values if values.shape[-1] % 2 else values.view(np.complex128)
    np.cumsum(paired, axis=-2, out=paired)
    return values
