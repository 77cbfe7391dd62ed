"""`classify` from a folder of Parquet shards to another, on one core: python -m benchmarks.shards

Speed is set against `classify_many` on the same pages, held in memory as strings. Both are timed
in this process, in turns, by CPU time, and the median of the turns counts. The model is a `linear`
one fitted to the corpus's training pages. A shard holds the corpus's test pages, several times if
they are few bytes, as pyarrow writes them with Snappy and no dictionary. Memory is the peak
resident size of the real command, for some shards and for ten times as many.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from shutil import rmtree
from statistics import median

import pyarrow as pa
import pyarrow.parquet as pq

import classificoogle
from benchmarks.support.console import argument_parser, header, row
from classificoogle.context import Context
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.workflows.classifying.lists import ClassifyOptions
from classificoogle.workflows.classifying.shards import classify_shards
from tests.support.cli import COMMAND
from tests.support.corpora import records

TINY = ["webkb4 --turns 1 --megabytes 0"]
SHARDS = 2
# A child's peak starts at its parent's size, so a small process starts the command.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", default=["webkb4", "wcxb"])
    parser.add_argument("--turns", type=int, default=5)
    parser.add_argument("--megabytes", type=int, default=60, help="of HTML to fill a shard with")
    options = parser.parse_args()
    header(
        *("Corpus", "Pages in a shard", "`classify_many`, pages/s", "Shards"),
        *("With `--all-columns`", f"MB for {SHARDS} shards", f"MB for {10 * SHARDS}"),
    )
    for corpus in options.corpora:
        with tempfile.TemporaryDirectory() as folder:
            measure(corpus, Path(folder), options.megabytes, options.turns)
    print(f"\nThe load was {os.getloadavg()[0]:.1f}.")


def fitted(corpus: str, path: Path) -> Path:
    rows = records(corpus, "train")
    columns = ([record.get(key) for record in rows] for key in ("html", "category", "url"))
    classificoogle.fit(*columns).save(path)
    return path


def measure(corpus: str, folder: Path, megabytes: int, turns: int) -> None:
    model = fitted(corpus, folder / "a.model")
    rows = records(corpus, "test")
    rows *= max(1, megabytes * 10**6 // sum(len(record["html"]) for record in rows))
    table = pa.table({key: [record.get(key) for record in rows] for key in ("id", "url", "html")})
    pq.write_table(table, folder / "shard", use_dictionary=False)
    few, many = (shards_of(folder / "shard", count) for count in (SHARDS, 10 * SHARDS))
    pages, urls = (table[key].to_pylist() * SHARDS for key in ("html", "url"))
    output, opened = folder / "out", classificoogle.load_model(model)

    def in_shards(all_columns: bool) -> None:
        rmtree(output, ignore_errors=True)
        how = (Columns(), CrawlOptions(), ClassifyOptions(all_columns=all_columns), None, 1)
        classify_shards(Context(), str(model), [str(few)], output, *how)

    in_memory = partial(opened.classify_many, pages, urls, workers=1, progress=False)
    expected = [getattr(result, "category", None) for result in in_memory()]
    in_shards(False)
    if pq.read_table(output)["category"].to_pylist() != expected:
        sys.exit("The shards' answers differ from those of classify_many.")
    ways = (in_memory, partial(in_shards, False), partial(in_shards, True))
    times = [list(map(cpu_seconds, ways)) for _ in range(turns)]
    speed = len(pages) / median(turn[0] for turn in times)
    shares = [f"{median(turn[0] / turn[way] for turn in times):.0%}" for way in (1, 2)]
    peaks = [f"{peak_megabytes(model, source):.0f}" for source in (few, many)]
    row(f"`{corpus}`", f"{len(rows):,}", f"{speed:,.0f}", *shares, *peaks)


def shards_of(shard: Path, count: int) -> Path:
    (folder := shard.with_name(f"in-{count}")).mkdir()
    for number in range(count):
        (folder / f"part-{number:05}.parquet").hardlink_to(shard)
    return folder


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def peak_megabytes(model: Path, source: Path) -> float:
    command = [*COMMAND, "classify", model, source, "--output", f"{source}-out/", "--workers", "1"]
    done = subprocess.run([sys.executable, "-c", PEAK, *command], capture_output=True, check=True)
    return int(done.stdout) / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


if __name__ == "__main__":
    main()
