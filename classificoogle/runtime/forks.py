"""Locks and lazy values for code that one thread may be in while another forks.

A child has only the thread that forked, so a lock that another held would never be released.
"""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


def fork_safe_lock() -> threading.Lock:
    """A lock that a fork waits for. It is never collected, so make it once, in a module."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


class NoFork:
    """A block that many threads may be in at once, and that a fork waits for them to leave.

    It is for a library with locks of its own. Make it once, in a module, and do not nest it.
    """

    def __init__(self) -> None:
        self._inside, self._changed = 0, threading.Condition()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._wait)
        # Hooks run in reverse, so this is taken first.
        self._door = fork_safe_lock()

    def __enter__(self) -> None:
        with self._door, self._changed:
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._inside -= 1
            self._changed.notify()

    def _wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._inside)


class cached_property(Generic[Value]):  # noqa: N801
    """As in `functools` from Python 3.12. Before that, it holds a lock while it computes."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
