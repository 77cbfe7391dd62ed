"""What C does far better. Compiled modules take them from intrinsics.pxd."""

import re
import sys

import numpy as np

from classificoogle.runtime.memory import Numbers

# To mask with, where an integer is to wrap around. In C that takes no instruction.
LOW_32, LOW_64 = 2**32 - 1, 2**64 - 1

_CONTROL = re.compile(r"[\0-\x1f]")
_UTF_32 = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"


def prefetch(numbers: Numbers, index: int) -> None:
    """A hint to the processor, which reads nothing and so takes any index."""


def prefetch_cell(table: Numbers, row: int, column: int) -> None:
    """The same, for a table of bytes."""


def find_byte(data: bytes, byte: int, start: int) -> int:
    """The first place of `byte` from `start` on, or else the length of `data`."""
    found = data.find(byte, start)
    return len(data) if found < 0 else found


def copy_ascii(data: bytes, start: int, end: int, stop: int, to: Numbers, at: int) -> int:
    """Copy some of `data[start:end]` to `to[at:]`, and return how much, which may be nothing.

    It ends before `stop`, two spaces, or all that is not printable ASCII. What follows in `to` is
    overwritten.
    """
    return 0


def eight_bytes(data: bytes, start: int) -> int:
    """As one number, in the machine's byte order. 0 unless all eight are there."""
    return int.from_bytes(data[start : start + 8], sys.byteorder) * (0 <= start <= len(data) - 8)


def find_control(text: str, start: int, end: int) -> int:
    """The first character below a space in `text[start:end]`, or else where that ends."""
    return found.start() if (found := _CONTROL.search(text, start, end)) else min(end, len(text))


def copy_codes(text: str, codes: Numbers) -> None:
    """Put the text's code points at the start of `codes`, which must be long enough."""
    codes[: len(text)] = memoryview(text.encode(_UTF_32, "surrogatepass")).cast("I")


def add_rows(table: Numbers, rows: Numbers, factors: Numbers, size: int, sums: Numbers) -> None:
    """Add the first `size` of `rows`, each times its factor, one after the other in 32 bits.

    The table has 16-bit integers, and its width is a multiple of eight.
    """
    products = np.asarray(table)[np.asarray(rows)[:size]] * np.asarray(factors)[:size, None]
    np.asarray(sums)[: products.shape[1]] += products.sum(axis=0)
