"""Going through an input twice, as its best share is known only after its last page."""

import pickle
import stat
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.readers import read_inputs
from classificoogle.indexer.sources.records import Record

_READ_AGAIN = (stat.S_IFREG, stat.S_IFDIR)


@contextmanager
def twice(
    records: Iterable[Record], inputs: Sequence[str] | None, columns: Columns
) -> Iterator[tuple[Iterable[Record], Iterable[Record]]]:
    """The records of `inputs`, and the same again. Those of a pipe or a corpus wait on disk."""
    if inputs is not None and not any(map(_is_pipe, inputs)):
        yield records, read_inputs(inputs, columns)
    else:
        with scratch_file() as copy:
            yield _copying(records, copy), _copied(copy)


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except BrokenPipeError:
        raise  # Of standard output, whose reader has had enough.
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot keep the pages' scores in a temporary file: {error.strerror or error}. "
            "Set TMPDIR to a folder with room.",
        ) from error


def _is_pipe(name: str) -> bool:
    with suppress(OSError):  # A glob or a URL.
        return name == "-" or stat.S_IFMT(Path(name).stat().st_mode) not in _READ_AGAIN
    return False


def _copying(records: Iterable[Record], copy: IO[bytes]) -> Iterator[Record]:
    for record in records:
        pickle.dump(record, copy)
        yield record


def _copied(copy: IO[bytes]) -> Iterator[Record]:
    end = copy.tell()
    copy.seek(0)
    while copy.tell() < end:
        yield pickle.load(copy)
