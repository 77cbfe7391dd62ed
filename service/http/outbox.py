"""Writing an answer without waiting for its reader."""

import errno
import socket
from collections import deque
from typing import IO

from classificoogle.service.http.spool import Spool

_SEND_BYTES = 2**18


class Outbox:
    """Stands in for the socket to which gunicorn writes. It keeps what the client does not take."""

    def __init__(self, client: socket.socket) -> None:
        self._client = client
        self._unsent: deque[Spool] = deque()
        self._open_end: Spool | None = None

    def __bool__(self) -> bool:
        return bool(self._unsent)

    def sendall(self, data: bytes) -> None:
        self.send_some()
        sent = 0 if self._unsent else self._send(data)
        if sent < len(data):
            if not self._unsent or self._unsent[-1] is not self._open_end:
                self._open_end = Spool()
                self._unsent.append(self._open_end)
            self._unsent[-1].write(memoryview(data)[sent:])

    def sendfile(self, file: IO[bytes], offset: int, count: int) -> None:
        self._unsent.append(Spool.of_file(file, offset, count))

    def send_some(self) -> bool:
        """Whether the client took any."""
        if not self._unsent:
            return False
        first = self._unsent[0]
        data = first.part(first.position, _SEND_BYTES)
        if not data:
            raise OSError(errno.EIO, "The file has become shorter.")
        sent = self._send(data)
        first.position += sent
        if first.position == first.size:
            self._unsent.popleft().close()
        return sent > 0

    def close(self) -> None:
        while self._unsent:
            self._unsent.pop().close()

    def _send(self, data: bytes) -> int:
        try:
            return self._client.send(data)
        except BlockingIOError:
            return 0
