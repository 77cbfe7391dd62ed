"""A worker's event loop, on which all of its fetches wait side by side."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager, nullcontext
from itertools import islice
from typing import Any, Literal, TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.failures import without_traceback
from classificoogle.fetching.fetcher import Fetched, Fetcher
from classificoogle.service.http.memory import Share

T = TypeVar("T")
Outcome = Fetched | ClassificoogleError

# Fetches at once, for all requests of a kind. One for a single page needs no place.
_PLACES = {"batch": 256, "search": 128}


class Background:
    """Runs in a thread of its own, so make it after the fork."""

    def __init__(self, allow_private: bool, renders: bool = False) -> None:
        self._loop = asyncio.new_event_loop()
        self._resources = AsyncExitStack()
        self._places = {kind: asyncio.Semaphore(count) for kind, count in _PLACES.items()}
        self._thread = threading.Thread(target=self._loop.run_forever, name="fetching", daemon=True)
        self._thread.start()
        self._fetcher = self.submit(self._open(allow_private, renders)).result()

    def submit(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    @contextmanager
    def fetched(self, url: str) -> Iterator[Outcome]:
        """The page counts against the worker's memory until the block ends."""
        outcome: Future[Outcome] = Future()
        holding = self.submit(self._fetch_and_hold(url, outcome, nullcontext()))
        try:
            yield outcome.result()
        finally:
            holding.cancel()

    def fetch_all(
        self,
        kind: Literal["batch", "search"],
        urls: Iterable[tuple[int, str]],
        seconds: float,
        at_once: int,
        use: Callable[[int, Outcome], T],
    ) -> Generator[tuple[int, T], None, None]:
        """What `use` makes of each outcome as it comes, until the time is up.

        A page counts against the worker's memory until `use` returns, so nothing may keep it.
        """
        deadline = time.monotonic() + seconds
        queued = iter(urls)
        running: dict[Future[Outcome], tuple[int, Future[None]]] = {}

        def start(place: int, url: str) -> None:
            outcome: Future[Outcome] = Future()
            holding = self.submit(self._fetch_and_hold(url, outcome, self._places[kind]))
            running[outcome] = place, holding

        def hand_over(arrived: Future[Outcome]) -> tuple[int, T]:
            place, holding = running.pop(arrived)
            try:
                return place, use(place, arrived.result())
            finally:
                holding.cancel()

        try:
            while (left := deadline - time.monotonic()) > 0:
                for place, url in islice(queued, at_once - len(running)):
                    start(place, url)
                if not running:
                    return
                if wait(running, left, FIRST_COMPLETED).done:
                    yield hand_over(next(filter(Future.done, running)))
            # What has arrived while the caller was busy is in time.
            in_time = [each for each in running if each.done()]
            while in_time:
                yield hand_over(in_time.pop(0))
        finally:
            for _, holding in running.values():
                holding.cancel()
        late = f"The page did not arrive within the request's {seconds} s. Try again."
        for place in (*(place for place, _ in running.values()), *(place for place, _ in queued)):
            yield place, use(place, ClassificoogleError("timeout", late))

    def close(self) -> None:
        self.submit(self._resources.aclose()).result(timeout=5)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self, allow_private: bool, renders: bool) -> Fetcher:
        fetcher = Fetcher(allow_private, renders=renders)
        return await self._resources.enter_async_context(fetcher)

    async def _fetch_and_hold(
        self, url: str, outcome: Future[Outcome], place: AbstractAsyncContextManager[object]
    ) -> None:
        """Keeps the page's place and its share of memory until it is cancelled."""
        share = Share()
        try:
            async with place:
                outcome.set_result(await self._fetch(url, share))
                await self._loop.create_future()
        except Exception as error:
            outcome.set_exception(error)
        finally:
            share.release()

    async def _fetch(self, url: str, share: Share) -> Outcome:
        try:
            return await self._fetcher.fetch(
                url, hold=lambda size: asyncio.wrap_future(share.ask_for(size))
            )
        except ClassificoogleError as error:
            share.release()
            return without_traceback(error)
