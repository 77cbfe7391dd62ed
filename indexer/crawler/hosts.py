"""The pace of a crawl: requests under way in all, and to each host."""

import asyncio
import resource
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from yarl import URL

from classificoogle.fetching.failures import FetchError
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler.robots import Robots

_SPARE_FILES = 64
_MOST_UNTAKEN = 64

MAX_RETRY_AFTER = 60.0
# Failed requests in a row after which a host gets a rest, and its links an error at once.
# Without that, a thousand links to a stalled host would keep a crawl going for hours.
_MAX_STRIKES = 30
_TIMEOUT_STRIKES = 3
_REST_SECONDS = 600.0
_IDLE_HOSTS = 1_000


class Capacity:
    """A semaphore for connections that also closes while finished pages wait to be taken, so
    that a slow consumer slows the crawl down and does not fill the memory."""

    def __init__(self, wanted: int) -> None:
        self.size = connection_limit(wanted)
        self._connections = asyncio.Semaphore(self.size)
        self._room = asyncio.Event()
        self._room.set()

    async def acquire(self) -> None:
        await self._connections.acquire()
        try:
            await self._room.wait()
        except asyncio.CancelledError:
            self._connections.release()
            raise

    def release(self) -> None:
        self._connections.release()

    def note_untaken(self, count: int) -> None:
        if count < _MOST_UNTAKEN:
            self._room.set()
        else:
            self._room.clear()


def connection_limit(wanted: int) -> int:
    """As many as the limit on open files leaves room for; trying IPv6 and IPv4 takes two."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY:
        return wanted
    return max(1, min(wanted, (files - _SPARE_FILES) // 2))


def host_key(url: URL) -> str:
    """What counts as one host: a name, with or without `www.`, and any unusual port."""
    return (url.host_port_subcomponent or "").removeprefix("www.")


class Host:
    def __init__(self, name: str, options: CrawlOptions) -> None:
        self.name = name
        self.delay = options.delay
        self.users = 0
        self.robots: dict[URL, tuple[Robots, float]] = {}  # By origin, with the time it expires
        self.reading_robots = asyncio.Lock()
        self._slots = asyncio.Semaphore(options.per_host)
        self._line = asyncio.Lock()
        self._ready_at = 0.0
        self._resting_until = 0.0
        self._rest_reason = ""
        self._strikes = 0

    @asynccontextmanager
    async def turn(self, capacity: Capacity) -> AsyncIterator[None]:
        """Wait until the host may be asked. Only then is one of the crawl's connections taken,
        so links that wait for a slow host keep no other host waiting."""
        async with self._slots:
            async with self._line:
                await self._wait(capacity)
                self.pause(self.delay)
            try:
                yield
            finally:
                capacity.release()

    def pause(self, seconds: float) -> None:
        self._ready_at = max(self._ready_at, time.monotonic() + seconds)

    def note_answer(self) -> None:
        self._strikes = 0

    def note_failure(self, error: FetchError) -> None:
        if error.code == "timeout":
            self._strikes += _TIMEOUT_STRIKES
        else:
            self._strikes = self._strikes + 1 if error.passing else 0
        asked = error.retry_after if error.passing else None
        if asked is not None and asked > MAX_RETRY_AFTER:
            self._rest(asked, f"asks not to be visited for {asked:,.0f} seconds")
        elif self._strikes >= _MAX_STRIKES:
            self._rest(_REST_SECONDS, f"keeps failing, last with {error.code}")
        elif asked is not None:
            self.pause(asked)

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._resting_until

    def _rest(self, seconds: float, reason: str) -> None:
        self._resting_until = time.monotonic() + seconds
        self._rest_reason = reason

    async def _wait(self, capacity: Capacity) -> None:
        while not self.resting:
            if (wait := self._ready_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
                continue
            await capacity.acquire()
            # The host may have asked for a pause while we waited for a connection.
            if not self.resting and self._ready_at <= time.monotonic():
                return
            capacity.release()
        raise FetchError("host_unavailable", f"{self.name} {self._rest_reason}. Try again later.")


class Hosts:
    """The hosts in use and the most recent of the others, so memory does not grow with a list."""

    def __init__(self, options: CrawlOptions) -> None:
        self._options = options
        self._busy: dict[str, Host] = {}
        self._idle: OrderedDict[str, Host] = OrderedDict()

    @contextmanager
    def use(self, name: str) -> Iterator[Host]:
        host = self._busy.get(name) or self._idle.pop(name, None) or Host(name, self._options)
        self._busy[name] = host
        host.users += 1
        try:
            yield host
        finally:
            host.users -= 1
            if not host.users:
                self._idle[name] = self._busy.pop(name)
                if len(self._idle) > _IDLE_HOSTS:
                    self._idle.popitem(last=False)
