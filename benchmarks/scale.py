"""Wall time, peak memory and disk of the real `load`, `train` and `annotate` commands, by size.

Pages are generated (support/generated.py). `load` keeps variant 1 only. `train` includes
classifying the corpus's pages ahead of time. `annotate` runs on an index of as many new pages,
and "Right" is the share of those that it gives their category: proof that the model learned, and
no measure of accuracy on real pages. Memory is the resident size of the command and its workers
together, sampled 20 times a second; the engine's is not in it. Disk is what the engine's indices
of that step take after a flush, replaced documents included. One small unmeasured job warms the
engine up. It is the one that the settings name, or the local one, and is left as it was found.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.support.engine import scratch_engine
from benchmarks.support.generated import generated_pages
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Engine

SIZES = ["10000x10", "10000x500", "100000x10"]
WARM_UP = (500, 10)
METHODS = ("centroid", "linear")
HEADER = "| Pages | Categories | Command | Seconds | Pages/s | Peak MB | Disk MB | Right |"


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    said: str


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=size,
        default=[size(text) for text in SIZES],
        metavar="PAGESxCATEGORIES",
        help=f"default: {' '.join(SIZES)}",
    )
    sizes = parser.parse_args().sizes
    for _ in job(*WARM_UP):
        pass
    print(HEADER, "|--:|--:|---|--:|--:|--:|--:|--:|", sep="\n", flush=True)
    for pages, categories in sizes:
        for command, (seconds, peak, said), disk in job(pages, categories):
            agreed = re.search(r"agrees with ([\d,]+)", said)
            right = f"{int(agreed[1].replace(',', '')) / pages:.2f}" if agreed else ""
            print(
                f"| {pages:,} | {categories} | {command} | {seconds:.1f} | {pages / seconds:,.0f} "
                f"| {peak / 1e6:,.0f} | {disk / 1e6:,.1f} | {right} |",
                flush=True,
            )


def size(text: str) -> tuple[int, int]:
    pages, categories = map(int, text.split("x"))
    return pages, categories


def job(pages: int, categories: int) -> Iterator[tuple[str, Measured, int]]:
    """Run each command on a new corpus. Gives its name, what it took, and the bytes on disk."""
    with scratch_engine() as engine:
        index, models = engine.index_name("documents"), engine.index_name("models")
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "pages.jsonl")
            with source.open("w") as lines:
                lines.writelines(
                    f"{json.dumps(p)}\n" for p in generated_pages(pages, categories, 1)
                )
            measured = measure("load", "c", str(source), "--variants", "1")
            yield "load", measured, disk(engine, f"{engine.prefix}-*-c")
        for method in METHODS:
            before = disk(engine, models)
            measured = measure("train", "c", "--method", method, "--name", "c")
            yield f"train {method}", measured, disk(engine, models) - before
            if method == METHODS[0]:
                new = generated_pages(pages, categories, 2)
                write_all(engine, (Action("index", index, page["id"], page) for page in new))
                engine.refresh(index)
            yield f"annotate {method}", measure("annotate", "c", index), disk(engine, index)


def measure(*arguments: str) -> Measured:
    with tempfile.TemporaryFile("w+") as log:
        started, peak = time.monotonic(), 0
        command = [sys.executable, "-m", "classificoogle", *arguments]
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log) as process:
            while process.poll() is None:
                with suppress(psutil.Error):  # A worker may end while it is looked at.
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.05)
        seconds = time.monotonic() - started
        log.seek(0)
        said = log.read()
    if process.returncode:
        raise SystemExit(f"`{' '.join(arguments)}` ended with {process.returncode}:\n{said}")
    return Measured(seconds, peak, said)


def disk(engine: Engine, indices: str) -> int:
    names = list(engine.client.indices.get_alias(index=indices, ignore_unavailable=True))
    if not names:
        return 0
    engine.client.indices.flush(index=names)
    stats = engine.client.indices.stats(index=names, metric="store")
    return int(stats["_all"]["primaries"]["store"]["size_in_bytes"])


if __name__ == "__main__":
    main()
