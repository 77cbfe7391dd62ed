"""What the worst pages cost: python -m benchmarks.worst_cases [SHAPE...], on Linux

Each shape of tests/support/shapes.py is made at 1 MB and at 10 MB, and goes through `classify` of
the released linear and centroid models, with evidence, and through `clean`, as in `load`.

Each call runs in a new process, forked after a small page has warmed it. Its time is that process's
own, and the least of `--repeats` runs. Its memory is the growth of the peak resident size. A ratio
is the cost at 10 MB over that at 1 MB, which counts as at least 10 ms or 4 MB: below those, the
processor's caches and the allocator's spare room decide.
"""

import ctypes
import multiprocessing
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from benchmarks.support.console import argument_parser, header, row
from classificoogle import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.reading.cleaning import clean
from tests.support.invariants import released_models
from tests.support.peaks import peak_megabytes, reset_peak
from tests.support.shapes import SHAPES

TINY = ["--repeats 1 --megabytes 0.01"]
_LEAST_SECONDS, _LEAST_MEGABYTES = 0.01, 4.0
_PATIENCE = 60  # seconds


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Row(NamedTuple):
    shape: str
    job: str
    seconds: float
    time_ratio: float
    megabytes: float
    memory_ratio: float


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help="by default, all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--megabytes", type=float, default=10, help="the larger of the two sizes")
    arguments = parser.parse_args()
    if unknown := set(arguments.shapes) - set(SHAPES):
        parser.error(f"no shape is called {min(unknown)!r}. There are: {', '.join(SHAPES)}")
    jobs = _jobs()
    size = round(arguments.megabytes * 10**6)
    header("Shape", "Job", f"Seconds at {size / 1e6:g} MB", "Ratio", "MB of memory", "Ratio")
    rows = []
    for shape in arguments.shapes or SHAPES:
        pages = [SHAPES[shape].make(each) for each in (size // 10, size)]
        for name, job in jobs.items():
            small, large = (_least_cost(partial(job, **page), arguments.repeats) for page in pages)
            time_ratio = large.seconds / max(small.seconds, _LEAST_SECONDS)
            memory_ratio = large.megabytes / max(small.megabytes, _LEAST_MEGABYTES)
            rows.append(Row(shape, name, large.seconds, time_ratio, large.megabytes, memory_ratio))
            row(shape, name, *map(format, rows[-1][2:], (".2f", ".1f", ".0f", ".1f")))
    print()
    for column, figure in enumerate(Row._fields[2:], 2):
        worst = max(rows, key=lambda each: each[column])
        print(f"Worst {figure.replace('_', ' ')}: {worst[column]:.2f} ({worst.shape}, {worst.job})")


def _jobs() -> dict[str, Callable[..., Any]]:
    jobs: dict[str, Callable[..., Any]] = {
        **{m.info.method: partial(m.classify, explain=True) for m in released_models()},
        "clean": lambda **page: clean(Page(**page)),
    }
    for job in jobs.values():
        job(html=b"<p>A small page", url="https://example.org/")
    return jobs


def _least_cost(call: Callable[[], Any], repeats: int) -> Cost:
    return min(_cost(call) for _ in range(repeats))


def _cost(call: Callable[[], Any]) -> Cost:
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_measure, args=(call, sender))
    process.start()
    sender.close()
    cost: Cost = receiver.recv() if receiver.poll(_PATIENCE) else Cost(float("inf"), 0)
    process.kill()
    process.join()
    return cost


def _measure(call: Callable[[], Any], sender: Connection) -> None:
    # Memory that was freed before must not serve the call unseen.
    ctypes.CDLL(None).malloc_trim(0)
    reset_peak(os.getpid())
    before, start = peak_megabytes(os.getpid()), time.process_time()
    with suppress(ClassificoogleError):
        call()
    sender.send(Cost(time.process_time() - start, peak_megabytes(os.getpid()) - before))


if __name__ == "__main__":
    main()
