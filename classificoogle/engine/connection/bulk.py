"""Writing many documents: bulk requests over aiohttp, with back-pressure and back-off."""

import asyncio
import math
import random
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self

import orjson

from classificoogle.engine.connection.client import Engine, Json, write_alias
from classificoogle.engine.connection.failures import EngineError, refusal, translated, unavailable
from classificoogle.runtime import settings

_BATCH_BYTES = 3_000_000
_BATCH_ACTIONS = 1500
_IN_FLIGHT = 2
# A batch that does not fill is sent after this long, so that slow work is not held back.
_LINGER_SECONDS = 1.0
# Failures of one document. Any other ends the run, since it would befall every document.
_OWN_FAULT = (400, 404, 409, 413)
# For an update that is to be made whatever has been written meanwhile.
UNCONDITIONAL = {"retry_on_conflict": 5}


class Action(NamedTuple):
    op: str  # index, create, update or delete
    index: str  # type: ignore[assignment]
    id: str
    body: Json | orjson.Fragment | None = None
    meta: Mapping[str, Any] | None = None  # routing, if_seq_no and their like
    # For an index of a corpus, which a write must not bring back once it is deleted.
    by_alias: bool = False
    # Of the document that a partial update changes. The engine holds all of it meanwhile.
    stored_bytes: int = 0
    # The time of day after which it is not safe to send, or to send again.
    expires: float = math.inf


class Outcome(NamedTuple):
    item: Json  # the engine's reply for this action
    error: EngineError | None = None


OnDone = Callable[[Outcome], None]


class _Entry(NamedTuple):
    lines: bytes
    on_done: OnDone | None
    # The index whose alias it is sent to, if any.
    aliased: str | None
    expires: float


class BulkWriter:
    """Sends actions in batches. Leaving the `async with` block waits for all of them.

    `on_done` is called once the engine has acknowledged or refused an action. A refused action
    without one is an error. Actions may reach the engine in any order.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._patience = settings.number("RETRY_SECONDS", 60)
        self._batch: list[_Entry] = []
        self._bytes = 0
        self._timer: asyncio.TimerHandle | None = None
        self._sending: set[asyncio.Task[None]] = set()
        self._failure: BaseException | None = None

    async def __aenter__(self) -> Self:
        self._client = self._engine.async_client().options(max_retries=0)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            if kind is None:
                await self.flush()
        finally:
            if self._timer:
                self._timer.cancel()
            for task in self._sending:
                task.cancel()
            await asyncio.gather(*self._sending, return_exceptions=True)
            await self._client.close()

    async def add(self, action: Action, on_done: OnDone | None = None) -> None:
        """Queue an action, and wait while the engine is behind."""
        self.add_nowait(action, on_done)
        await asyncio.sleep(0)
        await self._wait_for(_IN_FLIGHT)

    def add_nowait(self, action: Action, on_done: OnDone | None = None) -> None:
        """Queue an action from an `on_done` callback, which cannot wait."""
        target: Json = {"_index": action.index}
        if action.by_alias:
            target = {"_index": write_alias(action.index), "require_alias": True}
        head = {action.op: {**target, "_id": action.id, **(action.meta or {})}}
        lines = orjson.dumps(head, option=orjson.OPT_APPEND_NEWLINE)
        if action.body is not None:
            lines += orjson.dumps(action.body, option=orjson.OPT_APPEND_NEWLINE)
        aliased = action.index if action.by_alias else None
        self._batch.append(_Entry(lines, on_done, aliased, action.expires))
        self._bytes += len(lines) + action.stored_bytes
        if self._bytes >= _BATCH_BYTES or len(self._batch) >= _BATCH_ACTIONS:
            self._dispatch()
        elif self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._linger_over)

    async def send(self) -> None:
        """Send what is queued now, and wait until the next batch could be sent at once too."""
        if self._batch:
            self._dispatch()
        await asyncio.sleep(0)
        await self._wait_for(_IN_FLIGHT - 1)

    async def flush(self) -> None:
        """Wait until every action is done, with those that callbacks add meanwhile."""
        await self._wait_for(0)
        while self._batch:
            self._dispatch()
            await self._wait_for(0)

    async def _wait_for(self, in_flight: int) -> None:
        while len(self._sending) > in_flight and self._failure is None:
            await asyncio.wait(self._sending, return_when=asyncio.FIRST_COMPLETED)
        if self._failure:
            raise self._failure

    def _linger_over(self) -> None:
        if self._sending:
            self._timer = asyncio.get_running_loop().call_later(_LINGER_SECONDS, self._linger_over)
        else:
            self._dispatch()

    def _dispatch(self) -> None:
        if self._timer:
            self._timer.cancel()
        task = asyncio.create_task(self._send(self._batch))
        self._batch, self._bytes, self._timer = [], 0, None
        self._sending.add(task)
        task.add_done_callback(self._sent)

    def _sent(self, task: asyncio.Task[None]) -> None:
        self._sending.discard(task)
        if not task.cancelled():
            self._failure = task.exception() or self._failure

    async def _send(self, entries: list[_Entry]) -> None:
        pause, give_up_at, has_added_alias = 0.25, None, False
        while True:
            left, failure = await self._try(entries)
            if failure is None:
                return
            if failure.is_missing_index and not has_added_alias:
                entries, has_added_alias = left, True
                continue
            if failure.code == "engine_busy" and len(left) == len(entries) > 1:
                # It may be more than the engine will ever hold at once (indexing pressure).
                await asyncio.sleep(pause)
                await self._send_in_halves(entries, failure)
                return
            if give_up_at is None or len(left) < len(entries):
                pause, give_up_at = 0.25, time.monotonic() + self._patience
            if time.monotonic() >= give_up_at:
                raise failure
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            entries, pause = left, min(2 * pause, 8)

    async def _try(self, entries: list[_Entry]) -> tuple[list[_Entry], EngineError | None]:
        """Send once. Returns the entries to send again, and why."""
        if time.time() > min(entry.expires for entry in entries):
            raise unavailable("it has not taken a write in time.")
        try:
            with translated(str(self._engine.cluster)):
                body: Any = b"".join(entry.lines for entry in entries)
                reply = await self._client.bulk(operations=body)
        except EngineError as error:
            if error.is_transient:
                return entries, error
            if error.status != 413:
                raise
            await self._send_in_halves(entries, error)
            return [], None
        again, failure, unaliased = [], None, set()
        for entry, answer in zip(entries, reply["items"], strict=True):
            (item,) = answer.values()
            refused = refusal(item["status"], item["error"]) if "error" in item else None
            if lacks_alias := bool(refused and refused.is_missing_index and entry.aliased):
                unaliased.add(str(entry.aliased))
            if lacks_alias or (refused and refused.is_transient):
                again.append(entry)
                failure = refused
            else:
                _finish(entry, Outcome(item, refused))
        for index in unaliased:
            self._engine.add_write_alias(index)
        return again, failure

    async def _send_in_halves(self, entries: list[_Entry], refused: EngineError) -> None:
        if len(entries) == 1:
            _finish(entries[0], Outcome({}, refused))
        else:
            await self._send(entries[: len(entries) // 2])
            await self._send(entries[len(entries) // 2 :])


def _finish(entry: _Entry, outcome: Outcome) -> None:
    if outcome.error and (entry.on_done is None or outcome.error.status not in _OWN_FAULT):
        raise outcome.error
    if entry.on_done:
        entry.on_done(outcome)


def text_bytes(value: object) -> int:
    """About the size of a document as JSON, without writing it."""
    if isinstance(value, dict):
        return sum(len(key) + text_bytes(each) for key, each in value.items())
    if isinstance(value, list):
        return sum(map(text_bytes, value))
    return len(value) * (1 if value.isascii() else 2) if isinstance(value, str) else 10


def write_all(engine: Engine, actions: Iterable[Action], on_done: OnDone | None = None) -> None:
    """Write a stream of actions from code that is not asynchronous."""

    async def write() -> None:
        async with BulkWriter(engine) as writer:
            for action in actions:
                await writer.add(action, on_done)

    asyncio.run(write())
