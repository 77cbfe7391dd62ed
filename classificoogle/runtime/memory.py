"""Plain memory for the loops that are compiled."""

import mmap
import struct
from contextlib import suppress
from typing import Any

# Numbers of one type. Compiled code indexes it in C.
Numbers = Any

_HUGE_PAGE = 2**21


def zeros(code: str, count: int, is_dense: bool = False) -> memoryview:
    """`code` is the type as `struct` spells it. A large table costs only the parts in use.

    One that `is_dense` is all in use and read at random, which is far quicker in huge pages.
    """
    size = struct.calcsize(code) * max(count, 1)
    memory: bytearray | mmap.mmap
    if size < 2**16:
        memory = bytearray(size)
    elif is_dense and size >= _HUGE_PAGE // 2:
        memory = mmap.mmap(-1, (size // _HUGE_PAGE + 2) * _HUGE_PAGE, access=mmap.ACCESS_COPY)
        with suppress(AttributeError, OSError):  # Only some systems have them.
            memory.madvise(mmap.MADV_HUGEPAGE)
    else:
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    numbers: memoryview = memoryview(memory)[:size].cast(code)  # type: ignore[call-overload]
    return numbers
