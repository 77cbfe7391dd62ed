"""A path in a bucket, or in any other file system of fsspec, which is imported at first use."""

import errno
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path, PosixPath
from typing import Any, Self

from classificoogle.domain.errors import ClassificoogleError, StoreError

# Parquet's columns are read in turns, so several blocks are kept.
_READING = {"block_size": 4 << 20, "cache_type": "blockcache", "cache_options": {"maxblocks": 16}}
_UPLOAD_PART_BYTES = 8 << 20
# What changes with a file's content, as the file systems name it.
_VERSION_KEYS = ("ETag", "etag", "mtime")
_NO_BUCKET = re.compile(r"(?:bucket|container) does not exist")
_USER_IN_URL = re.compile(r"(?<=://)[^/\s]*@")


class StorageUnavailableError(StoreError):
    """The next file would fail too."""


class StorageDeniedError(ClassificoogleError):
    pass


class RemotePath(PosixPath):
    """s3://bucket/key, kept as /s3:bucket/key so that `pathlib` can work with its parts.

    It holds no connection, so it can be sent to a worker or outlive a fork. A missing file raises
    `FileNotFoundError`, and any other failure a `ClassificoogleError`. What is not defined here
    raises `TypeError`, and never touches the local disk.
    """

    # "file" or "directory", where a listing has said so.
    _listed_as: str | None = None

    @classmethod
    def of(cls, scheme: str, rest: str) -> Self:
        return cls(f"/{scheme}:{rest}")

    def __str__(self) -> str:
        return re.sub(r"^/([^/:]+):", r"\1://", super().__str__())

    def __fspath__(self) -> str:
        raise TypeError(f"{self} is not on a local disk")

    @property
    def bucket(self) -> Self:
        return type(self)(*self.parts[:2])

    @property
    def parent(self) -> Self:
        return super().parent if self.parts[2:] else self

    @property
    def parents(self) -> tuple[Self, ...]:
        return tuple(super().parents)[:-1]

    def relative_to(self, other: Any) -> Path:  # type: ignore[override]
        return Path(*super().relative_to(other).parts)

    def resolve(self, strict: bool = False) -> Self:
        """Under the scheme's first name: s3a://bucket is s3://bucket."""
        with self._connected() as (system, _):
            names = [system.protocol] if isinstance(system.protocol, str) else system.protocol
        return self.of(names[0], self.parts[1].partition(":")[2]).joinpath(*self.parts[2:])

    def is_dir(self, **_: Any) -> bool:
        return self._kind() == "directory"

    def is_file(self, **_: Any) -> bool:
        return self._kind() == "file"

    def exists(self, **_: Any) -> bool:
        return self._kind() is not None

    def is_symlink(self) -> bool:
        return False

    def stamp(self) -> list[Any]:
        """The size, and the ETag or the time."""
        with self._connected() as (system, name):
            about = system.info(name)
            version = next(filter(None, map(about.get, _VERSION_KEYS)), None)
            return [about["size"], str(version or system.ukey(name))]

    def iterdir(self) -> Iterator[Self]:  # type: ignore[override]
        with self._connected() as (system, name):
            entries = system.ls(name, detail=True)
        for entry in entries:
            place = entry["name"].strip("/")
            # Some programs mark a folder with an empty object of its own name.
            if place != name.strip("/") and (last := place.rpartition("/")[2]).strip("."):
                child = self / last
                child._listed_as = entry["type"]  # noqa: SLF001
                yield child

    def glob(self, pattern: str, hidden: bool = True) -> Iterator[Self]:  # type: ignore[override]
        """Without `hidden`, as in a shell: a wildcard passes over names that begin with a dot."""
        step, _, rest = pattern.partition("/")
        if not re.search(r"[*?[]", step):
            found = [self / step] if rest or (self / step).exists() else []
        else:
            found = [child for child in self._children() if fnmatchcase(child.name, step)]
            if not (hidden or step.startswith(".")):
                found = [child for child in found if not child.name.startswith(".")]
        if step == "**":
            yield from self.glob(rest or "*", hidden)
            rest = pattern
        for child in found:
            if not rest:
                yield child
            elif child._listed_as != "file":  # noqa: SLF001
                yield from child.glob(rest, hidden)

    def rglob(self, pattern: str) -> Iterator[Self]:  # type: ignore[override]
        return self.glob(f"**/{pattern}")

    def open(self, mode: str = "r", *_: Any, **text: Any) -> Any:
        """For reading, by ranges. `files.atomic_write` writes."""
        if mode not in ("r", "rb"):
            raise io.UnsupportedOperation(mode)
        with self._connected() as (system, name):
            stream = io.BufferedReader(_Reader(self, system.open(name, "rb", **_READING)))
        return stream if mode == "rb" else io.TextIOWrapper(stream, **text)

    def read_bytes(self) -> bytes:
        with self._connected() as (system, name):
            return bytes(system.cat_file(name))

    def upload(self, file: Path) -> None:
        """In a bucket, the object appears whole or not at all."""
        with self._connected("write") as (system, name):
            system.put_file(str(file), name, chunksize=_UPLOAD_PART_BYTES)

    def unlink(self, missing_ok: bool = False) -> None:
        if not missing_ok or self.exists():
            with self._connected("delete") as (system, name):
                system.rm_file(name)

    def mkdir(self, *_: Any, **__: Any) -> None:
        """A folder comes with its first file, and a bucket is never made."""

    def _children(self) -> list[Self]:
        try:
            return list(self.iterdir())
        except FileNotFoundError:
            return []

    def _kind(self) -> str | None:
        try:
            if not self._listed_as:
                with self._connected() as (system, name):
                    return str(system.info(name)["type"])
        except FileNotFoundError:
            return None
        return self._listed_as

    @contextmanager
    def _connected(self, action: str = "read") -> Iterator[tuple[Any, str]]:
        """The file system, and this path's name in it."""
        with _explained(self, action):
            from fsspec.core import url_to_fs

            # Of the bucket alone, since fsspec would read a key with :: as a chain of URLs.
            system, top = url_to_fs(f"{self.bucket}/")
            system.invalidate_cache()  # Workers and other programs write there too.
            yield system, "/".join([top.rstrip("/"), *self.parts[2:]])


class _Reader(io.RawIOBase):
    def __init__(self, path: RemotePath, file: Any) -> None:
        self._path, self._file = path, file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            self._file.seek(offset, whence)
        except ValueError as error:  # Before the start, for which a local file raises this.
            raise OSError(errno.EINVAL, str(error)) from error
        return int(self._file.tell())

    def readinto(self, buffer: Any) -> int:
        with _explained(self._path, "read"):
            chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)

    def close(self) -> None:
        # fsspec's blocks are in a cycle of references, so those of many shards would pile up.
        with suppress(AttributeError):
            self._file.cache._fetch_block_cached.cache_clear()  # noqa: SLF001
        self._file.close()
        super().close()


@contextmanager
def _explained(path: RemotePath, action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each file system has errors of its own.
        raise _failure(path, action, error) from None  # Which may quote an endpoint's password.


def _failure(path: RemotePath, action: str, error: Exception) -> Exception:
    detail = _USER_IN_URL.sub("", " ".join(str(error).split())).rstrip(".") or type(error).__name__
    scheme = str(path).partition(":")[0]
    if isinstance(error, ImportError):
        remedy = 'the s3 extra: pip install ".[s3]"'
        if scheme not in ("s3", "s3a"):
            remedy = f"fsspec and its package for {scheme}://. {detail}."
        return ClassificoogleError("extra_missing", f"{path} needs {remedy}")
    if detail.startswith("Protocol not known"):
        return ClassificoogleError("bad_storage_url", f"fsspec knows no file system {scheme}://.")
    if isinstance(error, FileNotFoundError):
        if path == path.bucket or _NO_BUCKET.search(detail):
            return ClassificoogleError(
                "bucket_not_found",
                f"There is no bucket {path.bucket}. Check its name and the endpoint, or create it.",
            )
        return FileNotFoundError(errno.ENOENT, "No such file or directory")
    if isinstance(error, PermissionError) or "Credential" in type(error).__name__:
        return StorageDeniedError(
            "storage_denied",
            f"Cannot {action} {path}: {detail}. Check the credentials, and that they may {action} "
            "there.",
        )
    return StorageUnavailableError(
        "storage_unavailable",
        f"Cannot {action} {path}: {detail}. Check the endpoint and the network, and run again.",
    )
