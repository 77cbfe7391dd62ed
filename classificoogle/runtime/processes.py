"""Telling later whether a process still runs, even when its number has been used again."""

import socket
from typing import NamedTuple, Self

import psutil


class ProcessMark(NamedTuple):
    host: str
    pid: int
    # Seconds from boot to the start of the process, which setting the clock does not change.
    started: float

    @classmethod
    def of(cls, pid: int | None = None) -> Self:
        """The mark of a running process, by default this one."""
        process = psutil.Process(pid)
        return cls(socket.gethostname(), process.pid, _started(process))

    @property
    def is_local(self) -> bool:
        return self.host == socket.gethostname()

    def find(self) -> psutil.Process | None:
        """The process, if it still runs on this machine."""
        try:
            process = psutil.Process(self.pid)
            if abs(_started(process) - self.started) < 1 and not _has_ended(process):
                return process
        except psutil.Error:
            pass
        return None


def _started(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()


def _has_ended(process: psutil.Process) -> bool:
    # The first thread turns zombie while the others still hold the process's files and ports.
    return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
