"""A batch's pages or results, which together may be too large for memory."""

from collections.abc import Iterator

from classificoogle.runtime.spool import ByteSpool


class SpooledList:
    """Its items may be set in any order."""

    def __init__(self) -> None:
        self._spool = ByteSpool()
        self._spans: dict[int, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._spans)

    def __setitem__(self, place: int, item: bytes) -> None:
        start = self._spool.size
        self._spool.write(item)
        self._spans[place] = start, self._spool.size

    def __getitem__(self, place: int) -> bytes:
        return self._spool.read(self._spans[place][0], self.size_of(place))

    def size_of(self, place: int) -> int:
        start, end = self._spans[place]
        return end - start

    def as_json(self, before: bytes, after: bytes) -> Iterator[bytes]:
        """For items that are JSON."""
        yield before + b"["
        for place in range(len(self)):
            yield b"," if place else b""
            yield from self._spool.pieces(*self._spans[place])
        yield b"]" + after

    def close(self) -> None:
        self._spool.close()
