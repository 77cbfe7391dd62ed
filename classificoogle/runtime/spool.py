"""Keeping objects or bytes in a temporary file, which a killed process does not leave behind."""

import io
import os
import pickle
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Generic, Self, TypeVar

from classificoogle.domain.errors import ClassificoogleError

T = TypeVar("T")

# For all of a process's byte spools together.
MOST_IN_MEMORY, MOST_ON_DISK = 32 * 2**20, 2 * 2**30
# For one: up to the first it stays in memory in any case, and up to the second if there is room.
SHORT_BYTES, _USUAL_BYTES = 2**16, 2**20


class Spool(Generic[T]):
    """A list that can only grow. The file is made for the first item."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._offsets: list[int] = []

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, place: int) -> T:
        offset = self._offsets[place]
        with self._opened() as file:
            file.seek(offset)
            item: T = pickle.loads(zlib.decompress(pickle.load(file)))
        return item

    def __iter__(self) -> Iterator[T]:
        return (self[place] for place in range(len(self)))

    def append(self, item: T) -> None:
        with self._opened() as file:
            self._offsets.append(file.seek(0, os.SEEK_END))
            pickle.dump(zlib.compress(pickle.dumps(item), 1), file)
            file.flush()

    def close(self) -> None:
        if self._file:
            with self._opened() as file:
                file.close()

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            yield self._file
        except OSError as error:
            raise ClassificoogleError(
                "cannot_write",
                f"Cannot keep the records in a temporary file: {error.strerror}. "
                "Set TMPDIR to a folder with more room.",
            ) from error


class ByteSpool:
    """Bytes that wait in the service, mostly on disk: a body, a download or an answer."""

    _all_bytes = 0
    _counting = threading.Lock()

    def __init__(self, uses_disk: bool = True) -> None:
        self.size = 0
        self._uses_disk = uses_disk
        self._file: IO[bytes] = io.BytesIO()

    @classmethod
    def of(cls, pieces: Iterable[bytes]) -> Self:
        spool = cls()
        try:
            for piece in pieces:
                spool.write(piece)
        except BaseException:
            spool.close()
            raise
        return spool

    def write(self, data: bytes) -> None:
        all_bytes = self._grow(len(data))
        try:
            if self._uses_disk and self.size > SHORT_BYTES:
                if self.size > _USUAL_BYTES and all_bytes > MOST_ON_DISK:
                    raise _no_room("others have all that is allowed")
                if self.size > _USUAL_BYTES or all_bytes > MOST_IN_MEMORY:
                    self._move_to_disk()
            self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise _no_room(error.strerror) from error

    def read(self, start: int = 0, size: int = -1) -> bytes:
        self._file.seek(start)
        return self._file.read(size)

    def pieces(
        self, start: int = 0, end: int | None = None, piece_bytes: int = 2**17
    ) -> Iterator[bytes]:
        end = self.size if end is None else end
        for place in range(start, end, piece_bytes):
            yield self.read(place, min(piece_bytes, end - place))

    __iter__ = pieces

    def close(self) -> None:
        self._grow(-self.size)
        try:  # noqa: SIM105
            self._file.close()
        except OSError:  # It tries again to write what a full disk did not take.
            pass

    def _move_to_disk(self) -> None:
        if isinstance(held := self._file, io.BytesIO):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            self._file.write(held.getvalue())

    def _grow(self, size: int) -> int:
        self.size += size
        with self._counting:
            ByteSpool._all_bytes += size
            return ByteSpool._all_bytes


def _no_room(reason: str | None) -> ClassificoogleError:
    return ClassificoogleError(
        "busy",
        f"The service's temporary folder has no room for a large page or answer: {reason}. "
        "Try again in a moment.",
    )
