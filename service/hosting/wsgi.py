"""A WSGI app on aiohttp's server, with a thread for each request that has to wait.

WSGI servers do not give all that the service needs: the client's port, by which `access` tells
users apart; a refusal that reaches a client which is still sending; an end to stalled clients.
"""

import asyncio
import io
import logging
import resource
import socket
import sys
from collections.abc import Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar, cast
from urllib.parse import unquote
from wsgiref.types import WSGIApplication, WSGIEnvironment

from aiohttp import HttpVersion11, StreamReader, web
from aiohttp.http_exceptions import HttpProcessingError, InvalidURLError, LineTooLong
from werkzeug.wsgi import FileWrapper

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.sharing import on_shared_thread
from classificoogle.service.http.problems import problem_outside_app

T = TypeVar("T")
# A short answer holds its body. A long one comes with the pieces that are yet to be sent.
_Answer = tuple[web.StreamResponse, Iterable[bytes] | None]

BACKLOG = 2048
# Under way at once. Each holds the start of its body in memory until it has a thread.
MOST_REQUESTS = 2048
# Idle connections need none.
THREADS = 512
# Of those, the ones that may wait for more of a body. With `MOST_WAITING`, that leaves some free.
MOST_SENDERS = 320
STALL_SECONDS = 30
# For a request's headers. Longer than the minute for which load balancers keep an idle connection.
IDLE_SECONDS = 75
MAX_HEAD_BYTES = 2**17

_PIECE_BYTES = 2**17
# Most bodies follow their headers within this time, though the loop answers others meanwhile.
_BODY_SECONDS = 0.05
_OPEN_FILES = 2**16
# So many get a buffer that takes a large page in one go. That is faster, but too much for all.
_FEW_CONNECTIONS = 64
_HEAD_TOO_LARGE = "too_large", "The request's URL or headers are too long."
_BROKEN_BODY = OSError, HttpProcessingError, web.RequestPayloadError

# The time limits of the requests that wait for more of a body, the longest silent first.
_senders: list[asyncio.Timeout] = []

_log = logging.getLogger(__name__)


class Server:
    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._loop = asyncio.get_running_loop()
        self._threads = ThreadPoolExecutor(THREADS)
        self._under_way = 0

    async def start(self, listener: socket.socket) -> None:
        # The loop waits this long for the GIL after each system call, while a thread computes.
        sys.setswitchinterval(0.001)
        _allow_more_files()
        if sys.platform == "linux":  # The system then drops a client that stops reading.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALL_SECONDS * 1000)
        server = web.Server(self._handle)
        self._accepting = await self._loop.create_server(
            lambda: _Connection(server), sock=listener, backlog=BACKLOG
        )

    async def stop(self, seconds: float) -> None:
        """aiohttp's own shutdown would stop reading the bodies that are on their way."""
        self._accepting.close()
        deadline = self._loop.time() + seconds
        while True:
            await asyncio.sleep(0.1)  # Also for the request of a client that has just connected.
            if not self._under_way or self._loop.time() > deadline:
                return

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        connection: _Connection = request.protocol  # type: ignore[assignment]
        connection.begin(request)
        if sum(map(len, chain(*request.raw_headers))) > MAX_HEAD_BYTES:
            return _refusal(*_HEAD_TOO_LARGE)
        if self._under_way >= MOST_REQUESTS:
            return _refusal("busy", "Too many requests are under way. Try again in a moment.")
        self._under_way += 1
        try:
            response, pieces = await self._answer(request, connection)
            if not (request.content.is_eof() and self._accepting.is_serving()):
                response.force_close()
            if pieces is not None:
                await self._loop.run_in_executor(
                    self._threads, self._stream, request, response, pieces
                )
            await response.prepare(request)
            await response.write_eof()
            return response
        finally:
            self._under_way -= 1

    async def _answer(self, request: web.BaseRequest, connection: "_Connection") -> _Answer:
        content, is_queued = request.content, self._under_way > THREADS
        is_whole = content.is_eof() or await _arrives_promptly(request)
        if request.transport is None:
            raise ConnectionResetError
        environ = connection.environ | _environ(request)
        if is_whole:
            body = environ["wsgi.input"] = io.BytesIO(content.read_nowait())
            if answer := on_shared_thread(self._run, environ):
                return answer
            body.seek(0)
        else:
            environ["wsgi.input"] = _ArrivingBody(request, is_queued)
        return await self._loop.run_in_executor(self._threads, self._run, environ)

    def _run(self, environ: WSGIEnvironment) -> _Answer:
        head: list[Any] = []

        def start_response(status: str, headers: Any, exc_info: Any = None) -> Any:
            head[:] = int(status[:3]), headers

        pieces = self._app(environ, start_response)
        status, headers = head
        if int(dict(headers).get("Content-Length", sys.maxsize)) > _PIECE_BYTES:
            return web.StreamResponse(status=status, headers=headers), pieces
        try:
            return web.Response(body=b"".join(pieces), status=status, headers=headers), None
        finally:
            _close(pieces)

    def _stream(
        self, request: web.BaseRequest, response: web.StreamResponse, pieces: Iterable[bytes]
    ) -> None:
        try:
            if request.version < HttpVersion11:  # It has no chunks: closing marks the end.
                response.force_close()
            _wait(response.prepare(request), self._loop)
            for piece in pieces:
                _wait(response.write(piece), self._loop)
        finally:
            _close(pieces)


class _Connection(web.RequestHandler):
    def __init__(self, server: web.Server) -> None:
        super().__init__(
            server,
            loop=asyncio.get_running_loop(),
            access_log=None,  # type: ignore[arg-type]
            auto_decompress=False,
            keepalive_timeout=IDLE_SECONDS,
            # Most clients look at a refusal only once they have sent their whole body.
            lingering_time=60,
            # Browsers send localhost the cookies of everything else that runs there.
            max_field_size=2**16,
            read_bufsize=2**18 if len(server.connections) < _FEW_CONNECTIONS else 2**14,
        )
        self._body: StreamReader | None = None
        self._head_bytes = 0

    def begin(self, request: web.BaseRequest) -> None:
        self._body, self._head_bytes = request.content, 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        # So an answer counts as sent only once the system has all of it.
        cast(asyncio.Transport, transport).set_write_buffer_limits(0)
        client, server = map(transport.get_extra_info, ("peername", "sockname"))
        # What all its requests have in common.
        self.environ: WSGIEnvironment = {
            "SERVER_NAME": server[0],
            "SERVER_PORT": str(server[1]),
            "REMOTE_ADDR": client[0],
            "REMOTE_PORT": str(client[1]),
            "wsgi.url_scheme": "http",
            "wsgi.file_wrapper": lambda file, _: FileWrapper(file, _PIECE_BYTES),
        }

    def data_received(self, data: bytes) -> None:
        """aiohttp limits each header, but would keep 8 MB of them until the last has come."""
        if self._head_bytes > 3 * MAX_HEAD_BYTES:  # The start of the body may have been counted.
            self.force_close()
        if self._body is None or self._body.is_eof():
            self._head_bytes += len(data)
        super().data_received(data)

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp's `message` quotes the request, token and all, so it is not passed on."""
        if isinstance(exc, LineTooLong):
            return _refusal(*_HEAD_TOO_LARGE)
        if isinstance(exc, InvalidURLError):
            return _refusal("bad_request", "Percent-encode the URL, as in ?q=caf%C3%A9.")
        if isinstance(exc, HttpProcessingError):
            return _refusal("bad_request", "The request is not valid HTTP.")
        # The app answers its own errors. So the client has left, or the answer had begun.
        if not isinstance(exc, ConnectionError):
            _log.error("An answer was cut short.", exc_info=exc)
        raise ConnectionAbortedError from exc


class _ArrivingBody:
    """`wsgi.input`. A client that has asked whether to send is told so at the first `read`."""

    def __init__(self, request: web.BaseRequest, is_queued: bool) -> None:
        self._request = request
        # TCP backs off while a body waits unread for a thread, so a stall is then our fault.
        self._is_queued = is_queued
        self._loop = asyncio.get_running_loop()
        self._arrived = io.BytesIO()
        expects = request.headers.get("Expect", "").lower() == "100-continue"
        self._is_asking = expects and request.version >= HttpVersion11

    def read(self, size: int) -> bytes:
        while not (piece := self._arrived.read(size)) and not self._request.content.at_eof():
            self._arrived.close()
            self._arrived = io.BytesIO(_wait(self._receive(), self._loop))
        return piece

    async def _receive(self) -> bytes:
        if self._is_asking and (transport := self._request.transport):
            self._is_asking = False
            transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        if len(_senders) >= MOST_SENDERS and not (slowest := _senders.pop(0)).expired():
            slowest.reschedule(self._loop.time())
        _senders.append(limit := asyncio.timeout(STALL_SECONDS))
        try:
            async with limit:
                return await self._request.content.readany()
        except _BROKEN_BODY:
            if limit not in _senders or (limit.expired() and self._is_queued):
                message = "Too many bodies are arriving, and this one fell behind. Try again."
                raise ClassificoogleError("busy", message) from None
            message = "The body has stalled, or is broken or cut short."
            raise ClassificoogleError("bad_request", message) from None
        finally:
            with suppress(ValueError):
                _senders.remove(limit)


async def _arrives_promptly(request: web.BaseRequest) -> bool:
    """Give a body that fits the connection's buffer a moment to arrive."""
    _, room = request.content.get_read_buffer_limits()
    if (request.content_length or sys.maxsize) <= room and "Expect" not in request.headers:
        with suppress(*_BROKEN_BODY):  # Its reader will meet the same error.
            async with asyncio.timeout(_BODY_SECONDS):
                await request.content.wait_eof()
    return request.content.is_eof()


@lru_cache(maxsize=64)
def _key_of(header: bytes) -> str:
    name = header.decode().upper().replace("-", "_")
    return name if name in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{name}"


def _environ(request: web.BaseRequest) -> WSGIEnvironment:
    url, (major, minor) = request.rel_url, request.version
    environ = {
        "REQUEST_METHOD": request.method,
        "PATH_INFO": unquote(url.raw_path, "latin-1"),
        "QUERY_STRING": url.raw_query_string,
        "SERVER_PROTOCOL": f"HTTP/{major}.{minor}",
    }
    for raw_name, raw_value in request.raw_headers:
        if b"_" not in raw_name:  # It would pass for the header with a hyphen, which a proxy sets.
            name, value = _key_of(raw_name), raw_value.decode("latin-1")
            environ[name] = f"{environ[name]},{value}" if name in environ else value
    return environ


def _refusal(code: str, message: str) -> web.Response:
    status, headers, body = problem_outside_app(code, message)
    response = web.Response(status=status, headers=headers, body=body)
    response.force_close()
    return response


def _close(pieces: Iterable[bytes]) -> None:
    if hasattr(pieces, "close"):
        pieces.close()


def _wait(coroutine: Coroutine[Any, Any, T], loop: asyncio.AbstractEventLoop) -> T:
    return asyncio.run_coroutine_threadsafe(coroutine, loop).result()


def _allow_more_files() -> None:
    """Each connection is an open file. Many systems start a process with 1,024 at most."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
