"""Finding a byte. Compiled modules take this from bytesearch.pxd, where it is C's `memchr`."""


def find_byte(data: bytes, byte: int, start: int) -> int:
    """The first place of `byte` from `start` on, or else the length of `data`."""
    found = data.find(byte, start)
    return len(data) if found < 0 else found
