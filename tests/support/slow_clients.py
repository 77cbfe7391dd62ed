"""Clients on bare sockets that take their time, for as long as a test holds them."""

import http.client
import json
import resource
import socket
from contextlib import ExitStack

from tests.support.service import ROBOT


def head(path="/classify", method="POST", length=None, **headers):
    fields = {"Host": "localhost", "Content-Type": "text/html", "Content-Length": length}
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    lines = (f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
    return f"{method} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode()


def request(body=ROBOT, path="/classify", **headers):
    return head(path, length=len(body.encode()), **headers) + body.encode()


def with_long_answer(megabytes):
    """A batch, small itself, whose answer is larger than the system's buffers if given 6 or more.

    NFC turns each of these signs into three.
    """
    pages = [{"text": "robot " + "\U0001d160" * 2**12}] * (21 * megabytes)
    body = json.dumps({"pages": pages, "include_text": True}, ensure_ascii=False)
    return request(body, "/classify/batch", Content_Type="application/json")


def answer(connection):
    """The status and the JSON of the next answer."""
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


class Clients(ExitStack):
    """Its connections stay open until the block ends."""

    def __init__(self, port):
        super().__init__()
        self._port = port
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(4096, hard)), hard))

    def open(self, sent=b""):
        connection = self.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(120)
        connection.connect(("127.0.0.1", self._port))
        connection.sendall(sent)
        return connection
