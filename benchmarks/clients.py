"""The service under slow clients and large bodies: python -m benchmarks.clients [PART...]

It runs one worker with a small linear model, on Linux, and exits with 1 if a limit is passed
or a request fails unduly.

slow: beside 800 silent connections, 50 clients send their headers or their body a byte every 0.1 s,
read a 6 MB answer at 10 kB a second, or never close after `Connection: close`. Those that never
close come anew every second. For 10 s, `/health/live` and `/classify` are asked in turn, each time
on a new connection. The limit is half a second.

memory: each kind of body is posted to the worker, many at once, and then all kinds together. The
figure is the worker's peak resident size, whose limit is 1 GB. Uploads need an engine in
CLASSIFICOOGLE_ES_URL, and are left out without one.

links: likewise for links to large pages, which a server on this machine gives, and then for those
and all kinds of body together.

model: likewise for importing a linear model of 191 MiB. It runs only when named, since it can
overload an engine with a heap of 1 GB.
"""

import gzip
import json
import math
import os
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import cycle, zip_longest
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import starter_model
from benchmarks.support.engine import scratch_engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.features.blocks.definitions import BLOCK_MASK
from classificoogle.methods.file import Parts, pack
from classificoogle.methods.model import Model
from tests.support.peaks import peak_megabytes, reset_peak
from tests.support.service import ROBOT, running_service
from tests.support.shapes import SHAPES
from tests.support.sites import Reply, Sites
from tests.support.slow_clients import Clients, answer, head, request, with_long_answer

TINY = ["slow memory links model --scale 0.01 --most-seconds 600"]

SILENT, SLOW_OF_A_KIND, SLOW_TO_CLOSE = 800, 12, 14
SECONDS, MOST_MEGABYTES = 10, 1000
JSON, FORM = "application/json", "multipart/form-data; boundary=b"
FILE = "application/octet-stream"
QUICK = {"/health/live": head("/health/live", "GET"), "/classify": request()}
# Refusals of what is too large, compressed or too many at once.
DUE_STATUSES = {200, 201, 413, 415, 503}

# Gives the count or size to use for that of a full run.
Scale = Callable[[float], int]


class Posts(NamedTuple):
    name: str
    times: int
    path: str
    media_type: str
    body: Callable[[], bytes]
    encoding: str = "identity"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=["slow", "memory", "links"], metavar="PART")
    parser.add_argument("--scale", type=float, default=1, help="of all counts, sizes and times")
    parser.add_argument("--most-seconds", type=float, default=0.5)
    options = parser.parse_args()
    if unknown := set(options.parts) - {"slow", "memory", "links", "model"}:
        parser.error(f"no part is called {min(unknown)!r}")

    def n(full: float) -> int:
        return math.ceil(full * options.scale)

    model = starter_model()
    with tempfile.TemporaryDirectory() as folder:
        model.save(file := Path(folder, "small.model"))
        env = {"CLASSIFICOOGLE_FILES": folder, "CLASSIFICOOGLE_LOG_LEVEL": "warning"}
        passed = []
        engine = scratch_engine() if Cluster.from_settings() else nullcontext()
        serving = running_service(file, "--allow-private-urls", env=env)
        with engine, serving as service, Sites() as sites:
            for part in options.parts:
                if part == "slow":
                    longest = measure_waits(urlsplit(service.url).port, n)
                    passed.append(longest < options.most_seconds)
                else:
                    passed.append(measure_memory(service, rounds_of(part, model, sites, n)))
    print(f"Load average: {os.getloadavg()[0]:.1f}")
    sys.exit(not all(passed))


def measure_waits(port: int, n: Scale) -> float:
    header("Beside", "Route", "Requests", "Median ms", "Longest ms")
    ask_in_turn(port, "nothing", n)
    with Clients(port) as clients, slow_clients(clients, n):
        return ask_in_turn(port, "slow and silent clients", n)


def ask_in_turn(port: int, beside: str, n: Scale) -> float:
    """The longest wait."""
    waits: dict[str, list[float]] = {route: [] for route in QUICK}
    end = time.monotonic() + n(1000 * SECONDS) / 1000
    while time.monotonic() < end or not any(waits.values()):
        for route, sent in QUICK.items():
            started = time.perf_counter()
            with Clients(port) as clients:
                if answer(clients.open(sent))[0] != 200:
                    sys.exit(f"{route} failed.")
            waits[route].append(1000 * (time.perf_counter() - started))
        time.sleep(0.02)
    for route, each in waits.items():
        median = statistics.median(each)
        row(beside, route, len(each), f"{median:.1f}", f"{max(each):.0f}")
    return max(map(max, waits.values())) / 1000


@contextmanager
def slow_clients(clients: Clients, n: Scale) -> Iterator[None]:
    readers = [clients.open(with_long_answer(6)) for _ in range(n(SLOW_OF_A_KIND))]
    for reader in readers:
        reader.recv(1, socket.MSG_PEEK)  # Classifying for them is work, not slowness.
    openings = [b"POST /classify HTTP/1.1\r\nCookie: ", head(length=99_999), head(length=2**25)]
    senders = [clients.open(o) for o in openings for _ in range(n(2 * SLOW_OF_A_KIND / 3))]
    for _ in range(n(SILENT)):
        clients.open()
    over = threading.Event()

    def dawdle() -> None:
        for turn in cycle(range(10)):
            for _ in range(n(SLOW_TO_CLOSE) if turn == 0 else 0):
                clients.open(request(Connection="close"))
            for sender in senders:
                sender.sendall(b"a")
            for reader in readers:
                reader.recv(1000)
            if over.wait(0.1):
                return

    with ThreadPoolExecutor(1) as pool:
        dawdling = pool.submit(dawdle)
        try:
            yield
        finally:
            over.set()
        dawdling.result()


def rounds_of(part: str, model: Model, sites: Sites, n: Scale) -> dict[str, list[Posts]]:
    if part == "links":
        links = kinds_of_link(sites, n)
        together = {"All of these": links, "With all kinds of body": links + kinds_of_body(n)}
        return {posts.name: [posts] for posts in links} | together
    if part == "model":
        file = Posts("", 1, "/models/large/import", FILE, lambda: enlarged(model, n(191) * 2**20))
        return {"A model of 191 MiB": [file]}
    kinds = kinds_of_body(n)
    if Cluster.from_settings():
        kinds.append(Posts("an upload of 300 MB", n(3), "/uploads", FILE, lambda: bytes(n(3e8))))
    return {f"{posts.times} of {posts.name}": [posts] for posts in kinds} | {"All of these": kinds}


def measure_memory(service: Any, rounds: dict[str, list[Posts]]) -> bool:
    header("Posted at once", "Statuses", "Peak MB")
    [worker] = service.workers()
    peaks = []
    for name, posts in rounds.items():
        reset_peak(worker.pid)
        statuses = post_all(service, posts)
        peaks.append(peak_megabytes(worker.pid))
        row(name, dict(statuses), f"{peaks[-1]:.0f}")
        if statuses.keys() - DUE_STATUSES:
            sys.exit(f"A request failed.\n{service.log()}")
    return max(peaks) < MOST_MEGABYTES


def post_all(service: Any, kinds: list[Posts]) -> Counter[int]:
    def post(posts: Posts, body: bytes) -> int:
        headers = {"Content-Type": posts.media_type, "Content-Encoding": posts.encoding}
        return int(service.post(posts.path, data=body, headers=headers, timeout=900).status_code)

    copies = [[(posts, posts.body())] * posts.times for posts in kinds]
    mixed = [each for turn in zip_longest(*copies) for each in turn if each]
    with ThreadPoolExecutor(len(mixed)) as pool:
        return Counter(pool.map(lambda each: post(*each), mixed))


def kinds_of_body(n: Scale) -> list[Posts]:
    def batch(pages: list[dict[str, Any]]) -> Callable[[], bytes]:
        return lambda: json.dumps({"pages": pages, "include_text": True}).encode()

    def lists(count: int) -> Callable[[], bytes]:
        return lambda: b'{"pages": [{"text": "robot", "x": [%b0]}]}' % (b"[[[]]]," * n(count))

    def form(lines: bytes, content: bytes) -> Callable[[], bytes]:
        opening = b'--b\r\nContent-Disposition: form-data; name="html"\r\n'
        return lambda: opening + lines + b"\r\n" + content + b"\r\n--b--\r\n"

    def long(field: str, size: int, **others: str) -> Callable[[], bytes]:
        # One emoji makes a whole string four times as large, and half of one needs mending.
        return lambda: batch([others | {field: "😀 \ud83d" + "robot " * n(size / 6)}])()

    padded = {"html": f"{ROBOT}<!--{'a' * 46_000}-->"}
    long_text = {"text": "😀" + f" {'robotics' * 20}" * n(55_000)}
    # Each of its characters is a word, so that classifying it takes the largest tables.
    most_words = {"text": "".join(chr(0x4E00 + k * k % 20_011) for k in range(n(40_000)))}

    def costliest(size: int) -> dict[str, str]:
        return {"html": costliest_page(n(size)).decode()}

    many, one = "/classify/batch", "/classify"
    kinds = [
        Posts("a batch of 46 MB", 10, many, JSON, batch([padded] * n(1000))),
        Posts("an id of 66 MB", 2, many, JSON, long("id", 66_000_000, text="robot")),
        Posts("a URL of 10 MB", 2, many, JSON, long("url", 10_000_000, text="robot")),
        Posts("a text of 1 MB", 30, many, JSON, long("text", 1_000_000)),
        Posts(
            "the costliest page in 63 MB",
            2,
            many,
            JSON,
            batch([costliest(10**7), *[long_text] * 6]),
        ),
        Posts("the costliest page of 1 MB", 30, many, JSON, batch([costliest(10**6)])),
        Posts("a page of 40,000 words", 300, many, JSON, batch([most_words])),
        Posts("a page of 1 MB", 600, one, "text/html", lambda: padded_page(n(10**6))),
        Posts("126 kB of empty lists", 160, many, JSON, lists(18_000)),
        Posts("1 MB of empty lists", 30, many, JSON, lists(149_000)),
        Posts("63 MB of empty lists", 2, many, JSON, lists(9_000_000)),
        Posts("a form of 60 MB", 2, one, FORM, form(b"", "😀".encode() + b"a" * n(6e7))),
        Posts("a form with 60 MB of headers", 2, one, FORM, form(b"ab:cd\r\n" * n(8.5e6), b"a")),
        Posts("200 MB in gzip", 10, one, JSON, lambda: gzip.compress(bytes(n(2e8))), "gzip"),
    ]
    return [posts._replace(times=n(posts.times)) for posts in kinds]


def kinds_of_link(sites: Sites, n: Scale) -> list[Posts]:
    def posts(name: str, times: int, count: int, page: bytes, **others: Reply) -> Posts:
        site = sites.add({"/": Reply(page)} | {f"/{path}": each for path, each in others.items()})
        body = json.dumps({"pages": [{"url": site.url()}] * n(count)})
        name = f"{times} batches of {count} links to {name}"
        return Posts(name, n(times), "/classify/batch", JSON, body.encode)

    frameset = b"<frameset><frame src=large><frame src=late></frameset>"
    frames = {"large": Reply(padded_page(n(9e6))), "late": Reply(ROBOT, delay=n(10))}
    return [
        posts("120 kB", 128, 32, padded_page(n(120_000))),
        posts("1 MB", 128, 8, padded_page(n(1e6))),
        posts("10 MB", 16, 32, padded_page(n(1e7))),
        posts("the costliest page", 2, 8, costliest_page(n(1e7))),
        posts("a frame of 9 MB and a late one", 2, 16, frameset, **frames),
    ]


def padded_page(size: int) -> bytes:
    return f"{ROBOT}<!--😀{'a' * size}-->".encode()


def costliest_page(size: int) -> bytes:
    return bytes(SHAPES["deep unknown tags"].make(size)["html"])


def enlarged(model: Model, size: int) -> bytes:
    """A model file of that size: a real one, with further features that weigh nothing."""
    state, arrays = model.parts
    by_feature = {name: arrays[name] for name in ("keys", "rarities", "weights")}
    room = size - sum(map(len, pack(model.info, model.parts)))
    count = max(room, 0) // sum(array[0].nbytes for array in by_feature.values())
    # They are of the last block, which has no centroids.
    keys = np.linspace(0, 2**32 - 1, count, dtype=np.uint32) | BLOCK_MASK
    order = np.argsort(np.append(arrays["keys"], keys), kind="stable")
    for name, array in by_feature.items():
        added = keys if name == "keys" else np.zeros((count, *array.shape[1:]), array.dtype)
        by_feature[name] = np.concatenate([array, added])[order]
    return b"".join(pack(replace(model.info, version="v1"), Parts(state, arrays | by_feature)))


if __name__ == "__main__":
    main()
