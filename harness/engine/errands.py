"""Spreading slow pure calls of the harness's own, such as drawing figures, over this process and some workers."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from harness.engine.slot import Slot

T = TypeVar("T")
R = TypeVar("R")


def spread(function: Callable[[T], R], items: Sequence[T], helpers: int, module: str) -> list[R]:
    """A helper takes nothing until it has imported `module`, and what it fails at is done here."""
    waiting, slots = deque(enumerate(items)), [Slot() for _ in range(helpers)]
    answers: dict[int, R | None] = {}
    busy = [threading.Lock() for _ in slots]

    def drive(slot: Slot, lock: threading.Lock) -> None:
        with suppress(IndexError, OSError):
            slot.warm_up([module])
            slot.wait()
            with lock:
                while True:
                    position, item = waiting.pop()
                    answers[position] = slot.call(function, item)

    try:
        for pair in zip(slots, busy, strict=True):
            threading.Thread(target=drive, args=pair, daemon=True).start()
        # An IndexError of the function's own comes again below.
        with suppress(IndexError):
            while True:
                position, item = waiting.popleft()
                answers[position] = function(item)
        for lock in busy:
            with lock:
                pass
    finally:
        for slot in slots:
            slot.close()
    return [answers.get(position) or function(item) for position, item in enumerate(items)]
