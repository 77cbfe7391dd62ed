"""One client's connection, from its first byte to its last.

It is a generator that yields whatever it would have to wait for, so only the app takes a thread.
"""

import logging
import socket
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from functools import partial
from selectors import EVENT_READ, EVENT_WRITE
from typing import Any, NamedTuple, TypeVar

from gunicorn.http import wsgi
from gunicorn.http.errors import LimitRequestHeaders, NoMoreData, ParseException
from gunicorn.http.message import Request
from gunicorn.http.unreader import IterUnreader
from gunicorn.workers.base import Worker

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.http.incoming import BodyWanted, IncomingBody
from classificoogle.service.http.logs import write_line
from classificoogle.service.http.outbox import Outbox
from classificoogle.service.http.problems import whole_answer
from classificoogle.service.http.spool import SMALL_BYTES, Allowance

STALL_SECONDS = 30
# Longer than the minute for which load balancers keep an idle connection.
IDLE_SECONDS = 75
MAX_HEAD_BYTES = 2**17

_LINGER_SECONDS = 60
_HEAD_READ_BYTES = 2**16
_USUAL_HEAD_BYTES = 2**14
_long_heads = Allowance(128)  # Counted one by one.
# Only the event loop receives.
_buffer = memoryview(bytearray(2**20))

_log = logging.getLogger(__name__)


class Wait(NamedTuple):
    """For the socket to be ready. `TimeoutError` is thrown in if it is not in time."""

    event: int
    seconds: float
    # No request is under way, so that a worker that stops need not wait.
    is_idle: bool = False


class Work(NamedTuple):
    """For a thread to call the function. Its result is sent in."""

    function: Callable[[], Any]
    body_bytes: int


T = TypeVar("T")
Steps = Generator[Wait | Work, Any, T]

_NEXT_REQUEST = Wait(EVENT_READ, IDLE_SECONDS, is_idle=True)
_MORE = Wait(EVENT_READ, STALL_SECONDS)
_ROOM = Wait(EVENT_WRITE, STALL_SECONDS)
_HANG_UP = Wait(EVENT_READ, STALL_SECONDS, is_idle=True)


class _Head(Request):  # type: ignore[misc]
    def __init__(self, config: Any, lines: bytes, peer: Any) -> None:
        super().__init__(config, IterUnreader([lines]), peer)
        self.body_length: int | None = getattr(self.body.reader, "length", None)
        # gunicorn would ask for the body before the app has said that it wants it.
        self.awaits_continue: bool = self._expected_100_continue
        self._expected_100_continue: bool = False


class Connection:
    def __init__(self, worker: Worker, client: socket.socket, peer: Any, address: Any) -> None:
        self.socket = client
        self.steps = self._serve()
        self._worker = worker
        self._peer, self._address = peer, address
        self._outbox = Outbox(client)
        self._unread = b""
        self._has_long_head = False

    def close(self) -> None:
        self.steps.close()
        self._forget_head()
        self._outbox.close()
        self.socket.close()

    def _serve(self) -> Steps[None]:
        with suppress(OSError, EOFError):
            goes_on = True
            while goes_on:
                if not self._unread:
                    self._unread = yield from self._receive(_HEAD_READ_BYTES, _NEXT_REQUEST)
                try:
                    goes_on = yield from self._exchange()
                    yield from self._flush()
                except TimeoutError:
                    write_line("warning", "A client stalled, and its connection was closed.", {})
                    return
                self._forget_head()
            yield from self._linger()

    def _exchange(self) -> Steps[bool]:
        """Answer one request. True if another may follow."""
        try:
            head = yield from self._read_head()
        except (ParseException, ClassificoogleError) as error:
            self._outbox.sendall(whole_answer(error))
            return False
        with closing(IncomingBody(head.body_length)) as body:
            if (body.length or 0) <= SMALL_BYTES:
                yield from self._read_body(head, body, BodyWanted(SMALL_BYTES))
            answer = partial(self._answer, head, body)
            outcome = yield Work(answer, body.readable_bytes)
            if isinstance(outcome, BodyWanted):
                yield from self._read_body(head, body, outcome)
                if not (body.is_whole or body.failure):
                    body.failure = ClassificoogleError("too_large", "The body is too large.")
                outcome = yield Work(answer, body.readable_bytes)
        return bool(outcome)

    def _read_head(self) -> Steps[_Head]:
        new = self._unread
        while True:
            lines, end, rest = self._unread.partition(b"\r\n\r\n")
            self._check_head_size(len(lines))
            if b"\n" in new:  # gunicorn finds a broken line without waiting for the last one.
                with suppress(NoMoreData):
                    head = _Head(self._worker.cfg, lines + end, self._peer)
                    self._unread = rest
                    return head
            new = yield from self._receive(_HEAD_READ_BYTES, _MORE)
            self._unread += new

    def _check_head_size(self, size: int) -> None:
        if size > MAX_HEAD_BYTES:
            raise LimitRequestHeaders("in all")
        if size > _USUAL_HEAD_BYTES and not self._has_long_head:
            if not _long_heads.take(1):
                raise ClassificoogleError(
                    "busy", "Too many requests have very long headers. Try again in a moment."
                )
            self._has_long_head = True

    def _forget_head(self) -> None:
        if self._has_long_head:
            self._has_long_head = False
            _long_heads.give_back(1)

    def _read_body(self, head: _Head, body: IncomingBody, wanted: BodyWanted) -> Steps[None]:
        """Until it is whole, has failed, or is past the limit."""
        try:
            if wanted.folder:
                body.move_to(wanted.folder)
            if head.awaits_continue:
                head.awaits_continue = False
                self._outbox.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
                yield from self._flush()
            while not body.is_whole and body.size <= wanted.limit:
                self._unread = body.feed(
                    self._unread or (yield from self._receive(body.next_bytes, _MORE))
                )
        except ClassificoogleError as error:
            body.failure = ClassificoogleError(error.code, error.message)
        except TimeoutError:
            body.failure = ClassificoogleError("bad_request", "The body has stalled.")
        except (EOFError, OSError):
            body.failure = ClassificoogleError("bad_request", "The body was cut short.")

    def _answer(self, head: _Head, body: IncomingBody) -> bool | BodyWanted:
        """Run the app, in a thread. True if another request may follow."""
        response = None
        try:
            response, environ = self._start(head, body)
            pieces = self._worker.wsgi(environ, response.start_response)
            try:
                if isinstance(pieces, wsgi.FileWrapper):
                    response.write_file(pieces)
                else:
                    for piece in pieces:
                        response.write(piece)
                response.close()
            finally:
                if hasattr(pieces, "close"):
                    pieces.close()
            return not response.should_close()
        except BodyWanted as wanted:
            return BodyWanted(wanted.limit, wanted.folder)  # Without the app's frames.
        except ConnectionError:
            self._outbox.close()
        except Exception as error:
            if not (response and response.headers_sent):
                with suppress(OSError):
                    self._outbox.sendall(whole_answer(error))
            else:
                known = isinstance(error, ClassificoogleError)
                _log.error("An answer was cut short. %s", error, exc_info=not known)
                self._outbox.close()
        return False

    def _start(self, head: _Head, body: IncomingBody) -> tuple[wsgi.Response, dict[str, Any]]:
        worker = self._worker
        response, environ = wsgi.create(head, self._outbox, self._peer, self._address, worker.cfg)
        environ["wsgi.input"], environ["wsgi.multithread"] = body, True
        if body.length is None:
            del environ["HTTP_TRANSFER_ENCODING"]
            environ["CONTENT_LENGTH"] = str(body.size)
        if not (body.is_whole and worker.alive):
            response.force_close()
        return response, environ

    def _receive(self, size: int, wait: Wait) -> Steps[bytes]:
        while True:
            yield wait
            with suppress(BlockingIOError):
                if not (count := self.socket.recv_into(_buffer[:size])):
                    raise EOFError
                return bytes(_buffer[:count])

    def _flush(self) -> Steps[None]:
        while self._outbox:
            try:
                yield _ROOM
            except TimeoutError:
                # The system calls a socket ready only once megabytes have been read.
                if not self._outbox.send_some():
                    raise
            else:
                self._outbox.send_some()

    def _linger(self) -> Steps[None]:
        """RFC 9112, 9.6: closing with bytes unread would reset the connection, answer and all.

        Most clients look at a refusal only once they have sent their whole body.
        """
        self._unread = b""
        self.socket.shutdown(socket.SHUT_WR)
        deadline = time.monotonic() + _LINGER_SECONDS
        while time.monotonic() < deadline:
            yield from self._receive(len(_buffer), _HANG_UP)
