"""What a user names as a file, on a disk or in object storage, and the questions asked of both.

Only `as_path` makes a path that leaves this machine. Call it on what the user of the command or of
Python has named, and never on a request to the service or on a value in data.
"""

import os
import re
from pathlib import Path
from typing import Any

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.runtime.remote import RemotePath

# One slash, since `Path` makes s3:/bucket of s3://bucket. One letter would be a drive.
_URL = re.compile(r"(?:\w+::)*([a-z][a-z0-9+_-]+):/", re.I)
# A password, which may hold a slash, or a query such as a signature's. Digits alone are a port.
_SECRET = re.compile(r"//[^/:]*:(?!\d+/).*@|\?[^/]+=")


def is_url(name: str | Path) -> bool:
    return _URL.match(str(name)) is not None


def is_link(name: str | Path) -> bool:
    """A page for the fetcher."""
    return str(name).lower().startswith(("http:", "https:"))


def as_path(name: str | os.PathLike[str]) -> Path:
    """A path stays what it is, since one that was found in a folder may look like a URL."""
    if isinstance(name, Path):
        return name
    text = os.fspath(name)
    if not (url := _URL.match(text)):
        return Path(text)
    scheme, rest = url[1].lower(), text[url.end() + 1 :]
    if is_link(text):
        raise _refusal(scheme, "is a link, and a file is meant here. Download it first")
    if "::" in text or "://" in rest:
        raise _refusal(scheme, "is chained to another. Name the file by its own URL")
    if not text.startswith("/", url.end()):
        raise _refusal(scheme, f"needs two slashes, as in {scheme}://bucket/key")
    if _SECRET.search(text):
        raise _refusal(
            scheme,
            "has a password or a query. Give credentials in the environment or in fsspec's "
            "configuration",
        )
    if ".." in rest.split("/") or not rest.strip("/"):
        raise _refusal(scheme, f"must spell out its place, as in {scheme}://bucket/key")
    return Path(rest) if scheme in ("file", "local") else RemotePath.of(scheme, rest)


def _refusal(scheme: str, fault: str) -> ClassificoogleError:
    """It does not quote the URL, which may hold a secret."""
    return ClassificoogleError("bad_storage_url", f"The {scheme}:// URL {fault}.")


def is_remote(path: Path) -> bool:
    return isinstance(path, RemotePath)


# On a disk these do not raise, as `Path`'s own do for a forbidden link or too long a name.


def is_folder(path: Path) -> bool:
    return path.is_dir() if is_remote(path) else os.path.isdir(path)  # noqa: PTH112


def is_file(path: Path) -> bool:
    return path.is_file() if is_remote(path) else os.path.isfile(path)  # noqa: PTH113


def exists(path: Path) -> bool:
    """A broken link does."""
    return path.exists() if is_remote(path) else os.path.lexists(path)


def real_path(path: Path) -> Path:
    return path.resolve() if is_remote(path) else Path(os.path.realpath(path))


def absolute(path: Path) -> Path:
    """Links keep their names, as in Hugging Face's cache."""
    return path if is_remote(path) else Path(os.path.abspath(path))  # noqa: PTH100


def stamp(path: Path) -> list[Any] | None:
    """The file's size, and something that changes when it is written. None if it is not there."""
    try:
        if isinstance(path, RemotePath):
            return path.stamp()
        found = path.stat()
    except OSError:
        return None
    return [found.st_size, found.st_mtime_ns]
