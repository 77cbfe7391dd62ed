"""Each test holds its slow clients until a quick request has been answered, and then ends them.

A worker that had got free only by timing them out would so fail.
"""

import json
import random
import socket
import sys
import time
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from classificoogle.service.hosting.wsgi import MOST_SENDERS, THREADS
from classificoogle.service.serving.state import MOST_WAITING
from tests.support.service import LINUX, ROBOT, problem, running_service, wait_for
from tests.support.slow_clients import Clients, answer, head, request, with_long_answer

MANY = MOST_WAITING + 20
LARGE = ROBOT + " " * 1_200_000


@pytest.fixture(scope="module")
def service(model_file):
    with running_service(model_file) as running:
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


def lower_limits(monkeypatch, **limits):
    program = f"""
from classificoogle import cli
from classificoogle.service.hosting import wsgi
vars(wsgi).update({limits})
cli.main()
"""
    monkeypatch.setattr("tests.support.service.COMMAND", [sys.executable, "-c", program])
    monkeypatch.setattr("tests.support.service.may_fork", lambda env: False)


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
    slow = [clients.open(whole[:cut]) for _ in range(MANY)]
    assert_it_serves(service)
    assert categories([clients.open(request(LARGE))]) == {"Robotics"}
    for connection in slow[:10]:
        connection.sendall(whole[cut:])
    assert categories(slow[:10]) == {"Robotics"}


def test_of_more_slow_senders_than_threads_the_longest_silent_give_way(service, clients):
    whole = request()
    slow = [clients.open(whole[:-9]) for _ in range(THREADS + 50)]
    assert_it_serves(service)
    assert categories([clients.open(request(LARGE))]) == {"Robotics"}
    assert answer(slow[0])[1]["code"] == "busy"
    for connection in slow[1:]:
        connection.sendall(whole[-9:])
    statuses = [answer(connection)[0] for connection in slow[1:]]
    assert set(statuses) == {200, 503}
    assert statuses.count(200) > MOST_SENDERS - 10


@pytest.mark.parametrize(
    "sent",
    [request(Connection="close"), head(length=2**30), b"no HTTP\r\n"],
    ids=["answered", "refused", "broken"],
)
def test_clients_that_are_slow_to_close_hold_up_no_other(service, clients, sent):
    slow = [clients.open(sent) for _ in range(MANY)]
    assert len({answer(connection)[0] for connection in slow}) == 1
    assert_it_serves(service)


def test_clients_that_are_slow_to_read_hold_up_no_other(service, clients):
    slow = [clients.open(with_long_answer(6)) for _ in range(3)]
    for connection in slow:
        assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert_it_serves(service)
    assert categories([clients.open(request(LARGE))]) == {"Robotics"}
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
        ({"length": 2**30}, 413),
        ({"Content_Encoding": "gzip"}, 415),
        ({"Content_Encoding": "gzip", "Content_Type": "multipart/form-data; boundary=b"}, 415),
    ],
)
def test_a_body_is_refused_before_it_is_sent_and_while_it_is(clients, options, status):
    connection = clients.open(head(Expect="100-continue", **{"length": 2**21, **options}))
    assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 %d" % status
    sending = clients.open(head(**{"length": 2**25, **options}) + bytes(2**25))
    assert answer(sending)[0] == status


@pytest.mark.parametrize("whole", [request(), request(LARGE), chunked(ROBOT.encode())], ids=len)
def test_a_body_that_is_cut_short_is_not_classified(service, clients, whole):
    before = service.metric("errors_total", code="bad_request")
    connection = clients.open(whole[:-9])
    assert_it_serves(service)
    time.sleep(0.3)  # A client that leaves at once is dropped before its request is counted.
    connection.close()
    wait_for(lambda: service.metric("errors_total", code="bad_request") == before + 1)


def test_requests_beyond_the_limit_are_refused_until_one_ends(model_file, monkeypatch):
    lower_limits(monkeypatch, MOST_REQUESTS=3)
    with running_service(model_file) as service, Clients(urlsplit(service.url).port) as clients:
        slow = [clients.open(request()[:-9]) for _ in range(3)]
        assert problem(service.post("/classify", data=LARGE)) == (503, "busy")
        slow[0].sendall(request()[-9:])
        assert categories(slow[:1]) == {"Robotics"}
        assert_it_serves(service)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux drops a client that stops reading")
def test_clients_that_stall_for_good_are_dropped(model_file, monkeypatch):
    lower_limits(monkeypatch, STALL_SECONDS=2, IDLE_SECONDS=2)
    with running_service(model_file) as service, Clients(urlsplit(service.url).port) as clients:
        silent, in_head = clients.open(), clients.open(request()[:30])
        in_body, reader = clients.open(request()[:-9]), clients.open(with_long_answer(6))
        assert (silent.recv(1), in_head.recv(1)) == (b"", b"")
        assert answer(in_body)[1]["code"] == "bad_request"
        assert reader.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
        [worker], ends = service.workers(), reader.getsockname()
        wait_for(lambda: ends not in [each.raddr for each in worker.net_connections()], 60)
        assert_it_serves(service)


def test_a_body_that_stalls_after_waiting_for_a_thread_may_be_sent_again(model_file, monkeypatch):
    lower_limits(monkeypatch, STALL_SECONDS=1, THREADS=1)
    with running_service(model_file) as service, Clients(urlsplit(service.url).port) as clients:
        stalled = [clients.open(request()[:-9]) for _ in range(2)]
        assert sorted(answer(each)[1]["code"] for each in stalled) == ["bad_request", "busy"]
