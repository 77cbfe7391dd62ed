"""What a worker holds of the pages that it fetches."""

import asyncio
import gc
import time
import tracemalloc
from contextlib import closing

import pytest

from classificoogle.service.serving.background import Background
from classificoogle.service.serving.page_memory import FetchedBytes
from tests.support.service import ROBOT, wait_for
from tests.support.sites import FOREVER, Reply, Sites

MIB = 2**20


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
            urls = dict.fromkeys(range(count), url)
            return [*dict(background.fetch_all("batch", urls, 60, 2, code_of)).values()]

        codes(1)
        before = allocated()
        assert codes(6) == [code] * 6
        wait_for(lambda: allocated() - before < 3 * MIB, 20)


def test_a_batch_keeps_no_page_until_the_next_arrives(allocated):
    with Sites() as sites, closing(Background(allow_private=True)) as background:
        large, stalling = Reply(ROBOT + " " * 4 * MIB), Reply([b"<p>", b"."], drip=FOREVER)
        site = sites.add({"/large": large, "/stalling": stalling})
        urls = dict(enumerate([site.url("/stalling"), site.url("/large")]))
        before = allocated()
        with closing(background.fetch_all("batch", urls, 60, 2, code_of)) as arriving:
            assert next(arriving) == (1, None)
            wait_for(lambda: allocated() - before < 2 * MIB, 20)


def test_of_downloads_that_are_equally_far_one_goes_on():
    async def download(held, ended):
        page = object()
        for _ in range(10):
            await held.take(page, MIB)
            await asyncio.sleep(0)
        ended.append(page)

    async def ends_before_and_after_a_page_is_freed():
        held, ended, counts = FetchedBytes(), [], []
        downloads = asyncio.gather(*(download(held, ended) for _ in range(40)))
        for _ in range(2):
            for _ in range(100):
                await asyncio.sleep(0)
            counts.append(len(ended))
            held.free(ended[-1])
        downloads.cancel()
        return counts

    assert asyncio.run(ends_before_and_after_a_page_is_freed()) == [1, 2]


def test_a_late_page_takes_no_turn_from_one_that_was_in_time():
    pauses = [3, 2]

    def slowly(place, outcome):
        time.sleep(pauses.pop(0) if pauses else 0)
        return code_of(place, outcome)

    with Sites() as sites, closing(Background(allow_private=True)) as background:
        site = sites.add({"/0": Reply(ROBOT, delay=4), "*": ROBOT})
        urls = {place: site.url(f"/{place}") for place in range(4)}
        codes = dict(background.fetch_all("batch", urls, 3, 4, slowly))
    assert [codes[place] for place in (1, 2, 3)] == [None] * 3
