"""Measuring in a process of its own."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from typing import Any, NamedTuple

import psutil

from tests.support.cli import COMMAND


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    stderr: str


def measure_command(*arguments: object) -> Measured:
    """Memory is the resident size of the command and its children, summed 20 times a second."""
    command = [*COMMAND, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        started, peak = time.perf_counter(), 0
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as process:
            while process.poll() is None:
                with suppress(psutil.Error):  # A child may end while it is looked at.
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.05)
        seconds = time.perf_counter() - started
        log.seek(0)
        stderr = log.read()
    if process.returncode:
        sys.exit(f"`{' '.join(command)}` ended with {process.returncode}:\n{stderr}")
    return Measured(seconds, peak, stderr)


def in_new_process(
    function: Callable[..., Any], *arguments: Any, initializer: Callable[[], None] | None = None
) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn"), initializer) as pool:
        return pool.submit(function, *arguments).result()
