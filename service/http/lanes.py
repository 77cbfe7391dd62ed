"""A worker's threads, in lanes by the size of a request's body.

Parsed, a body takes several times its size. A request that waits for its lane takes no memory, and
holds up none of another size.
"""

import ctypes
import gc
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple


class Lane(NamedTuple):
    most_bytes: float
    # They start only when needed.
    threads: int
    # How many may wait for another host. The others are always there for pages that come whole.
    waiting: int


SMALL = Lane(2**17, threads=160, waiting=128)
LANES = (SMALL, Lane(2**20, 20, 16), Lane(2**23, 2, 2), Lane(math.inf, 1, 1))

_TIDIED_BYTES = 2**23
# glibc would keep freed blocks of up to 32 MiB, in eight heaps a core. Its `mallopt` takes these.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MALLOC_OPTIONS = {_M_ARENA_MAX: 2, _M_MMAP_THRESHOLD: 3 * 2**20, _M_TRIM_THRESHOLD: 2**24}


def lane_of(body_bytes: int) -> Lane:
    return next(lane for lane in LANES if body_bytes <= lane.most_bytes)


class Lanes:
    def __init__(self) -> None:
        self._pools = {lane: ThreadPoolExecutor(lane.threads) for lane in LANES}
        for option, value in _MALLOC_OPTIONS.items():
            _call_glibc("mallopt", option, value)

    def submit(self, function: Callable[[], None], body_bytes: int) -> None:
        lane = lane_of(body_bytes)
        self._pools[lane].submit(
            partial(_and_tidy, function) if body_bytes > _TIDIED_BYTES else function
        )


def _and_tidy(function: Callable[[], None]) -> None:
    _call_glibc("malloc_trim", 0)
    function()
    gc.collect()
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    libc = ctypes.CDLL(None)
    if hasattr(libc, "gnu_get_libc_version"):
        getattr(libc, name)(*arguments)
