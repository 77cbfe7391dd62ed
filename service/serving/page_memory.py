"""Bounds on the memory that the pages in a worker take, posted or fetched."""

import asyncio
import threading
from contextlib import AbstractContextManager, nullcontext

_SMALL_PAGE_BYTES, _LARGE_PAGE_BYTES = 2**17, 2**20
_MOST_FETCHED_BYTES = 2**25

_reading_large = threading.Lock()


def turn_of(size: int) -> AbstractContextManager[object]:
    """Hold it to read a page. Large ones go one at a time, as they take many times their size."""
    return _reading_large if size > _LARGE_PAGE_BYTES else nullcontext()


class FetchedBytes:
    """What has arrived of pages that are not yet classified. Use it on the event loop alone."""

    def __init__(self) -> None:
        self._held: dict[object, int] = {}
        self._total = 0
        self._freed = asyncio.Event()

    async def take(self, page: object, size: int) -> None:
        """Count what has just arrived, and wait until there is room for more."""
        self._held[page] = self._held.get(page, 0) + size
        self._total += size
        while self._total > _MOST_FETCHED_BYTES and self._can_wait(page):
            self._freed.clear()
            await self._freed.wait()

    def free(self, page: object) -> None:
        self._total -= self._held.pop(page, 0)
        self._freed.set()

    def _can_wait(self, page: object) -> bool:
        """The page that is furthest goes on regardless, or all might wait for each other's end."""
        return _SMALL_PAGE_BYTES < self._held[page] < max(self._held.values())
