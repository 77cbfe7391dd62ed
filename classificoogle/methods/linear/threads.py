"""Sharing training's matrix work between cores. Most of it runs without the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from classificoogle.runtime.cores import core_count

T = TypeVar("T")
R = TypeVar("R")

# Each holds large matrices. Further cores go to BLAS, which alone leaves the sparse work to one.
THREADS = 2
_controller = cache(ThreadpoolController)


def map_in_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    threads = THREADS if core_count() >= THREADS and len(items) > 1 else 1
    blas = _controller().select(user_api="blas")
    allowed = [library["num_threads"] for library in blas.info()]  # The user may have set fewer.
    with blas.limit(limits=min([core_count() // threads, *allowed])):
        if threads == 1:
            return list(map(function, items))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(function, items))
