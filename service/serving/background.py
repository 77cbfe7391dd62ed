"""A worker's event loop, on which all of its fetches wait side by side."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import Any, TypeVar

from classificoogle.fetching.fetcher import Fetcher

T = TypeVar("T")


class Background:
    """Runs in a thread of its own, so make it after the fork."""

    def __init__(self, allow_private: bool) -> None:
        self._loop = asyncio.new_event_loop()
        self._resources = AsyncExitStack()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fetching", daemon=True)
        self._thread.start()
        # For coroutines given to `submit` only.
        self.fetcher = self.submit(self._open(allow_private)).result()

    def submit(self, coroutine: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def close(self) -> None:
        self.submit(self._resources.aclose()).result(timeout=5)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self, allow_private: bool) -> Fetcher:
        return await self._resources.enter_async_context(Fetcher(allow_private=allow_private))
