"""The way in to the local engine, which has no passwords.

It judges a connection by its user and its first request, and from then on only copies bytes.
"""

import json
import os
import re
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

from classificoogle.runtime import peers

_HEAD_BYTES, _HEAD_SECONDS = 1 << 16, 30
# DNS rebinding makes another site's page same-origin; only its name in Host gives it away.
_OUR_HOST = re.compile(rb"\nhost: *(127\.0\.0\.1|localhost)(:\d+)?\r", re.IGNORECASE)
_FROM_A_BROWSER = re.compile(rb"\n(origin|sec-fetch-site):", re.IGNORECASE)


def listening_address(ports_file: Path) -> peers.Address | None:
    """From the file that OpenSearch writes once it listens."""
    try:
        host, _, port = ports_file.read_text().split()[0].rpartition(":")
        return host, int(port)
    except (OSError, ValueError, IndexError):
        return None


def serve(listener: socket.socket, ports_file: Path, netlink: socket.socket | None) -> None:
    """With a `netlink` socket to ask, only this user and root get in."""
    users = (os.geteuid(), 0)
    while True:
        try:
            client, address = listener.accept()
            allowed = (
                not netlink or peers.user_of(address, listener.getsockname(), netlink) in users
            )
            threading.Thread(
                target=_handle, args=(client, allowed, ports_file), daemon=True
            ).start()
        except (OSError, RuntimeError):  # Out of files or threads, until a connection closes.
            time.sleep(0.1)


def _handle(client: socket.socket, is_allowed: bool, ports_file: Path) -> None:
    with client, suppress(OSError):
        client.settimeout(_HEAD_SECONDS)
        if not is_allowed:
            _refuse(client, "The local engine answers only the user who started it.")
            return
        start = b""
        while b"\r\n\r\n" not in start and len(start) < _HEAD_BYTES:
            if not (more := client.recv(_HEAD_BYTES)):
                return
            start += more
        head = b"".join(start.partition(b"\r\n\r\n")[:2])
        if _FROM_A_BROWSER.search(head) or not _OUR_HOST.search(head):
            _refuse(client, "The local engine answers no browser, and only as 127.0.0.1.")
        elif address := listening_address(ports_file):
            client.settimeout(None)
            with socket.create_connection(address) as engine:
                _relay(client, engine, start)


def _refuse(client: socket.socket, reason: str) -> None:
    body = json.dumps({"error": {"type": "security_exception", "reason": reason}, "status": 403})
    client.sendall(
        "HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    client.shutdown(socket.SHUT_WR)
    # Closing with a request unread would reset the connection, and lose the reply.
    while client.recv(_HEAD_BYTES):
        pass


def _relay(client: socket.socket, engine: socket.socket, start: bytes) -> None:
    for end in (client, engine):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    engine.sendall(start)
    replies = threading.Thread(target=_copy, args=(engine, client), daemon=True)
    replies.start()
    _copy(client, engine)
    replies.join()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    buffer = memoryview(bytearray(1 << 18))
    with suppress(OSError):
        while size := source.recv_into(buffer):
            sink.sendall(buffer[:size])
    with suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
