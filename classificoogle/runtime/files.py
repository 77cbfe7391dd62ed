"""Writing files so that a reader sees the old one or the new one, never half of either."""

import glob
import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.paths import is_remote, real_path
from classificoogle.runtime.remote import RemotePath, StorageDeniedError
from classificoogle.runtime.settings import cache

# The engine may be on the same disk, and stops taking writes when that fills.
_SPARE_BYTES = 1 << 30
_OPEN_FILES = Path("/proc/self/fd")
_PROBE = ".classificoogle-probe"


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only when the block ends without an error.

    A link stays a link, and a file that is replaced keeps its permissions.
    """
    _check_place(path)
    try:
        with _uploaded(path) if isinstance(path, RemotePath) else _replaced(path) as stream:
            yield stream
    except OSError as error:
        raise ClassificoogleError(
            "cannot_write", f"Cannot write {path}: {error.strerror or error}."
        ) from error


@contextmanager
def _uploaded(path: RemotePath) -> Iterator[BinaryIO]:
    """Through a local file, since fsspec's own store what they have when closed after an error."""
    from classificoogle.runtime.processes import scratch_folder

    with scratch_folder() as folder:
        # The ending tells the object's media type.
        draft = folder / f"draft{path.suffix}"
        with draft.open("wb") as stream:
            yield stream
        path.upload(draft)


@contextmanager
def _replaced(path: Path) -> Iterator[BinaryIO]:
    target = real_path(path)
    draft = target.with_name(f".{target.name}.{secrets.randbelow(10**9)}.part")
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
    _check_place(path)
    if is_remote(path):  # Only writing shows whether it is allowed.
        with atomic_write(probe := path.with_name(_PROBE)):
            pass
        with suppress(StorageDeniedError, FileNotFoundError):
            probe.unlink()


def _check_place(path: Path) -> None:
    if path.is_dir() if is_remote(path) else not _is_writable_on_disk(path):
        raise ClassificoogleError(
            "cannot_write",
            f"Cannot write {path}: name a regular file in a folder that you can write to.",
        )


def _is_writable_on_disk(path: Path) -> bool:
    folder = real_path(path).parent
    try:
        # A device or a pipe would be replaced, not written to: for root, even /dev/null.
        # And "-", which means stdout elsewhere, should not quietly become a file.
        is_special = str(path) == "-" or not _is_file_or_new(path)
        return not is_special and folder.is_dir() and os.access(folder, os.W_OK)
    except OSError:
        return False


def _is_file_or_new(path: Path) -> bool:
    """From Python 3.14, `Path.exists` hides that a name is too long."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except FileNotFoundError:
        return True


def on_disk(path: Path) -> Path:
    """Where to keep a lock or a database: at `path`, or in the cache if that is in a bucket."""
    if not is_remote(path):
        return path
    folder = cache() / "remote"
    with suppress(OSError):  # Whoever opens the file says what is wrong.
        folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(os.fsencode(str(path.resolve()))).hexdigest()
