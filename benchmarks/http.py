"""Requests a second over HTTP, beside a peer: python -m benchmarks.http [CORPUS...]

The default model runs against BeautifulSoup with scikit-learn. Both are trained on a corpus's
training split. Ours is the whole service, with its access checks, metrics and a log line for each
request. The peer is a bare Flask route, on the same server. Each gets one worker, so that the
client has a core of its own on a machine of two. With --beside, the `classificoogle` command of
another installation serves our model too.

In each round a new server is warmed up on training pages, and then gets every test page once, as a
raw text/html body, over four kept-alive connections. So no server sees a test page twice. The
rounds alternate between the servers. The table has the median round's rate, and the latencies of
all rounds, which include the wait behind the other three connections. A refused page counts as
wrong.
"""

import argparse
import json
import pickle
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.support import peers
from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import Record, train_and_test
from classificoogle.domain.page import Page
from tests.support.centroids import site_of_record
from tests.support.cli import COMMAND
from tests.support.datasets import fit_pages, labelled_page

TINY = ["webkb4 --rounds 1"]

CONNECTIONS = 4
WARM_UP_PAGES = 40
OURS = "Classificoogle, linear"


class Round(NamedTuple):
    rate: float
    seconds: list[float]
    accuracy: float


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", default=["webkb4", "wcxb"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--beside", metavar="COMMAND")
    parser.add_argument("--serve-peer", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve_peer:
        serve_peer(options.serve_peer)
        return
    header("Corpus", "Server", "Requests/s", "Times the peer", "p50 ms", "p99 ms", "Accuracy")
    for corpus in options.corpora:
        report(corpus, compare(corpus, options.rounds, options.beside))


def compare(corpus: str, rounds: int, beside: str | None) -> dict[str, list[Round]]:
    train, test = train_and_test(corpus)
    results: dict[str, list[Round]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        commands = train_both(train, Path(folder))
        if beside:
            commands[beside] = [beside, *commands[OURS][len(COMMAND) :]]
        for _ in range(rounds):
            for name, command in commands.items():
                with running(command, Path(folder, "log")) as port:
                    drive(port, train[:WARM_UP_PAGES])
                    results[name].append(drive(port, test))
    return results


def train_both(train: Sequence[Record], folder: Path) -> dict[str, list[str]]:
    """The commands that serve each of the two."""
    model, peer = folder / "linear.model", folder / "peer.pickle"
    fit_pages(map(example, train)).model.save(model)
    pages, labels = [r["html"].encode() for r in train], [r["category"] for r in train]
    peer.write_bytes(pickle.dumps(peers.train_peer(peers.SOUP, pages, labels)))
    return {
        OURS: [*COMMAND, "serve", str(model), "--port=0", "--workers=1"],
        peers.SOUP: [sys.executable, "-m", "benchmarks.http", "--serve-peer", str(peer)],
    }


def example(record: Record) -> Page:
    site, url = site_of_record(record), record.get("url")
    return labelled_page(record["id"], record["category"], site, url, record["html"], None)


def serve_peer(path: Path) -> None:
    from flask import Flask, request

    from classificoogle.service.hosting.workers import Workers, base_url, listen

    peer = pickle.loads(path.read_bytes())
    app = Flask(__name__)
    reading = threading.Lock()  # Threads that compete for the GIL would only slow it down.

    @app.post("/classify")
    def classify() -> dict[str, str]:
        with reading:
            return {"category": peer.classify(request.get_data())}

    listener = listen("127.0.0.1", 0)
    print("Serving on", base_url(listener), file=sys.stderr, flush=True)
    Workers(lambda: app, listener).run(1)


@contextmanager
def running(command: list[str], log: Path) -> Iterator[int]:
    """Start a server, and give its port."""
    with log.open("wb") as stream:
        server = subprocess.Popen(command, stderr=stream)
    try:
        while not (lines := [x for x in log.read_text().splitlines() if x.startswith("Serving")]):
            if server.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield int(lines[0].rpartition(":")[2])
    finally:
        server.terminate()
        server.wait()


def drive(port: int, pages: Sequence[Record]) -> Round:
    """Bare sockets and requests made beforehand, since the client shares the machine."""
    head = b"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/html\r\n"
    bodies = [record["html"].encode() for record in pages]
    queue = enumerate([b"%bContent-Length: %d\r\n\r\n%b" % (head, len(b), b) for b in bodies])
    seconds, answers = [0.0] * len(pages), [b""] * len(pages)

    def client(_: int) -> None:
        with socket.create_connection(("127.0.0.1", port)) as line, line.makefile("rb") as replies:
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for place, request in queue:
                sent = time.perf_counter()
                line.sendall(request)
                headers = dict(each.split(b" ", 1) for each in iter(replies.readline, b"\r\n"))
                answers[place] = replies.read(int(headers[b"Content-Length:"]))
                seconds[place] = time.perf_counter() - sent

    started = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(client, range(CONNECTIONS)))
    rate = len(pages) / (time.perf_counter() - started)
    guesses = (json.loads(answer).get("category") for answer in answers)
    right = sum(guess == r["category"] for guess, r in zip(guesses, pages, strict=True))
    return Round(rate, seconds, right / len(pages))


def report(corpus: str, results: dict[str, list[Round]]) -> None:
    rates = {name: statistics.median(r.rate for r in rounds) for name, rounds in results.items()}
    for name, rounds in results.items():
        cuts = statistics.quantiles([1000 * s for r in rounds for s in r.seconds], n=100)
        speed = f"{rates[name]:,.0f}", f"{rates[name] / rates[peers.SOUP]:.1f}"
        row(corpus, name, *speed, f"{cuts[49]:.1f}", f"{cuts[98]:.1f}", f"{rounds[0].accuracy:.3f}")


if __name__ == "__main__":
    main()
