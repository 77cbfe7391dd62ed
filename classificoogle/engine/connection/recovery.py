"""Waiting for an engine that answers, but has not yet opened the shards that a request needs."""

import logging
import time
from collections.abc import Callable
from typing import Any

from classificoogle.engine.connection.failures import EngineError
from classificoogle.runtime import settings

_PAUSE_SECONDS = 0.5


def retry_until_recovered(send: Callable[[], Any]) -> Any:
    """The reply to a request, which is sent again for up to RETRY_SECONDS while a shard is shut."""
    seconds = settings.number("RETRY_SECONDS", 60)
    deadline, has_said = time.monotonic() + seconds, False
    while time.monotonic() < deadline:
        try:
            if not _lacks_shards((reply := send()).body):
                return reply
        except EngineError as error:
            # One with no kind is a proxy's. After a long wait of the engine's own, once is enough.
            if error.status != 503 or not error.kind or time.monotonic() >= deadline:
                raise
        if not has_said:
            logging.getLogger(__name__).warning(
                "Waiting up to %d s for the engine to open its shards.", seconds
            )
            has_said = True
        time.sleep(_PAUSE_SECONDS)
    return send()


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
