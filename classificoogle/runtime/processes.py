"""Telling later whether a process still runs, and removing what a killed one has left."""

import fcntl
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import psutil

_SCRATCH_PREFIX, _SCRATCH_MARK = "classificoogle-", ".scratch"


class ProcessMark(NamedTuple):
    """Tells a process from a later one with the same number."""

    host: str
    pid: int
    # Seconds from boot to the start of the process, which setting the clock does not change.
    started: float
    # Where its number means this process. Containers may share a host name, and not this.
    namespace: str = ""

    @classmethod
    def of(cls, pid: int | None = None) -> Self:
        """The mark of a running process, by default this one."""
        process = psutil.Process(pid)
        return cls(socket.gethostname(), process.pid, _started(process), _namespace())

    @property
    def is_local(self) -> bool:
        """Whether `find` can tell if it runs."""
        return (self.host, self.namespace) == (socket.gethostname(), _namespace())

    def find(self) -> psutil.Process | None:
        """The process, if it still runs on this machine."""
        try:
            process = psutil.Process(self.pid)
            if abs(_started(process) - self.started) < 1 and not _has_ended(process):
                return process
        except psutil.Error:
            pass
        return None


@contextmanager
def in_use(path: Path) -> Iterator[None]:
    """Lock a file or a folder, until the block ends or this process and its forks are gone."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


def is_abandoned(path: Path) -> bool:
    """Whether it exists and is not `in_use`, even by a process in another container."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder. Those that killed processes have left are removed first."""
    # By their mark, since a user's own folder may have a like name.
    for mark in Path(tempfile.gettempdir()).glob(f"{_SCRATCH_PREFIX}*/{_SCRATCH_MARK}"):
        if is_abandoned(mark.parent):
            shutil.rmtree(mark.parent, ignore_errors=True)
    # The lock also keeps systemd's cleaner of old temporary files away.
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX) as name, in_use(Path(name)):
        Path(name, _SCRATCH_MARK).touch()
        yield Path(name)


def _namespace() -> str:
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:  # Only Linux has containers.
        return ""


def _started(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()


def _has_ended(process: psutil.Process) -> bool:
    # The first thread turns zombie while the others still hold the process's files and ports.
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
