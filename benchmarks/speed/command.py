"""The `classify` command, start-up included.

A file's results are written in its own format, and a WARC file's as JSON Lines. The peer reads with
orjson, FastWARC or Arrow. In `command-jsonl-2` and `command-warc-2`, the peer is our own command on
one core. Shards are eight Parquet files, which the peer shares among a pool of processes. In
`shards-bucket` they are in SeaweedFS on loopback, and the peer is our own command on disk.
"""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

from benchmarks.speed.inputs import (
    EVERY_KIND,
    LARGE,
    MANY_CATEGORIES,
    OURS,
    PEER_SCRIPT,
    SMALL,
    Corpus,
    Page,
    categories_in,
    written,
)
from benchmarks.speed.race import Lap, Race, against_peer, checked
from benchmarks.support.processes import Measured, measure
from tests.support.buckets import S3Server
from tests.support.cli import COMMAND

SHARDS = 8


def file_lap(corpus: Corpus, folder: Path, side: str, form: str, cores: int = 1) -> Lap:
    pages, output = corpus.long_input(), folder / f"out.{form}"
    if form.startswith("warc"):
        pages = [page for page in pages if (page.url or "").startswith("http")]
        if not pages:
            sys.exit("A WARC file needs HTML pages with URLs.")
        output = folder / "out.jsonl"
    source = written(folder / f"in.{form}", pages)
    output.unlink(missing_ok=True)
    took = _classify(corpus, side, "classify_file", source, output, cores)
    return checked(took, corpus, side, pages, categories_in(output))


def shards_lap(corpus: Corpus, folder: Path, side: str, cores: int = 1) -> Lap:
    pages, output = corpus.long_input(), folder / "out"
    shutil.rmtree(output, ignore_errors=True)
    took = _classify(corpus, side, "classify_shards", _shards(folder, pages), f"{output}/", cores)
    return _checked_shards(took, corpus, side, output)


def bucket_lap(corpus: Corpus, folder: Path) -> Lap:
    from s3fs import S3FileSystem

    shards, output = _shards(folder, corpus.long_input()).iterdir(), folder / "out"
    shutil.rmtree(output, ignore_errors=True)
    with S3Server() as server, server.used_as("writer"):
        bucket = server.bucket({f"in/{shard.name}": shard.read_bytes() for shard in shards})
        took = _classify(corpus, OURS, "classify_shards", f"{bucket}/in", f"{bucket}/out/", 1)
        S3FileSystem(skip_instance_cache=True).get(f"{bucket}/out/*.parquet", f"{output}/")
    return _checked_shards(took, corpus, OURS, output)


def startup_lap(corpus: Corpus, folder: Path, side: str) -> Lap:
    page, model = corpus.test[0], corpus.model(side)
    (source := folder / ("a.html" if page.kind == "html" else "a.txt")).write_text(page.content)
    ours = [*COMMAND, "classify", model, source, "--json"]
    peer = [*PEER_SCRIPT, "classify_page", model, page.kind, source]
    took = measure(ours if side == OURS else peer, cores=1)
    answers = [json.loads(took.stdout).get("category")]
    return checked(took, corpus, side, [page._replace(url=None)], answers)._replace(accuracy=None)


def _classify(
    corpus: Corpus, side: str, script: str, source: object, output: object, cores: int
) -> Measured:
    model = corpus.model(side)
    ours = [*COMMAND, "classify", model, source, "--output", output, "--workers", cores]
    peer = [*PEER_SCRIPT, script, model, corpus.kind, source, output]
    return measure(ours if side == OURS else peer, cores)


def _shards(folder: Path, pages: list[Page]) -> Path:
    for number in range(SHARDS):
        part = pages[number * len(pages) // SHARDS : (number + 1) * len(pages) // SHARDS]
        written(folder / "in" / f"{number}.parquet", part)
    return folder / "in"


def _checked_shards(took: Measured, corpus: Corpus, side: str, output: Path) -> Lap:
    answers = [each for path in sorted(output.glob("*.parquet")) for each in categories_in(path)]
    return checked(took, corpus, side, corpus.long_input(), answers)


def _second_core(form: str) -> Race:
    ours = partial(file_lap, side=OURS, form=form)
    return Race(f"command-{form}-2", [SMALL], partial(ours, cores=2), ours)


RACES = [
    against_peer("command-jsonl", EVERY_KIND, file_lap, form="jsonl"),
    against_peer("command-warc", [SMALL, LARGE], file_lap, form="warc"),
    *(
        against_peer(f"command-{form}", [SMALL], file_lap, form=form)
        for form in ("warc.gz", "csv", "parquet")
    ),
    *map(_second_core, ("jsonl", "warc")),
    against_peer("shards-2", [SMALL, LARGE], shards_lap, cores=2),
    Race("shards-bucket", [SMALL], bucket_lap, partial(shards_lap, side=OURS)),
    against_peer("startup", [SMALL, MANY_CATEGORIES], startup_lap),
]
