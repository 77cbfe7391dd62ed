"""Plain memory for the loops that are compiled."""

import mmap
import struct
from typing import Any

# Numbers of one type. Compiled code indexes it in C, with the bounds checked.
Numbers = Any


def zeros(code: str, count: int) -> memoryview:
    """`code` is the type as `struct` spells it. A large table costs only the parts in use."""
    size = struct.calcsize(code) * max(count, 1)
    memory = bytearray(size) if size < 2**16 else mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    numbers: memoryview = memoryview(memory).cast(code)  # type: ignore[call-overload]
    return numbers
