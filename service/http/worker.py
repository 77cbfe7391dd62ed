"""gunicorn's kind of worker for the service: one loop for all connections, and threads for the app.

gunicorn's own threaded worker gives a thread to each client that is slow to send or to read, and
waits on its loop for each that is slow to close.
"""

import errno
import math
import os
import resource
import selectors
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn.workers import base

from classificoogle.service.http.connection import Connection, Wait, Work
from classificoogle.service.http.lanes import Lanes

MOST_CONNECTIONS = 2048

# A connection may have a file beside its socket. Fetches and the engine need theirs too.
_WANTED_FILES = 8 * MOST_CONNECTIONS
# A worker that stops waits this long for a request that a client may be sending already.
_LAST_CALL_SECONDS = 2
_TICK_SECONDS = 0.5
# The loop waits this long for the GIL after each system call, while a thread computes.
_SWITCH_SECONDS = 0.001


class Worker(base.Worker):  # type: ignore[misc]
    def run(self) -> None:
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._lanes = Lanes()
        self._room = min(MOST_CONNECTIONS, _allow_more_files() // 3)
        self._selector = selectors.DefaultSelector()
        # What each waits for and since when, the longest silent first. The others are with the app.
        self._waiting: dict[Connection, tuple[Wait, float]] = {}
        self._finished: deque[tuple[Connection, Any]] = deque()
        self._is_accepting = False
        self._next_tick = 0.0
        # Signals write to this pipe too.
        self._selector.register(self.PIPE[0], selectors.EVENT_READ, self._take_finished)
        self._count = 0
        while self.alive:
            self._turn()
        self._set_accepting(False)
        for listener in self.sockets:
            listener.close()
        stopped = time.monotonic()
        while self._count and (seconds := time.monotonic() - stopped) < self.cfg.graceful_timeout:
            if seconds > _LAST_CALL_SECONDS:
                for connection in [c for c, (wait, _) in self._waiting.items() if wait.is_idle]:
                    self._close(connection)
            self._turn()

    def _turn(self) -> None:
        if (now := time.monotonic()) >= self._next_tick:
            self._next_tick = now + _TICK_SECONDS
            self._tick(now)
        for key, _ in self._selector.select(_TICK_SECONDS):
            if not isinstance(key.data, Connection):
                key.data()
            elif key.data in self._waiting:  # It may just have made room for another.
                self._resume(key.data)

    def _tick(self, now: float) -> None:
        self.notify()
        if self.ppid != os.getppid():
            self.alive = False
        self._set_accepting(self.alive)
        for connection, (wait, since) in list(self._waiting.items()):
            if now - since > wait.seconds:
                self._resume(connection, late=True)

    def _set_accepting(self, wanted: bool) -> None:
        if wanted != self._is_accepting:
            self._is_accepting = wanted
            for listener in self.sockets:
                if wanted:
                    accept = partial(self._accept, listener, listener.getsockname())
                    self._selector.register(listener, selectors.EVENT_READ, accept)
                else:
                    self._selector.unregister(listener)

    def _accept(self, listener: Any, address: Any) -> None:
        if self._count >= self._room and not self._make_room():
            self._set_accepting(False)  # Until the next tick.
            return
        try:
            client, peer = listener.accept()
        except OSError as error:
            if error.errno in (errno.EMFILE, errno.ENFILE) and not self._make_room():
                self._set_accepting(False)
            return
        client.setblocking(False)
        self._count += 1
        self._resume(Connection(self, client, peer, address))

    def _make_room(self) -> bool:
        """Close the connection that has been silent longest, unless even that is new."""
        connection, (_, since) = next(iter(self._waiting.items()), (None, (None, math.inf)))
        if connection is None or time.monotonic() - since < _TICK_SECONDS:
            return False
        self._close(connection)
        return True

    def _resume(self, connection: Connection, result: Any = None, late: bool = False) -> None:
        try:
            step = connection.steps.throw(TimeoutError()) if late else connection.steps.send(result)
        except Exception as error:
            if not isinstance(error, StopIteration):
                self.log.exception("A connection failed.")
            self._close(connection)
            return
        before = self._waiting.pop(connection, None)
        if isinstance(step, Work):
            if before:
                self._selector.unregister(connection.socket)
            self._lanes.submit(partial(self._work, connection, step.function), step.body_bytes)
            return
        if not before:
            self._selector.register(connection.socket, step.event, connection)
        elif before[0].event != step.event:
            self._selector.modify(connection.socket, step.event, connection)
        self._waiting[connection] = step, time.monotonic()

    def _work(self, connection: Connection, function: Callable[[], Any]) -> None:
        result = None
        try:
            result = function()
        finally:
            self._finished.append((connection, result))
            with suppress(BlockingIOError):  # The loop has enough to wake it.
                os.write(self.PIPE[1], b".")

    def _take_finished(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.PIPE[0], 4096)
        while self._finished:
            self._resume(*self._finished.popleft())

    def _close(self, connection: Connection) -> None:
        if self._waiting.pop(connection, None):
            self._selector.unregister(connection.socket)
        self._count -= 1
        connection.close()


def _allow_more_files() -> int:
    """Many systems start a process with 1,024, and let it raise that. Gives the new limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= _WANTED_FILES:
        return _WANTED_FILES
    wanted = _WANTED_FILES if hard == resource.RLIM_INFINITY else min(_WANTED_FILES, hard)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
