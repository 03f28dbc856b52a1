"""Making light work of a chunk of bootstrap weights."""

import threading
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from harness.contract.data import Floats

F = TypeVar("F", bound=Callable[..., Any])


def per_chunk(function: F) -> F:
    """Each thread remembers its last answer: a cell's metrics are called in turn with the very same weights.

    Arguments are told apart by identity, and are not kept alive.
    """
    last = threading.local()

    @wraps(function)
    def remembered(*arguments: Any) -> Any:
        known = getattr(last, "arguments", None)
        if known is None or any(old() is not new for old, new in zip(known, arguments, strict=True)):
            last.answer, last.arguments = function(*arguments), list(map(weakref.ref, arguments))
        return last.answer

    return cast(F, remembered)


def accumulate(values: Floats) -> Floats:
    """Running sums down the rows of contiguous [..., rows, draws], in place.

    NumPy adds one number at a time here, so passing two draws off as one complex number halves the time.
    """
    paired = values if values.shape[-1] % 2 else values.view(np.complex128)
    np.cumsum(paired, axis=-2, out=paired)
    return values
