"""Measuring a process together with its children."""

import os
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from multiprocessing import get_context
from typing import Any, NamedTuple

import psutil

from tests.support.cli import COMMAND


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int = 0
    stdout: str = ""
    stderr: str = ""


def measure_command(*arguments: object) -> Measured:
    return measure([*COMMAND, *arguments])


def measure(command: Sequence[object], cores: int | None = None) -> Measured:
    words, pipe = list(map(str, command)), subprocess.PIPE
    started, cpu = time.perf_counter(), _cpu_of_ended_children()
    with on_cores(cores) if cores else nullcontext():
        process = subprocess.Popen(words, stdout=pipe, stderr=pipe, text=True)
    with process:
        sampled, (stdout, stderr) = measure_running(
            psutil.Process(process.pid), process.communicate
        )
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"`{' '.join(words)}` ended with {process.returncode}:\n{stderr}")
    # The system's count is exact, but leaves out workers that nobody waited for.
    cpu = max(_cpu_of_ended_children() - cpu, sampled.cpu_seconds)
    return Measured(seconds, cpu, sampled.peak_bytes, stdout, stderr)


def measure_running(process: psutil.Process, work: Callable[[], Any]) -> tuple[Measured, Any]:
    """What the process and its children use during `work`. They are sampled 20 times a second."""
    cpu: dict[int, float] = {}
    sizes, done = [0], threading.Event()

    def sample() -> None:
        with suppress(psutil.Error):  # One may end while it is looked at.
            family = [process, *process.children(recursive=True)]
            cpu.update({member.pid: sum(member.cpu_times()[:2]) for member in family})
            sizes.append(sum(member.memory_info().rss for member in family))

    def keep_sampling() -> None:
        while not done.wait(0.05):
            sample()

    sample()
    before, started = sum(cpu.values()), time.perf_counter()
    (sampler := threading.Thread(target=keep_sampling)).start()
    try:
        result = work()
        seconds = time.perf_counter() - started
    finally:
        done.set()
        sampler.join()
    sample()
    tick = 0.01  # The least that the system counts.
    return Measured(seconds, max(sum(cpu.values()) - before, tick), max(sizes)), result


def _cpu_of_ended_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@contextmanager
def on_cores(count: int, from_last: bool = True) -> Iterator[None]:
    """Threads and processes that start in here keep to that many cores. Linux only."""
    allowed = sorted(os.sched_getaffinity(0), reverse=from_last)
    os.sched_setaffinity(0, allowed[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()
