"""`classify` on shards in a bucket, against the same on disk: python -m benchmarks.buckets

The server is SeaweedFS on loopback (`make s3`), so a real network adds its delay to each request.
Both ways are timed in this process, in turns, and the median of the turns counts. CPU time leaves
out the server's. The shards and the model are those of `benchmarks.shards`.
"""

import os
import tempfile
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet as pq
from s3fs import S3FileSystem

from benchmarks.shards import fitted, shards_of
from benchmarks.support.console import argument_parser, header, row
from classificoogle.context import Context
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.runtime.paths import as_path
from classificoogle.workflows.classifying.lists import ClassifyOptions
from classificoogle.workflows.classifying.shards import classify_shards
from tests.support.buckets import S3Server
from tests.support.corpora import records

TINY = ["--turns 1 --megabytes 0 --shards 1"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpus", nargs="?", default="webkb4")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--shards", type=int, default=4)
    parser.add_argument("--megabytes", type=int, default=60, help="of HTML to fill a shard with")
    options = parser.parse_args()
    rows = records(options.corpus, "test")
    rows *= max(1, options.megabytes * 10**6 // sum(len(record["html"]) for record in rows))
    table = pa.table({key: [record.get(key) for record in rows] for key in ("id", "url", "html")})
    with tempfile.TemporaryDirectory() as name, S3Server() as server, server.used_as("writer"):
        model = fitted(options.corpus, Path(name, "a.model"))
        pq.write_table(table, shard := Path(name, "shard"), use_dictionary=False)
        disk = shards_of(shard, options.shards)
        bucket = server.bucket({f"in/{file.name}": file.read_bytes() for file in disk.iterdir()})
        call = S3FileSystem._call_s3
        with patch.object(S3FileSystem, "_call_s3", autospec=True, side_effect=call) as requests:
            seconds(model, f"{bucket}/in", f"{bucket}/counted")
        speeds = []
        for turn in range(options.turns):
            here = seconds(model, str(disk), f"{name}/out-{turn}")
            there = seconds(model, f"{bucket}/in", f"{bucket}/out-{turn}")
            speeds.append([ours / theirs for ours, theirs in zip(here, there, strict=True)])
        header("MB in a shard", "Speed by CPU time", "By the clock", "Requests for a shard")
        shares = (f"{median(each):.0%}" for each in zip(*speeds, strict=True))
        row(f"{shard.stat().st_size / 1e6:.0f}", *shares, requests.call_count // options.shards)
    print(f"\nThe load was {os.getloadavg()[0]:.1f}.")


def seconds(model: Path, source: str, output: str) -> tuple[float, float]:
    """Of CPU time, and by the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    how = (Columns(), CrawlOptions(), ClassifyOptions(), None, 1)
    summary = classify_shards(Context(), str(model), [source], as_path(output), *how)
    assert summary.is_complete
    return time.process_time() - cpu, time.perf_counter() - clock


if __name__ == "__main__":
    main()
