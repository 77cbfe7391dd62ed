"""Bytes that wait, for the rest of a body or for a slow reader: a few in memory, more on disk."""

import os
import threading
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.files import is_nearly_full
from classificoogle.workflows.uploads import cannot_store

# A spool up to this size is in memory if there is room, and is never refused for others' sake.
SMALL_BYTES = 2**20


class Allowance:
    """Bytes that all connections of a worker share."""

    def __init__(self, size: int) -> None:
        self._left = size
        self._lock = threading.Lock()

    def take(self, size: int) -> bool:
        with self._lock:
            if size > self._left:
                return False
            self._left -= size
            return True

    def give_back(self, size: int) -> None:
        with self._lock:
            self._left += size


_memory = Allowance(32 * 2**20)
_temporary_disk = Allowance(2 * 2**30)


class Spool:
    """Its file has no name. In a `folder` for uploads, only the disk's size limits it."""

    def __init__(self, folder: Path | None = None) -> None:
        self.size = self.position = 0
        self._folder = folder
        self._held = bytearray()
        self._file: IO[bytes] | None = None
        self._disk_taken = 0

    @classmethod
    def of_file(cls, file: IO[bytes], start: int, count: int) -> Self:
        """Part of a file, which its owner may close."""
        spool = cls()
        spool._file = os.fdopen(os.dup(file.fileno()), "rb")
        spool.position, spool.size = start, start + count
        return spool

    def write(self, data: bytes | memoryview) -> None:
        size = self.size + len(data)
        if not self._file and size <= SMALL_BYTES and _memory.take(len(data)):
            self._held += data
        else:
            try:
                self._write_to_disk(data, size)
            except OSError as error:
                refuse = cannot_store if self._folder else _no_room
                raise refuse(error.strerror) from error
        self.size = size

    def read(self, size: int = -1) -> bytes:
        data = self.part(self.position, self.size if size < 0 else size)
        self.position += len(data)
        return data

    def part(self, start: int, size: int) -> bytes:
        size = min(size, self.size - start)
        if self._file:
            return os.pread(self._file.fileno(), size, start)
        return bytes(memoryview(self._held)[start : start + size])

    def close(self) -> None:
        self._free_memory()
        if self._file:
            with suppress(OSError):  # What a full disk did not take.
                self._file.close()
        _temporary_disk.give_back(self._disk_taken)
        self._disk_taken = 0

    def _write_to_disk(self, data: bytes | memoryview, size: int) -> None:
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            if is_nearly_full(self._folder):
                raise cannot_store("its disk is nearly full")
        elif size > SMALL_BYTES:
            if not _temporary_disk.take(size - self._disk_taken):
                raise _no_room("others have all that is allowed")
            self._disk_taken = size
        if not self._file:
            self._file = TemporaryFile(dir=self._folder)  # noqa: SIM115
            self._file.write(self._held)
            self._free_memory()
        self._file.write(data)
        self._file.flush()

    def _free_memory(self) -> None:
        _memory.give_back(len(self._held))
        self._held = bytearray()


def _no_room(reason: str | None) -> ClassificoogleError:
    return ClassificoogleError(
        "busy",
        f"The service's temporary folder has no room for a large request or answer: {reason}. "
        "Try again in a moment.",
    )
