"""Working through a list of links: all hosts side by side, each at its own pace."""

import asyncio
import copy
from collections import deque
from collections.abc import AsyncGenerator, Coroutine, Iterable
from functools import partial
from typing import Generic, TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.browser import NoBrowserError
from classificoogle.fetching.fetcher import Fetched, Fetcher
from classificoogle.fetching.locations import first_urls
from classificoogle.fetching.options import CrawlOptions
from classificoogle.fetching.resolver import Lookup, system_lookup
from classificoogle.indexer.crawler.hosts import Capacity, host_key
from classificoogle.indexer.crawler.politeness import Politeness
from classificoogle.indexer.crawler.site_pages import with_site_pages

T = TypeVar("T")
FetchResult = Fetched | ClassificoogleError

# Links are read this far ahead, so that a list sorted by host still keeps many hosts busy.
READ_AHEAD = 250_000
# Most workers are waiting for their host's delay to pass, and hold no connection.
_WORKERS_PER_CONNECTION = 10
_LINKS_PER_TURN = 100


async def crawl_urls(
    items: Iterable[tuple[T, str]], options: CrawlOptions, lookup: Lookup = system_lookup
) -> AsyncGenerator[tuple[T, FetchResult], None]:
    """Fetch each `(tag, link)` politely, and yield `(tag, page or error)` as each one ends.

    Up to READ_AHEAD tags are held at once. `items` is read on the event loop, so it must not
    block for long. A link that is given twice is fetched twice.
    """
    async with Fetcher(options.allow_private, options.timeout, lookup, options.render) as fetcher:
        frontier: _Frontier[T] = _Frontier(fetcher, options)
        frontier.start(items)
        try:
            while result := await frontier.take():
                yield result
        finally:
            await frontier.stop()


class _Frontier(Generic[T]):
    def __init__(self, fetcher: Fetcher, options: CrawlOptions) -> None:
        self._fetcher = fetcher
        self._per_host, self._site_pages = options.per_host, options.site_pages
        self._capacity = Capacity(options.concurrency)
        self._politeness = Politeness(fetcher, options, self._capacity)
        self._most_workers = self._capacity.size * _WORKERS_PER_CONNECTION
        # Lists, not deques, which take 600 bytes for a host with one link.
        self._links: dict[str, list[tuple[T, str]]] = {}
        self._workers: dict[str, int] = {}
        self._wanting: deque[str] = deque()  # A host for each worker that is yet to start
        self._read_ahead = asyncio.Semaphore(READ_AHEAD)
        self._tasks: set[asyncio.Task[None]] = set()
        self._results: deque[tuple[T, FetchResult]] = deque()
        self._changed = asyncio.Event()
        self._crash: BaseException | None = None

    def start(self, items: Iterable[tuple[T, str]]) -> None:
        self._spawn(self._read(items))

    async def take(self) -> tuple[T, FetchResult] | None:
        # Let the sockets be read between pages, however many are ready for a busy consumer.
        await asyncio.sleep(0)
        while not self._results and self._tasks and not self._crash:
            self._changed.clear()
            await self._changed.wait()
        if self._crash:
            raise self._crash
        if not self._results:
            return None
        self._read_ahead.release()
        self._capacity.note_untaken(len(self._results) - 1)
        return self._results.popleft()

    async def stop(self) -> None:
        self._wanting.clear()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _read(self, items: Iterable[tuple[T, str]]) -> None:
        for count, item in enumerate(items, 1):
            await self._read_ahead.acquire()
            try:
                host = host_key(first_urls(item[1])[0])
            except ClassificoogleError as error:
                self._finish(item[0], error)
            else:
                self._links.setdefault(host, []).append(item)
                if (workers := self._workers.get(host, 0)) < self._per_host:
                    self._workers[host] = workers + 1
                    self._wanting.append(host)
                    self._start_workers()
            if count % _LINKS_PER_TURN == 0:
                await asyncio.sleep(0)

    async def _work(self, host: str) -> None:
        politeness = self._politeness
        fetch = partial(self._fetcher.fetch, gate=politeness.gate, permit=politeness.permit)
        while links := self._links.get(host):
            tag, link = links.pop(0)
            try:
                page = await fetch(link)
                if self._site_pages > 1:
                    page = await with_site_pages(page, self._site_pages, fetch)
                self._finish(tag, page)
            except NoBrowserError:
                raise
            except ClassificoogleError as error:
                self._finish(tag, error)
            # Links that fail without a request would otherwise never let the loop run.
            await asyncio.sleep(0)
        self._workers[host] -= 1
        if not self._workers[host]:
            del self._workers[host], self._links[host]

    def _finish(self, tag: T, result: FetchResult) -> None:
        if isinstance(result, ClassificoogleError):
            # Without its traceback, which would keep the bytes of the page in memory.
            result = copy.copy(result)
        self._results.append((tag, result))
        self._capacity.note_untaken(len(self._results))
        self._changed.set()

    def _start_workers(self) -> None:
        while self._wanting and len(self._tasks) < self._most_workers:
            self._spawn(self._work(self._wanting.popleft()))

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        if not task.cancelled():
            self._crash = task.exception() or self._crash
            self._start_workers()
        self._changed.set()
