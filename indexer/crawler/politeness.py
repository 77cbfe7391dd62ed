"""What stands before every request of a crawl, redirects and frames included."""

import asyncio
import time

from yarl import URL

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.client import Reply
from classificoogle.fetching.failures import FetchError
from classificoogle.fetching.fetcher import Fetcher
from classificoogle.fetching.options import CrawlOptions
from classificoogle.fetching.visit import Send
from classificoogle.indexer.crawler.hosts import Capacity, Host, Hosts, host_key
from classificoogle.indexer.crawler.robots import Robots
from classificoogle.indexer.crawler.robots_txt import MAX_ROBOTS_BYTES

_ROBOTS_SECONDS = 24 * 3600  # RFC 9309, section 2.4
_BACK_OFF_SECONDS = (1, 2, 4, 8, 16, 30)
_SLOW_DOWN = (429, 503)  # These speak for the whole host, not for one page.


class Politeness:
    def __init__(self, fetcher: Fetcher, options: CrawlOptions, capacity: Capacity) -> None:
        self._fetcher = fetcher
        self._retries = options.retries
        self._capacity = capacity
        self._hosts = Hosts(options)

    async def gate(self, url: URL, send: Send) -> Reply:
        await self.permit(url)
        return await self._send(url, send)

    async def permit(self, url: URL) -> None:
        """Raises if robots.txt forbids it."""
        with self._hosts.use(host_key(url)) as host:
            (await self._robots(host, url.origin())).check(url)

    async def _robots(self, host: Host, origin: URL) -> Robots:
        async with host.reading_robots:
            robots, expires = host.robots.get(origin, (None, 0.0))
            if robots is None or time.monotonic() > expires:
                robots = await self._read_robots(origin.with_path("/robots.txt"))
                host.robots[origin] = robots, time.monotonic() + _ROBOTS_SECONDS
                host.delay = max(host.delay, robots.delay)
            return robots

    async def _read_robots(self, url: URL) -> Robots:
        try:
            return Robots.parse(await self._fetcher.fetch_file(url, MAX_ROBOTS_BYTES, self._send))
        except ClassificoogleError as error:
            return Robots.after_failure(url, error)

    async def _send(self, url: URL, send: Send) -> Reply:
        """Send at the host's pace, and again after a failure that may pass."""
        with self._hosts.use(host_key(url)) as host:
            attempt = 0
            while True:
                async with host.turn(self._capacity):
                    try:
                        reply = await send()
                    except FetchError as error:
                        host.note_failure(error)
                        if host.resting or attempt >= self._retries_for(error):
                            raise
                        if error.status in _SLOW_DOWN and error.retry_after is None:
                            host.pause(_back_off(attempt))
                    else:
                        host.note_answer()
                        return reply
                await asyncio.sleep(_back_off(attempt))
                attempt += 1

    def _retries_for(self, error: FetchError) -> int:
        if not error.passing:
            return 0
        # Each of these costs a whole deadline, and seldom ends otherwise the third time.
        return min(1, self._retries) if error.code == "timeout" else self._retries


def _back_off(attempt: int) -> float:
    return _BACK_OFF_SECONDS[min(attempt, len(_BACK_OFF_SECONDS) - 1)]
