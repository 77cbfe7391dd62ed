"""Writing files so that a reader sees the old one or the new one, never half of either."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from classificoogle.domain.errors import ClassificoogleError

# The engine may be on the same disk, and stops taking writes when that fills.
_SPARE_BYTES = 1 << 30


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only when the block ends without an error.

    A link stays a link, and a file that is replaced keeps its permissions.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as stream:
            try:
                with suppress(OSError):  # It is new, or its file system has no permissions.
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write", f"Cannot write {path}: {error.strerror or error}."
        ) from error


def remove_drafts(folder: Path) -> None:
    """Those that `atomic_write` has left in a process that was killed."""
    for draft in folder.glob(".*.part"):
        draft.unlink(missing_ok=True)


def is_nearly_full(path: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(path).free < _SPARE_BYTES
    return False


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, before the long work that would end up there."""
    folder = Path(os.path.realpath(path)).parent
    try:
        # A device or a pipe would be replaced, not written to: for root, even /dev/null.
        # And "-", which means stdout elsewhere, should not quietly become a file.
        is_special = str(path) == "-" or (path.exists() and not path.is_file())
        is_writable = not is_special and folder.is_dir() and os.access(folder, os.W_OK)
    except OSError:
        is_writable = False
    if not is_writable:
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot write {path}: name a regular file in a folder that you can write to.",
        )
