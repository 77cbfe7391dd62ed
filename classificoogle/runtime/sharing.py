"""Keeping whatever may take long off the threads that the service's requests share.

Going from one thread to another costs as much as classifying a page. So work is first tried on
the shared thread where it is, such as the event loop. If it calls `needs_own_thread` there, it is
dropped, and its caller starts it over on the request's own thread.
"""

from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

is_shared = ContextVar("is_shared", default=False)


class _Dropped(BaseException):
    """Not an `Exception`, which would be answered as an error."""


def on_shared_thread(work: Callable[..., T], *arguments: object) -> T | None:
    """Call `work` on this thread, which is shared. None if it `needs_own_thread`."""
    before = is_shared.set(True)
    try:
        return work(*arguments)
    except _Dropped:
        return None
    finally:
        is_shared.reset(before)


def needs_own_thread() -> None:
    """Call this before waiting or long work. All that came before must be safe to repeat."""
    if is_shared.get():
        raise _Dropped
