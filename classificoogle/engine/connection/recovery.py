"""Getting an answer from an engine that is still opening its shards, or is short of memory."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from classificoogle.engine.connection.failures import EngineError
from classificoogle.runtime import settings

T = TypeVar("T")

_PAUSE_SECONDS = 0.5
_can_shrink = ContextVar("can_shrink", default=False)


def retry_until_recovered(send: Callable[[], Any]) -> Any:
    """The reply to a request, which is sent again for up to RETRY_SECONDS.

    After one large read, the circuit breaker refuses even the smallest until garbage is collected.
    """
    seconds = settings.number("RETRY_SECONDS", 60)
    deadline, has_said = time.monotonic() + seconds, False
    while time.monotonic() < deadline:
        awaited = "open its shards"
        try:
            if not _lacks_shards((reply := send()).body):
                return reply
        except EngineError as error:
            if error.lacks_memory and not _can_shrink.get():
                awaited = "free memory"
            # One with no kind is a proxy's. After a long wait of the engine's own, once is enough.
            elif error.status != 503 or not error.kind or time.monotonic() >= deadline:
                raise
        if not has_said:
            logging.getLogger(__name__).warning(
                "Waiting up to %d s for the engine to %s.", seconds, awaited
            )
            has_said = True
        time.sleep(_PAUSE_SECONDS)
    return send()


@contextmanager
def reading(documents: int) -> Iterator[None]:
    """A read of several does not wait for memory, as its caller then asks for fewer."""
    token = _can_shrink.set(documents > 1)
    try:
        yield
    finally:
        _can_shrink.reset(token)


def read_in_parts(read: Callable[[Sequence[T]], list[Any]], wanted: Sequence[T]) -> list[Any]:
    """What `read` gives: at once, or in halves for as long as the circuit breaker refuses."""
    try:
        with reading(len(wanted)):
            return read(wanted)
    except EngineError as error:
        if not (error.lacks_memory and (half := len(wanted) // 2)):
            raise
    return read_in_parts(read, wanted[:half]) + read_in_parts(read, wanted[half:])


def _lacks_shards(body: Any) -> bool:
    """A count and a multi-get succeed with what they could reach."""
    if not isinstance(body, dict):
        return False
    if "count" in body and (shards := body.get("_shards")):
        return bool(shards["successful"] < shards["total"])
    if not isinstance(documents := body.get("docs"), list):
        return False  # Other replies have the names of indices as their keys.
    errors = (document.get("error", {}) for document in documents)
    return any(error.get("type") == "no_shard_available_action_exception" for error in errors)
