"""The models that a service has fetched, in a folder that all of its workers read.

So one worker's switch is every worker's, and a new worker starts even while the engine is down.
"""

import mmap
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.methods.model import Model
from classificoogle.methods.registry import load_model
from classificoogle.runtime.files import atomic_write
from classificoogle.runtime.sharing import needs_own_thread

_STAMP_BYTES = 8


class _Opened(NamedTuple):
    model: Model
    file: tuple[int, int]
    stamp: bytes


class ModelCache:
    """Make it before the fork. A key is `NAME` or `NAME@VERSION`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Shared memory, new with each change: a request sees that none came with no system call.
        self._stamp = mmap.mmap(-1, _STAMP_BYTES)
        self._keys: tuple[bytes | None, list[str]] = (None, [])
        self._default: tuple[bytes | None, str | None] = (None, None)
        self._opened: dict[str, _Opened] = {}
        self._opening = threading.Lock()

    @contextmanager
    def lock(self, purpose: str, seconds: float = 30) -> Iterator[None]:
        """Shut out all other threads and workers. A worker that is killed lets go of it."""
        try:
            with FileLock(self._folder / f"{purpose}.lock", seconds):
                yield
        except Timeout as error:
            raise ClassificoogleError(
                "busy", "A model is still being fetched from the engine. Try again in a moment."
            ) from error

    def put(self, key: str, model: Model) -> None:
        """Hold a `lock` from asking the engine until here, or an old answer may come last."""
        model.save(self._path(key))
        self._stamp[:] = os.urandom(_STAMP_BYTES)

    def remove(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)
        self._stamp[:] = os.urandom(_STAMP_BYTES)

    @property
    def default(self) -> str | None:
        """The name of the default model, as of the last look at the engine."""
        seen, name = self._default
        if seen != (stamp := self._stamp[:]):
            path = self._folder / "default"
            name = (path.read_text() if path.exists() else "") or None
            self._default = stamp, name
        return name

    def set_default(self, name: str | None) -> None:
        with atomic_write(self._folder / "default") as file:
            file.write((name or "").encode())
        self._stamp[:] = os.urandom(_STAMP_BYTES)

    def keys_in_order(self) -> list[str]:
        seen, keys = self._keys
        if seen != (stamp := self._stamp[:]):
            keys = sorted(path.stem for path in self._folder.glob("*.model"))
            self._keys = stamp, keys
            for key in self._opened.keys() - keys:
                self._opened.pop(key, None)
        return keys

    def get(self, key: str) -> Model | None:
        stamp, opened = self._stamp[:], self._opened.get(key)
        if opened and opened.stamp == stamp:
            return opened.model
        if key not in self.keys_in_order():  # Never a path made from what a client sent.
            return None
        try:
            status = self._path(key).stat()
        except FileNotFoundError:
            return None
        file = status.st_ino, status.st_mtime_ns
        if opened and opened.file == file:
            self._opened[key] = opened._replace(stamp=stamp)
            return opened.model
        needs_own_thread()
        with self._opening:
            opened = self._opened.get(key)
            if not opened or opened.file != file:
                opened = self._opened[key] = _Opened(load_model(self._path(key)), file, stamp)
        return opened.model

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.model"
