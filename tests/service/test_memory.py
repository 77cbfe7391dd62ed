"""What a worker holds of the bodies that it is sent and of the pages that it fetches."""

import gc
import json
import random
import select
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlsplit

import psutil
import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime import spool
from classificoogle.runtime.sharing import on_shared_thread
from classificoogle.service.http.memory import LARGE_BYTES, Share, room_for
from classificoogle.service.serving.background import Background
from tests.support.peaks import peak_megabytes, reset_peak
from tests.support.service import ROBOT, problem, running_service, wait_for
from tests.support.sites import FOREVER, Reply, Sites, stall
from tests.support.slow_clients import Clients, answer, request

MIB = 2**20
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


@pytest.fixture
def allocated():
    """Bytes in use, counting those that only the garbage collector could free."""
    gc.disable()
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    gc.enable()


def code_of(_, outcome):
    return getattr(outcome, "code", None)


def padded(size):
    return f"{ROBOT}<!--{'a' * size}-->".encode()


def cut_off():
    head = b"HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n"
    return {"/": Reply(head + padded(4 * MIB), raw=True)}


def framed():
    frameset = '<frameset><frame src="/gone"><frame src="/frame"></frameset>'
    return {"/": frameset, "/frame": f"<p>{'robots ' * 100_000}"}


@pytest.mark.parametrize(
    ("routes", "code"),
    [
        pytest.param(lambda: {"/": Reply(padded(4 * MIB))}, None, id="whole"),
        pytest.param(lambda: {"/": Reply(padded(11 * MIB))}, "too_large", id="too large"),
        pytest.param(cut_off, "connection_error", id="cut off"),
        pytest.param(framed, None, id="a frame missing"),
    ],
)
def test_a_page_is_let_go_once_it_has_been_handed_over(allocated, routes, code):
    with Sites() as sites, closing(Background(allow_private=True)) as background:
        url = sites.add(routes()).url()

        def codes(count):
            urls = enumerate([url] * count)
            return [*dict(background.fetch_all("batch", urls, 60, 2, code_of)).values()]

        codes(1)
        before = allocated()
        assert codes(6) == [code] * 6
        wait_for(lambda: allocated() - before < 3 * MIB, 20)


def test_a_batch_keeps_no_page_until_the_next_arrives(allocated):
    with Sites() as sites, closing(Background(allow_private=True)) as background:
        large, stalling = Reply(ROBOT + " " * 4 * MIB), Reply([b"<p>", b"."], drip=FOREVER)
        site = sites.add({"/large": large, "/stalling": stalling})
        urls = enumerate([site.url("/stalling"), site.url("/large")])
        before = allocated()
        with closing(background.fetch_all("batch", urls, 60, 2, code_of)) as arriving:
            assert next(arriving) == (1, None)
            wait_for(lambda: allocated() - before < 2 * MIB, 20)


def test_one_large_share_and_four_mib_of_others_are_held_and_none_waits_needlessly():
    chance, shares, asked = random.Random(22), [Share() for _ in range(20)], {}
    for _ in range(2000):
        share = chance.choice(shares)
        if chance.random() < 0.6:
            size = chance.choice([0, 1, MIB // 3, LARGE_BYTES, LARGE_BYTES + 1, 64 * MIB])
            asked[share] = size, share.ask_for(size)
        else:
            share.release()
            asked.pop(share, None)
        held = [size for size, granted in asked.values() if granted.done()]
        large = [size for size in held if size > LARGE_BYTES]
        free = 4 * MIB - sum(held) + sum(large)
        assert (len(large) <= 1, free >= 0) == (True, True)
        for size, granted in asked.values():
            assert granted.done() or (large if size > LARGE_BYTES else size > free)
    for share in shares:
        share.release()


def test_a_shared_thread_does_not_wait_for_room():
    def get_room(size):
        with room_for(size):
            return True

    def sizes_that_get_room():
        return [size for size in (MIB, 2 * MIB) if on_shared_thread(get_room, size)]

    with room_for(2 * MIB):
        assert sizes_that_get_room() == [MIB]
    assert sizes_that_get_room() == [MIB, 2 * MIB]


def test_spools_together_have_a_limit_that_spares_usual_pages(monkeypatch):
    monkeypatch.setattr(spool, "MOST_ON_DISK", 3 * MIB)
    with closing(spool.ByteSpool.of([bytes(3 * MIB)])):
        with pytest.raises(ClassificoogleError) as refusal:
            spool.ByteSpool.of([bytes(2 * MIB)])
        assert refusal.value.code == "busy"
        spool.ByteSpool.of([bytes(MIB)]).close()
    spool.ByteSpool.of([bytes(3 * MIB)]).close()


@pytest.mark.slow
def test_a_late_page_takes_no_turn_from_one_that_was_in_time():
    pauses = [3, 2]

    def slowly(place, outcome):
        time.sleep(pauses.pop(0) if pauses else 0)
        return code_of(place, outcome)

    with Sites() as sites, closing(Background(allow_private=True)) as background:
        site = sites.add({"/0": Reply(ROBOT, delay=4), "*": ROBOT})
        urls = [(place, site.url(f"/{place}")) for place in range(4)]
        codes = dict(background.fetch_all("batch", urls, 3, 4, slowly))
    assert [codes[place] for place in (1, 2, 3)] == [None] * 3


@on_linux
def test_many_large_bodies_at_once_take_the_memory_of_one(service):
    [worker] = service.workers()
    before = reset_peak(worker.pid)
    # One emoji makes the whole string four times as large, and half of one needs mending.
    whole = b'{"text": "robot", "other": "\\ud83d\\ude00%b"}' % (b"a" * 46_000_000)
    bodies = [whole] * 3 + [whole.replace(b"robot", b"robot \\ud83d")]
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


@on_linux
def test_many_requests_at_once_do_not_each_keep_tables_for_classifying(service, clients):
    [worker] = service.workers()
    page = ROBOT + "".join(chr(0x4E00 + n * n % 20_011) for n in range(20_000))
    before, whole = reset_peak(worker.pid), request(page)
    senders = [clients.open(whole[:-1]) for _ in range(60)]
    wait_for(lambda: worker.num_threads() > 60)  # Each has one of its own.
    for sender in senders:
        sender.sendall(whole[-1:])
    assert {answer(sender)[0] for sender in senders} == {200}
    assert peak_megabytes(worker.pid) - before < 100


@pytest.mark.parametrize(
    ("path", "requests"), [("/stalling", 1), ("/refresh", 2), ("/frameset", 3)]
)
def test_sites_that_stall_hold_up_no_other_page(service, clients, path, requests):
    routes = {
        "/stalling": lambda _: Reply([LARGE.encode(), b"."], drip=FOREVER),
        "/refresh": f'<meta http-equiv=refresh content="0; url=/stalling">{LARGE}',
        "/frameset": "<frameset><frame src=/large><frame src=/stalling></frameset>",
        "/large": LARGE,
    }
    with Sites() as sites:
        site = sites.add(routes)
        batch = json.dumps({"pages": [{"html": LARGE}, *[{"url": site.url(path)}] * 8]})
        held = clients.open(request(batch, "/classify/batch", Content_Type="application/json"))
        wait_for(lambda: len(site.requests) == 8 * requests)
        assert service.post("/classify", json={"url": site.url("/large")}).ok
        assert service.post("/classify", data=LARGE).ok
        assert not select.select([held], [], [], 0)[0]


@on_linux
def test_a_full_disk_refuses_large_bodies_alone(service):
    [worker] = service.workers()
    limits = worker.rlimit(psutil.RLIMIT_FSIZE)
    worker.rlimit(psutil.RLIMIT_FSIZE, (1_100_000, limits[1]))
    try:
        assert problem(service.post("/classify", data=LARGE)) == (503, "busy")
        assert service.post("/classify", data=ROBOT).ok
    finally:
        worker.rlimit(psutil.RLIMIT_FSIZE, limits)
    assert service.post("/classify", data=LARGE).ok
