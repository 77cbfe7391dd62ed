"""A worker's event loop, on which all of its fetches wait side by side."""

import asyncio
import threading
import time
from collections.abc import Coroutine, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack
from itertools import islice
from typing import Any, TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.fetching.fetcher import Fetched, Fetcher

T = TypeVar("T")


class Background:
    """Runs in a thread of its own, so make it after the fork."""

    def __init__(self, allow_private: bool) -> None:
        self._loop = asyncio.new_event_loop()
        self._resources = AsyncExitStack()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fetching", daemon=True)
        self._thread.start()
        self._fetcher = self.submit(self._open(allow_private)).result()

    def submit(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def fetch_all(
        self, urls: Mapping[int, str], seconds: float, at_once: int
    ) -> Iterator[tuple[int, Fetched | ClassificoogleError]]:
        """Each outcome as it comes, until the time is up. Only `at_once` pages are in memory."""
        deadline = time.monotonic() + seconds
        queued = iter(urls.items())
        running: dict[Future[Fetched | ClassificoogleError], int] = {}
        try:
            while (left := deadline - time.monotonic()) > 0:
                for place, url in islice(queued, at_once - len(running)):
                    running[self.submit(self.fetch(url))] = place
                if not running:
                    return
                for fetch in wait(running, left, FIRST_COMPLETED).done:
                    yield running.pop(fetch), fetch.result()
            # What has arrived while the caller was busy is in time.
            for fetch in [each for each in running if each.done()]:
                yield running.pop(fetch), fetch.result()
        finally:
            for fetch in running:
                fetch.cancel()
        late = f"The page did not arrive within the request's {seconds} s. Try again."
        for place in (*running.values(), *dict(queued)):
            yield place, ClassificoogleError("timeout", late)

    async def fetch(self, url: str) -> Fetched | ClassificoogleError:
        try:
            return await self._fetcher.fetch(url)
        except ClassificoogleError as error:
            return error

    def close(self) -> None:
        self.submit(self._resources.aclose()).result(timeout=5)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self, allow_private: bool) -> Fetcher:
        return await self._resources.enter_async_context(Fetcher(allow_private=allow_private))
