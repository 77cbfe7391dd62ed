"""Each test holds its slow clients until a quick request has been answered, and then ends them.

A worker that had got free only by timing them out would so fail.
"""

import json
import random
import select
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from urllib.parse import urlsplit

import psutil
import pytest

from classificoogle.service.http.connection import MAX_HEAD_BYTES
from classificoogle.service.http.lanes import SMALL
from tests.support.service import LINUX, ROBOT, problem, running_service, wait_for
from tests.support.sites import FOREVER, Reply, Sites, stall
from tests.support.slow_clients import (
    Clients,
    answer,
    head,
    peak_megabytes,
    request,
    reset_peak,
    with_long_answer,
)

MORE_THAN_THREADS = SMALL.threads + 20
JSON = {"Content-Type": "application/json"}
LARGE = ROBOT + " " * 1_200_000

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc or prlimit")


@pytest.fixture(scope="module")
def service(model_file):
    with running_service(model_file, "--allow-private-urls") as running:
        yield running


@pytest.fixture
def clients(service):
    with Clients(urlsplit(service.url).port) as held:
        yield held


def assert_it_serves(service):
    assert service.get("/health/live").ok
    assert service.post("/classify", json={"html": LINUX}).json()["category"] == "Linux"


def categories(connections):
    return {answer(connection)[1].get("category") for connection in connections}


def chunked(body, cuts=()):
    parts = [body[a:b] for a, b in pairwise([0, *sorted(cuts), len(body)]) if a < b]
    chunks = b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in [*parts, b""])
    return head(Transfer_Encoding="chunked") + chunks


def test_silent_connections_take_no_thread(service, clients):
    [worker] = service.workers()
    before = worker.num_threads()
    silent = [clients.open() for _ in range(800)]
    assert_it_serves(service)
    assert worker.num_threads() <= before + 2
    for connection in silent[::40]:
        connection.sendall(request())
    assert categories(silent[::40]) == {"Robotics"}


@pytest.mark.parametrize(
    ("whole", "cut"),
    [(request(), 30), (request(), -9), (chunked(ROBOT.encode()), -9), (request(LARGE), 999)],
    ids=["head", "body", "chunks", "large body"],
)
def test_clients_that_are_slow_to_send_hold_up_no_other(service, clients, whole, cut):
    slow = [clients.open(whole[:cut]) for _ in range(MORE_THAN_THREADS)]
    assert_it_serves(service)
    assert categories([clients.open(request(LARGE))]) == {"Robotics"}
    for connection in slow[:10]:
        connection.sendall(whole[cut:])
    assert categories(slow[:10]) == {"Robotics"}


@pytest.mark.parametrize(
    "sent",
    [request(Connection="close"), head(length=2**30), b"no HTTP\r\n"],
    ids=["answered", "refused", "broken"],
)
def test_clients_that_are_slow_to_close_hold_up_no_other(service, clients, sent):
    slow = [clients.open(sent) for _ in range(MORE_THAN_THREADS)]
    assert len({answer(connection)[0] for connection in slow}) == 1
    assert {connection.recv(1) for connection in slow} == {b""}
    assert_it_serves(service)
    [worker] = service.workers()
    lingering = {each.raddr.port for each in worker.net_connections() if each.raddr}
    assert lingering >= {connection.getsockname()[1] for connection in slow}


def test_clients_that_are_slow_to_read_hold_up_no_other(service, clients):
    slow = [clients.open(with_long_answer(6)) for _ in range(3)]  # More than their lane's threads.
    for connection in slow:
        assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert_it_serves(service)
    for connection in slow:
        texts = [result["page"]["text"] for result in answer(connection)[1]["results"]]
        assert (len(texts), len(set(texts)), len("".join(texts).encode()) > 6e6) == (126, 1, True)
        connection.sendall(request())
    assert categories(slow) == {"Robotics"}


def test_requests_are_understood_however_they_are_cut_and_joined(clients):
    chance = random.Random(14)
    for _ in range(20):
        pages = chance.choices([ROBOT, LINUX, ROBOT + " " * 100_000, LARGE], [4, 4, 2, 1], k=4)
        stream = b"".join(
            chunked(page.encode(), chance.sample(range(len(page)), 5))
            if chance.random() < 0.5
            else request(page)
            for page in pages
        ) + head("/health/live", "GET", Connection="close")
        connection = clients.open()
        for a, b in pairwise([0, *sorted(chance.sample(range(len(stream)), 30)), len(stream)]):
            connection.sendall(stream[a:b])
        with connection.makefile("rb") as replies:
            bodies = [x.partition(b"\r\n\r\n")[2] for x in replies.read().split(b"HTTP/1.1 ")[1:]]
        expected = ["Linux" if page == LINUX else "Robotics" for page in pages]
        assert [json.loads(body).get("category") for body in bodies] == [*expected, None]


@pytest.mark.parametrize("page", [ROBOT, LARGE], ids=["small", "large"])
def test_a_client_that_asks_first_is_told_once_to_go_on(service, clients, page):
    before = service.metric("requests_total", route="/classify")
    connection = clients.open(head(length=len(page), Expect="100-continue"))
    assert connection.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(page.encode())
    assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert service.metric("requests_total", route="/classify") == before + 1


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"Origin": "https://other.example"}, 403),
        ({"path": "/nothing"}, 404),
        ({"Content_Encoding": "gzip"}, 415),
        ({"Content_Encoding": "gzip", "Content_Type": "multipart/form-data; boundary=b"}, 415),
    ],
)
def test_a_large_body_that_is_not_wanted_is_not_asked_for(clients, options, status):
    connection = clients.open(head(length=2**21, Expect="100-continue", **options))
    assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 %d" % status


@pytest.mark.parametrize("whole", [request(), request(LARGE), chunked(ROBOT.encode())], ids=len)
def test_a_body_that_is_cut_short_gets_no_category(clients, whole):
    connection = clients.open(whole[:-9])
    connection.shutdown(socket.SHUT_WR)
    assert answer(connection)[1]["code"] == "bad_request"


def test_headers_are_limited_in_all(clients):
    cookie = "a" * (MAX_HEAD_BYTES // 3)
    assert categories([clients.open(request(A=cookie, B=cookie))]) == {"Robotics"}
    assert answer(clients.open(request(A=cookie, B=cookie, C=cookie)))[1]["code"] == "too_large"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
def test_json_that_needs_mending_keeps_its_text(service, encoding):
    chance = random.Random(encoding)
    parts = ["\ud83d ", " \ude00", "😀", "\\", "\\ud83d", '"', "é", "robot "]
    text = "robot" + "".join(chance.choices(parts, k=300))
    for ascii_only in (True, False):
        body = json.dumps({"id": text, "html": LARGE}, ensure_ascii=ascii_only)
        got = service.post("/classify", data=body.encode(encoding, "surrogatepass"), headers=JSON)
        assert got.json()["id"] == text.replace("\ud83d", "\ufffd").replace("\ude00", "\ufffd")


@on_linux
def test_many_large_bodies_at_once_take_the_memory_of_one(service):
    [worker] = service.workers()
    before = reset_peak(worker.pid)
    # One emoji makes the whole string four times as large, and half of one needs mending.
    whole = b'{"text": "robot", "other": "\\ud83d\\ude00%b"}' % (b"a" * 46_000_000)
    bodies = [whole] * 9 + [whole.replace(b"robot", b"robot \\ud83d")]
    with ThreadPoolExecutor(len(bodies)) as pool:
        got = pool.map(lambda body: service.post("/classify", data=body, headers=JSON), bodies)
        assert {each.json()["category"] for each in got} == {"Robotics"}
    assert peak_megabytes(worker.pid) - before < 500


@on_linux
def test_json_within_a_page_does_not_expand_without_bound(service):
    [worker] = service.workers()
    before = reset_peak(worker.pid)
    page = f"<title>Robot arm</title><script type=application/json>[{'[],' * 3_000_000}0]</script>"
    assert service.post("/classify", data=page).json()["category"] == "Robotics"
    assert peak_megabytes(worker.pid) - before < 200


@on_linux
def test_json_that_expands_is_not_kept_while_its_request_waits(service, clients):
    [worker] = service.workers()
    with Sites() as sites:
        before, site = reset_peak(worker.pid), sites.add({"/": stall()})
        body = json.dumps({"pages": [{"url": site.url(), "id": 1, "other": [{"a": {}}] * 10_000}]})
        for _ in range(100):
            clients.open(request(body, "/classify/batch", Content_Type="application/json"))
        wait_for(lambda: len(site.requests) >= 100)
        assert peak_megabytes(worker.pid) - before < 100  # Each has 2.5 MB of objects.


@on_linux
def test_many_large_pages_are_fetched_in_the_memory_of_a_few(service):
    [worker] = service.workers()
    with Sites() as sites:
        site = sites.add({"*": Reply(f"{ROBOT}<!--😀{'a' * 8_000_000}-->".encode())})
        before, links = reset_peak(worker.pid), [{"url": site.url(f"/{n}")} for n in range(24)]
        with ThreadPoolExecutor(13) as pool:
            batch = pool.submit(service.post, "/classify/batch", json={"pages": links[12:]})
            singles = pool.map(lambda link: service.post("/classify", json=link).json(), links[:12])
            results = [*singles, *batch.result().json()["results"]]
    assert [result.get("category") for result in results] == ["Robotics"] * 24
    assert peak_megabytes(worker.pid) - before < 400  # As strings, they have 770 MB.


def test_large_pages_that_stall_hold_up_no_usual_one(service, clients):
    def stalling(_):
        return Reply([ROBOT.encode() + b" " * 9_000_000, b"."], drip=FOREVER)

    with Sites() as sites:
        site = sites.add({"*": stalling, "/usual": ROBOT + " " * 600_000})
        links = json.dumps({"pages": [{"url": site.url(f"/{n}")} for n in range(8)]})
        held = clients.open(request(links, "/classify/batch", Content_Type="application/json"))
        wait_for(lambda: len(site.requests) == 8)
        for _ in range(30):
            assert service.post("/classify", json={"url": site.url("/usual")}).ok
        assert not select.select([held], [], [], 0)[0]


@on_linux
def test_a_full_disk_refuses_large_bodies_alone(service):
    [worker] = service.workers()
    limits = worker.rlimit(psutil.RLIMIT_FSIZE)
    worker.rlimit(psutil.RLIMIT_FSIZE, (1_100_000, limits[1]))
    try:
        assert problem(service.post("/classify", data=LARGE)) == (503, "busy")
        assert_it_serves(service)
    finally:
        worker.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert service.post("/classify", data=LARGE).ok


@on_linux
def test_the_longest_silent_connection_makes_room_for_a_new_one(model_file):
    with running_service(model_file) as service, Clients(urlsplit(service.url).port) as clients:
        [old] = service.workers()
        psutil.Process(service.process.pid).rlimit(psutil.RLIMIT_NOFILE, (300, 300))
        old.kill()
        silent = [clients.open() for _ in range(150)]
        assert_it_serves(service)
        assert silent[0].recv(1) == b""
        silent[-1].sendall(request())
        assert categories(silent[-1:]) == {"Robotics"}

        slow = clients.open(request()[:-9])
        assert_it_serves(service)
        service.process.terminate()
        assert silent[-2].recv(1) == b""  # A worker that stops waits only for requests under way.
        slow.sendall(request()[-9:])
        assert categories([slow]) == {"Robotics"}
        assert service.process.wait(60) == 0
