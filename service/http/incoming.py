"""A request's body on its way in, and how the app says that it wants a large one."""

from pathlib import Path

from gunicorn.asgi.parser import ParseError, PythonProtocol

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.service.http.spool import Spool

MAX_BODY_BYTES = 64 * 2**20

_CHUNKED_HEAD = b"POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
# Decoding takes time for each chunk, however small, and all other connections wait meanwhile.
_CHUNKED_READ_BYTES = 2**16


class BodyWanted(BaseException):
    """Leaves the app, which is called again from the start once the body has arrived.

    So a large body is stored only if its route takes it, and its sender has access.
    """

    def __init__(self, limit: int = MAX_BODY_BYTES, folder: Path | None = None) -> None:
        self.limit = limit
        self.folder = folder


class IncomingBody:
    """`wsgi.input`. Reading it never waits: it gives the whole body, or raises."""

    def __init__(self, length: int | None) -> None:
        """A chunked body has no length."""
        self.length = length
        self.is_whole = length == 0
        self.failure: ClassificoogleError | None = None
        self._spool = Spool()
        self._chunks: PythonProtocol | None = None
        self._decoded: list[bytes] = []
        if length is None:
            self._chunks = PythonProtocol(on_body=self._decoded.append)
            self._chunks.feed(_CHUNKED_HEAD)

    @property
    def size(self) -> int:
        return self._spool.size

    @property
    def readable_bytes(self) -> int:
        """What the app can read of it now, which decides its lane."""
        return self.size if self.is_whole else 0

    @property
    def next_bytes(self) -> int:
        """The most to `feed` it now."""
        return _CHUNKED_READ_BYTES if self.length is None else self.length - self.size

    def feed(self, data: bytes) -> bytes:
        """Gives back what belongs to the next request."""
        if self._chunks is None:
            missing = self.next_bytes
            self._spool.write(memoryview(data)[:missing])
            self.is_whole = self.size == self.length
            return data[missing:]
        try:
            self._chunks.feed(data)
        except ParseError as error:
            raise ClassificoogleError("bad_request", "The body's chunks are broken.") from error
        self._spool.write(b"".join(self._decoded))
        self._decoded.clear()
        self.is_whole = self._chunks.is_complete
        return bytes(self._chunks.remaining())

    def move_to(self, folder: Path) -> None:
        start = self._spool.read()
        self._spool.close()
        self._spool = Spool(folder)
        self._spool.write(start)

    def want(self, limit: int = MAX_BODY_BYTES, folder: Path | None = None) -> None:
        """Returns only if the body is here. Nothing may have been changed before this call."""
        if self.failure:
            raise ClassificoogleError(self.failure.code, self.failure.message)
        if not self.is_whole:
            raise BodyWanted(limit, folder)

    def read(self, size: int = -1) -> bytes:
        self.want()
        return self._spool.read(size)

    def close(self) -> None:
        self._spool.close()
