"""Bounds on the memory that the pages in a worker take, posted or fetched."""

import asyncio
import math
import threading
from contextlib import AbstractContextManager, nullcontext

_SMALL_PAGE_BYTES, LARGE_PAGE_BYTES = 2**17, 2**20
_MOST_FETCHED_BYTES = 2**25

_reading_large = threading.Lock()


def turn_of(size: int) -> AbstractContextManager[object]:
    """Hold it to read a page. Large ones go one at a time, as they take many times their size."""
    return _reading_large if size > LARGE_PAGE_BYTES else nullcontext()


class FetchedBytes:
    """What has arrived of pages that are not yet classified. Use it on the event loop alone."""

    def __init__(self) -> None:
        self._held: dict[object, int] = {}
        self._freed = asyncio.Event()

    async def take(self, page: object, size: int) -> None:
        """Count what has just arrived, and wait until there is room for more."""
        self._held[page] = self._held.get(page, 0) + size
        while self._must_wait(page):
            self._freed.clear()
            await self._freed.wait()

    def free(self, page: object) -> None:
        if self._held.pop(page, None):
            self._freed.set()

    def _must_wait(self, page: object) -> bool:
        size = self._held[page]
        if size <= _SMALL_PAGE_BYTES:
            return False
        # Large pages count in full only against each other, so a few that stall stop no usual one.
        most = math.inf if size > LARGE_PAGE_BYTES else LARGE_PAGE_BYTES
        if sum(min(each, most) for each in self._held.values()) <= _MOST_FETCHED_BYTES:
            return False
        # One goes on regardless, or all might wait for each other's end. Several may be as far.
        return page is not max(self._held, key=self._held.__getitem__)
