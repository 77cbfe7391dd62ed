"""What the engine's failures mean, and what to do about each."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from elastic_transport import ApiError, ConnectionTimeout, TlsError, TransportError

from classificoogle.domain.errors import StoreError

_UNAVAILABLE = (502, 503, 504)
_SHARD_TROUBLE = (
    "no_shard_available_action_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "search_context_missing_exception",
    "unavailable_shards_exception",
)


class EngineError(StoreError):
    """A failure of the engine. `status` and `kind` are its own, where it answered."""

    status: int | None = None
    kind: str = ""

    @property
    def is_transient(self) -> bool:
        """Whether the same request may succeed a little later."""
        return self.code in ("engine_unavailable", "engine_busy")

    @property
    def lacks_memory(self) -> bool:
        return self.kind == "circuit_breaking_exception"

    @property
    def is_missing_index(self) -> bool:
        return self.kind == "index_not_found_exception"


def refusal(status: int, error: Any) -> EngineError:
    """The failure that a reply's, or a bulk item's, `status` and `error` stand for."""
    kind, reason = _root_cause(error)
    if kind == "cluster_block_exception" and status not in _UNAVAILABLE:
        failure = EngineError(
            "engine_read_only",
            f"The engine refuses to write: {reason} Free disk space or lift the index's block "
            "(index.blocks.*), then try again.",
        )
    elif status == 401:
        failure = EngineError(
            "engine_unauthorized",
            f"The engine does not accept the credentials: {reason} Check the API key, or the user "
            "name and password, in the settings.",
        )
    elif status == 403:
        failure = EngineError(
            "engine_forbidden",
            f"The engine's user lacks a privilege: {reason} Grant it, then try again.",
        )
    elif status == 429:
        failure = EngineError(
            "engine_busy", f"The engine is overloaded: {reason} Try again when it is less busy."
        )
    elif status in _UNAVAILABLE or kind in _SHARD_TROUBLE:
        failure = unavailable(reason)
    else:
        failure = EngineError("engine_error", f"The engine answered {status} {kind}: {reason}")
    failure.status, failure.kind = status, kind
    return failure


def unavailable(reason: str) -> EngineError:
    return EngineError(
        "engine_unavailable",
        f"The engine is not available: {reason} Check the cluster (the local one starts with "
        "`classificoogle engine start`), then try again. What it had acknowledged is kept, and a "
        "write that it left unanswered may still be made.",
    )


def deleted_meanwhile(index: str) -> EngineError:
    return EngineError(
        "corpus_not_found",
        f"The index {index} has been deleted meanwhile, with its corpus or as a variant that is no "
        "longer kept. Nothing more was written.",
    )


@contextmanager
def translated(address: str) -> Iterator[None]:
    """Turn the client's exceptions into `EngineError`."""
    try:
        yield
    except ApiError as error:
        body = (
            error.body.get("error", error.body) if isinstance(error.body, dict) else error.message
        )
        raise refusal(error.meta.status, body) from error
    except TlsError as error:
        raise EngineError(
            "engine_tls",
            f"No secure connection to the engine at {address}: {error.message}. If its certificate "
            "is its own, name the CA file in the settings.",
        ) from error
    except ConnectionTimeout as error:
        raise unavailable(f"{address} did not answer in time.") from error
    except TransportError as error:
        raise unavailable(f"no usable answer from {address}.") from error


def _root_cause(error: Any) -> tuple[str, str]:
    if not isinstance(error, dict):
        return "", _sentence(error)
    cause = (error.get("root_cause") or [error.get("caused_by") or error])[0]
    if not cause.get("reason"):
        return cause.get("type", ""), _sentence(error.get("reason") or error)
    return cause.get("type", ""), _sentence(cause["reason"])


def _sentence(reason: object) -> str:
    return str(reason)[:600].rstrip(".;") + "."
