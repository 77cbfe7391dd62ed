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
_M_ARENA_MAX = -8


def lane_of(body_bytes: int) -> Lane:
    return next(lane for lane in LANES if body_bytes <= lane.most_bytes)


class Lanes:
    def __init__(self) -> None:
        self._pools = {lane: ThreadPoolExecutor(lane.threads) for lane in LANES}
        # glibc would keep freed memory in eight heaps a core. Under the GIL they gain nothing.
        _call_glibc("mallopt", _M_ARENA_MAX, 2)

    def submit(self, function: Callable[[], None], body_bytes: int) -> None:
        lane = lane_of(body_bytes)
        self._pools[lane].submit(
            partial(_and_tidy, function) if body_bytes > _TIDIED_BYTES else function
        )


def _and_tidy(function: Callable[[], None]) -> None:
    function()
    gc.collect()
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    libc = ctypes.CDLL(None)
    if hasattr(libc, "gnu_get_libc_version"):
        getattr(libc, name)(*arguments)
