"""Writing files so that a reader sees the old one or the new one, never half of either."""

import glob
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from classificoogle.domain.errors import ClassificoogleError

# The engine may be on the same disk, and stops taking writes when that fills.
_SPARE_BYTES = 1 << 30
_OPEN_FILES = Path("/proc/self/fd")
# One slash, since `Path` makes s3:/bucket of s3://bucket. One letter would be a drive.
_URL = re.compile(r"(?:\w+::)*([a-z][a-z0-9+-]+):/", re.I)


def check_local(path: str | os.PathLike[str]) -> None:
    """Refuse a URL, which the system would take for a folder named after its scheme."""
    if url := _URL.match(os.fspath(path)):
        raise ClassificoogleError(
            "not_local",
            f"{url[1]}:// is a URL, and files are read and written only on a local or mounted "
            "disk. Name a path there, and copy the files or mount the storage yourself.",
        )


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only when the block ends without an error.

    A link stays a link, and a file that is replaced keeps its permissions.
    """
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.name}.{secrets.randbelow(10**9)}.part")
    try:
        if not (nameless := _nameless_file(target.parent)):
            remove_drafts(target.parent, target.name)
        with nameless or draft.open("xb") as stream:
            try:
                _lock(stream)
                with suppress(OSError):  # It is new, or its file system has no permissions.
                    shutil.copymode(target, _path_of(stream) if nameless else draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
                if nameless:
                    _give_name(stream, draft)
                draft.replace(target)
            finally:
                draft.unlink(missing_ok=True)
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write", f"Cannot write {path}: {error.strerror or error}."
        ) from error


def _nameless_file(folder: Path) -> BinaryIO | None:
    """A file that vanishes if the process is killed, where the system has such files."""
    with suppress(AttributeError, OSError):
        if _OPEN_FILES.is_dir():
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "wb")
    return None


def _path_of(nameless: BinaryIO) -> Path:
    return _OPEN_FILES / str(nameless.fileno())


def _lock(stream: BinaryIO) -> bool:
    """Lock a file. False if another has locked it, or the system has no locks."""
    with suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _give_name(nameless: BinaryIO, path: Path) -> None:
    source = _path_of(nameless)
    try:
        # Only with a folder's descriptor, which a full path overrides, is the link followed.
        os.link(source, path, src_dir_fd=nameless.fileno())
    except OSError:
        shutil.copy(source, path)


def remove_drafts(folder: Path, name: str | None = None) -> None:
    """Remove the drafts that killed processes have left: all, or those of one file."""
    for draft in folder.glob(f".{glob.escape(name) if name else '*'}.[0-9]*.part"):
        if name is None or draft.stem.rpartition(".")[0] == f".{name}":
            with suppress(OSError), draft.open("r+b") as stream:
                if _lock(stream):  # Else it is still being written.
                    draft.unlink()


def is_nearly_full(path: Path) -> bool:
    with suppress(OSError):
        return shutil.disk_usage(path).free < _SPARE_BYTES
    return False


def check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, before the long work that would end up there."""
    check_local(path)
    folder = Path(os.path.realpath(path)).parent
    try:
        # A device or a pipe would be replaced, not written to: for root, even /dev/null.
        # And "-", which means stdout elsewhere, should not quietly become a file.
        is_special = str(path) == "-" or not _is_file_or_new(path)
        is_writable = not is_special and folder.is_dir() and os.access(folder, os.W_OK)
    except OSError:
        is_writable = False
    if not is_writable:
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot write {path}: name a regular file in a folder that you can write to.",
        )


def _is_file_or_new(path: Path) -> bool:
    """From Python 3.14, `Path.exists` hides that a name is too long."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except FileNotFoundError:
        return True
