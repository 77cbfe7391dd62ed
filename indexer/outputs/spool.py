"""Tables whose rows wait in a temporary file until they are written."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from operator import length_hint
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.outputs.compression import compressed
from classificoogle.indexer.outputs.writers import WRITERS, Table
from classificoogle.indexer.sources.streams import suffix_of
from classificoogle.runtime.files import atomic_write, check_writable
from classificoogle.runtime.paths import is_remote

T = TypeVar("T", bound=Table)

_CHUNK_ROWS, _CHUNK_CHARACTERS = 256, 1_000_000


class SpooledRows:
    """Rows that wait in a file. They are pickled many at a time, which is far quicker."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._chunks = 0
        self._latest: list[Any] = []
        self._size = 0

    def append(self, row: Any, cells: Iterable[Any]) -> None:
        """`cells` are those of its values that may be long."""
        self._latest.append(row)
        self._size += sum(map(length_hint, cells))
        if len(self._latest) >= _CHUNK_ROWS or self._size >= _CHUNK_CHARACTERS:
            pickle.dump(self._latest, self._spool)
            self._chunks, self._latest, self._size = self._chunks + 1, [], 0

    def __iter__(self) -> Iterator[Any]:
        self._spool.seek(0)
        for _ in range(self._chunks):
            yield from pickle.load(self._spool)
        yield from self._latest


class PlainTable:
    is_whole = False

    def __init__(self, spool: IO[bytes], header: Sequence[str]) -> None:
        self._rows = SpooledRows(spool)
        self._header = list(header)

    def add(self, *cells: Any) -> None:
        self._rows.append(cells, cells)

    def header(self) -> list[str]:
        return self._header

    def rows(self) -> Iterator[list[Any]]:
        return map(list, self._rows)


def plain_table(path: Path, header: Sequence[str]) -> AbstractContextManager[PlainTable]:
    return spooled([path], partial(PlainTable, header=header))


def check_table_file(path: Path) -> None:
    if path.suffix.lower() not in WRITERS:
        raise ClassificoogleError(
            "cannot_write", f"The name of {path} must end in one of {', '.join(WRITERS)}."
        )
    check_writable(path)


@contextmanager
def spooled(
    paths: Sequence[Path],
    make: Callable[[IO[bytes]], T],
    own_writers: Mapping[str, Callable[[T, BinaryIO], None]] | None = None,
) -> Iterator[T]:
    """Write the table to each path, in the format of its name, if the block ends without error."""
    # Beside the output, because the temporary folder may be kept in memory.
    folder = None if is_remote(paths[0]) else paths[0].absolute().parent
    try:
        with tempfile.TemporaryFile(dir=folder) as spool:
            yield (table := make(spool))
            for path in paths:
                with atomic_write(path) as file, compressed(file, path) as stream:
                    if write := (own_writers or {}).get(suffix_of(path.name)):
                        write(table, stream)
                    else:
                        WRITERS[suffix_of(path.name)](stream, table)
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write", f"Cannot write {paths[0]}: {error.strerror or error}."
        ) from error
