"""Sharing training's matrix work between cores. Most of it runs without the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from classificoogle.runtime.parallel import core_count

T = TypeVar("T")
R = TypeVar("R")

# Each holds large matrices. Further cores go to BLAS, which alone leaves the sparse work to one.
THREADS = 2
_controller = cache(ThreadpoolController)


def map_in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if core_count() < THREADS or len(items) < 2:
        return list(map(function, items))
    blas = _controller().select(user_api="blas")
    allowed = [library["num_threads"] for library in blas.info()]  # The user may have set fewer.
    limit = blas.limit(limits=min([core_count() // THREADS, *allowed]))
    with limit, ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, items))
