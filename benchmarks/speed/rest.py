"""`POST /classify` and `/classify/batch`, against FastAPI on uvicorn.

Ours is the whole service, with its access checks, metrics and log. A new server, on one core, is
warmed up on training pages. A client on another core then sends a fifth of a long input over four
kept-alive connections. `rest-page` sends HTML as the body, `rest-json` a page and its URL as JSON,
and `rest-batch` 32 of those.
"""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import orjson
import psutil
from aiohttp.test_utils import unused_port

from benchmarks.speed.inputs import EVERY_KIND, LARGE, OURS, PEER_SCRIPT, SMALL, TEXT, Corpus, Page
from benchmarks.speed.race import Lap, against_peer, checked
from benchmarks.support.processes import measure_running, on_cores
from tests.support.cli import COMMAND

CONNECTIONS = 4
BATCH = 32
WARM_UP_PAGES = 64


def lap(corpus: Corpus, folder: Path, side: str, form: str) -> Lap:
    pages = corpus.long_input(share=0.2)
    if form == "page":
        pages = [page._replace(url=None) for page in pages]
    requests = _requests(pages, form)
    with _serving(corpus, side, folder / "log") as (server, port), on_cores(1, from_last=False):
        _send(port, _requests(corpus.train[-WARM_UP_PAGES:], form))
        took, bodies = measure_running(server, lambda: _send(port, requests))
    results = [each for body in map(orjson.loads, bodies) for each in body.get("results", [body])]
    return checked(took, corpus, side, pages, [result.get("category") for result in results])


@contextmanager
def _serving(corpus: Corpus, side: str, log: Path) -> Iterator[tuple[psutil.Process, int]]:
    model, port = corpus.model(side), unused_port()
    ours = [*COMMAND, "serve", model, f"--port={port}", "--workers=1"]
    peer = [*PEER_SCRIPT, "serve", model, corpus.kind, str(port)]
    with log.open("wb") as file, on_cores(1):
        server = psutil.Popen(ours if side == OURS else peer, stdout=file, stderr=subprocess.STDOUT)
    try:
        while not _is_listening(port):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        yield server, port
    finally:
        with suppress(psutil.NoSuchProcess):
            server.terminate()
        server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as line:
        return not line.connect_ex(("127.0.0.1", port))


def _requests(pages: Sequence[Page], form: str) -> list[bytes]:
    path, media_type = "/classify", "application/json"
    if form == "batch":
        path = "/classify/batch"
        batches = (pages[start : start + BATCH] for start in range(0, len(pages), BATCH))
        bodies = [orjson.dumps({"pages": [page.fields() for page in each]}) for each in batches]
    elif form == "json" or pages[0].kind == "text":
        bodies = [orjson.dumps(page.fields()) for page in pages]
    else:
        media_type, bodies = "text/html; charset=utf-8", [page.content.encode() for page in pages]
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {media_type}\r\n".encode()
    return [b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body) for body in bodies]


def _send(port: int, requests: list[bytes]) -> list[bytes]:
    """Bare sockets and ready-made requests, so that the client is not what is timed."""
    queue, bodies = enumerate(requests), [b""] * len(requests)

    def client(_: int) -> None:
        with socket.create_connection(("127.0.0.1", port)) as line, line.makefile("rb") as replies:
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for place, request in queue:
                line.sendall(request)
                head = iter(replies.readline, b"\r\n")
                headers = dict(each.lower().split(b" ", 1) for each in head)
                bodies[place] = replies.read(int(headers[b"content-length:"]))

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(client, range(CONNECTIONS)))
    return bodies


RACES = [
    against_peer("rest-page", [SMALL, LARGE], lap, form="page"),
    against_peer("rest-json", EVERY_KIND, lap, form="json"),
    against_peer("rest-batch", [SMALL, LARGE, TEXT], lap, form="batch"),
]
