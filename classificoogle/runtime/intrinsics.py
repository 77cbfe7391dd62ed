"""Two things that C does far better. Compiled modules take them from intrinsics.pxd."""

from classificoogle.runtime.memory import Numbers


def prefetch(numbers: Numbers, index: int) -> None:
    """A hint to the processor, which reads nothing and so takes any index."""


def find_byte(data: bytes, byte: int, start: int) -> int:
    """The first place of `byte` from `start` on, or else the length of `data`."""
    found = data.find(byte, start)
    return len(data) if found < 0 else found
