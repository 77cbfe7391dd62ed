"""The one rule for a worker's memory.

Parsed, a body or a page takes up to fifty times its size. So a worker opens one large one at a
time, and beside it 4 MiB of smaller ones. The rest waits on disk, as does all that is still
arriving or being sent: a slow client or site holds no share.
"""

import ctypes
import platform
import threading
from concurrent.futures import Future

from classificoogle.runtime.sharing import needs_own_thread

LARGE_BYTES = 2**20

_TRIMMED_BYTES = 2**23
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None

_free = {"small bytes": 4 * 2**20, "large ones": 1}
_waiting: list["Share"] = []
_lock = threading.Lock()
_AT_ONCE: Future[None] = Future()
_AT_ONCE.set_result(None)


class Share:
    """The room of one body or page. Whoever holds one must not wait for a second."""

    size = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.release()

    def ask_for(self, size: int) -> Future[None]:
        """In the place of what it holds. Threads and coroutines can both wait for a future."""
        if self.size:
            self.release()
        self.size = size
        self._kind, self._amount = (
            ("large ones", 1) if size > LARGE_BYTES else ("small bytes", size)
        )
        self._granted = _AT_ONCE
        with _lock:
            if not self._take():
                self._granted = Future()
                self._granted.set_running_or_notify_cancel()  # Only `release` ends the wait.
                _waiting.append(self)
        return self._granted

    def release(self) -> None:
        if not self.size:
            return
        with _lock:
            if self._granted is _AT_ONCE or self._granted.done():
                _free[self._kind] += self._amount
            else:
                _waiting.remove(self)
            self.size = 0
            if _waiting:
                _waiting[:] = [share for share in _waiting if not share._take()]  # noqa: SLF001

    def _take(self) -> bool:
        if self._amount > _free[self._kind]:
            return False
        _free[self._kind] -= self._amount
        if _GLIBC and self.size > _TRIMMED_BYTES:
            _GLIBC.malloc_trim(0)  # Its large blocks cannot use the gaps that small ones have left.
        if self._granted is not _AT_ONCE:
            self._granted.set_result(None)
        return True


def room_for(size: int) -> Share:
    """Wait for a share, to be held by a `with` block."""
    share = Share()
    if (granted := share.ask_for(size)) is not _AT_ONCE:
        try:
            needs_own_thread()
            granted.result()
        except BaseException:
            share.release()
            raise
    return share


def give_back_freed_memory() -> None:
    """glibc would keep freed blocks of up to 32 MiB, in eight heaps a core: see mallopt(3)."""
    if _GLIBC:
        trim_threshold, mmap_threshold, arena_max = -1, -3, -8
        for option, value in {arena_max: 2, mmap_threshold: 2**21, trim_threshold: 2**24}.items():
            _GLIBC.mallopt(option, value)
