"""A file or standard input as a stream of bytes, unpacked, whose start can be looked at first."""

import bz2
import io
import lzma
import re
import sys
import tempfile
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Generic, NamedTuple, TypeVar
from zipfile import BadZipFile

from zlib_ng import zlib_ng

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources.gunzip import Gunzipped
from classificoogle.runtime.paths import as_path
from classificoogle.runtime.zstd import zstd

HEAD_BYTES = 256 * 1024
STDIN = Path("-")
# How much of a source is looked at to tell what it holds.
SAMPLE_RECORDS, SAMPLE_CHARACTERS = 200, 4_000_000

_PACKINGS: tuple[tuple[bytes, Any], ...] = (
    (rb"\x1f\x8b\x08", Gunzipped),
    (rb"\xfd7zXZ\x00", lzma.open),
    (rb"BZh[1-9]1AY&SY", bz2.open),
    # The second is a frame to skip, with which pzstd begins.
    (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
)
_DAMAGE: Any = (EOFError, OSError, BadZipFile, lzma.LZMAError, zlib.error, zlib_ng.error)
PACKED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst", ".zstd")
# Sound files that the decoder refuses, by its words.
_ZSTD_REFUSALS = {
    "too much memory": "a window of over 128 MB. Pipe it in from `zstd -dc --long=31`",
    "Dictionary mismatch": "a dictionary. Unpack it with that dictionary first",
}
# A download is sometimes packed once more on its way.
_MAX_PACKINGS = 3
_MOST_COPIED_BYTES = 2 << 30

T = TypeVar("T")


class DamagedSourceError(ClassificoogleError):
    """The stream broke off. All that came before was delivered."""


class Lookahead(Generic[T]):
    """Lines or records, of which the next can be looked at. Damage is raised in its turn."""

    def __init__(self, items: Iterable[T], size_of: Callable[[T], int]) -> None:
        self._items, self._size_of = iter(items), size_of
        self._ahead: deque[T] = deque()
        self._damage: DamagedSourceError | None = None
        # Whether `peek` has seen the end, and not damage.
        self.has_ended = False

    def peek(self, count: int = SAMPLE_RECORDS, size: int = SAMPLE_CHARACTERS) -> list[T]:
        """All that are held, after reading on until they reach `count` or `size`."""
        size -= sum(map(self._size_of, self._ahead))
        try:
            while len(self._ahead) < count and size > 0 and not self._damage:
                self._ahead.append(next(self._items))
                size -= self._size_of(self._ahead[-1])
        except StopIteration:
            self.has_ended = True
        except DamagedSourceError as error:
            self._damage = error
        return list(self._ahead)

    def put_back(self, items: list[T]) -> None:
        self._ahead.extendleft(reversed(items))

    def __iter__(self) -> Iterator[T]:
        ahead = self._ahead
        while True:
            while ahead:
                yield ahead.popleft()
            if self._damage:
                raise self._damage
            for item in self._items:
                yield item
                if ahead or self._damage:
                    break
            else:
                return


class NamedFile(NamedTuple):
    """A file that goes by another name than its path's, as an upload does."""

    path: Path
    name: str


File = Path | NamedFile


@dataclass(frozen=True, slots=True)
class Source:
    # None for standard input, and for a member of an archive.
    path: Path | None
    name: str
    # The first HEAD_BYTES of `stream`, which still has them to give.
    head: bytes
    stream: io.BufferedReader

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    def rereadable(self, what: str) -> NamedFile:
        """To open it again."""
        if not (self.path and self.path.is_file()):
            raise ClassificoogleError(
                "bad_source", f"{what} is read twice: name a file, not a pipe or an archive."
            )
        return NamedFile(self.path, self.name)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Zip and Parquet are read from the end, which a pipe or a packed file does not allow."""
        if self.path and self.path.is_file():
            with self.path.open("rb") as file:
                if file.read(len(self.head)) == self.head:
                    yield file
                    return
        with tempfile.TemporaryFile() as copy:
            while chunk := self.stream.read(HEAD_BYTES):
                if copy.tell() >= _MOST_COPIED_BYTES:
                    raise ClassificoogleError(
                        "too_large",
                        f"{self.name} is read from its end, and is over {_MOST_COPIED_BYTES >> 30} "
                        "GB in a pipe or a packed file. Give it as a plain file.",
                    )
                copy.write(chunk)
            yield copy


@contextmanager
def open_source(file: File) -> Iterator[Source]:
    path, name = file.path if isinstance(file, NamedFile) else as_path(file), name_of(file)
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise cannot_open(name, error) from error
        yield stack.enter_context(unpacked(stream, name, None if path == STDIN else path))


@contextmanager
def unpacked(stream: IO[bytes], name: str, path: Path | None = None) -> Iterator[Source]:
    with ExitStack() as stack:
        raw = _Previewed(stream, name)
        for _ in range(_MAX_PACKINGS):
            for magic, unpack in _PACKINGS:
                if re.match(magic, raw.head):
                    raw = _Previewed(stack.enter_context(unpack(raw)), name)
                    break
        if raw.damage and not raw.head:
            raise raw.damage
        yield Source(path, name, raw.head, io.BufferedReader(raw, HEAD_BYTES))


def suffix_of(name: str) -> str:
    """What the name claims the content to be: ".csv" for links.CSV.gz."""
    path = Path(name.lower())
    return Path(path.stem).suffix if path.suffix in PACKED_SUFFIXES else path.suffix


def name_of(file: File) -> str:
    if isinstance(file, NamedFile):
        return file.name
    return "stdin" if file == STDIN else printable(file)


def cannot_open(path: Path | str, error: OSError) -> ClassificoogleError:
    if isinstance(error, FileNotFoundError):
        return ClassificoogleError(
            "source_not_found", f"There is no file or folder {printable(path)}."
        )
    return ClassificoogleError("cannot_read", f"Cannot read {printable(path)}: {error.strerror}.")


def printable(path: Path | str) -> str:
    """A path as text that can be stored, whatever bytes the file system holds for it."""
    return str(path).encode(errors="surrogateescape").decode(errors="replace")


class _Previewed(io.RawIOBase):
    """Reads ahead to learn the head, and holds a failure back until the good bytes are used up."""

    def __init__(self, inner: Any, name: str) -> None:
        self._inner = inner
        self._name = name
        self.damage: DamagedSourceError | None = None
        self.head = b""
        while len(self.head) < HEAD_BYTES and (chunk := self._pull(HEAD_BYTES - len(self.head))):
            self.head += chunk
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._unread.read(len(buffer)) or self._pull(len(buffer))
        if not chunk and self.damage:
            raise self.damage
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def read1(self, size: int) -> bytes:
        return self.read(size) or b""

    def _pull(self, size: int) -> bytes:
        if self.damage:
            return b""
        try:
            chunk: bytes = self._inner.read1(size)
        except DamagedSourceError as error:
            self.damage = error
        except _DAMAGE as error:
            self.damage = damaged(self._name, str(error))
        except zstd.ZstdError as error:
            self.damage = _zstd_failure(self._name, str(error))
        else:
            return chunk
        return b""


def _zstd_failure(name: str, detail: str) -> DamagedSourceError:
    for sign, remedy in _ZSTD_REFUSALS.items():
        if sign in detail:
            return DamagedSourceError("bad_source", f"{name} is packed with {remedy}.")
    return damaged(name, detail)


def damaged(name: str, detail: str) -> DamagedSourceError:
    return DamagedSourceError(
        "damaged_source",
        f"{name} is cut short or damaged ({detail}), and the rest of it cannot be read. "
        "Download or copy it again.",
    )
