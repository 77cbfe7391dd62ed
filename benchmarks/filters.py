"""What --min-score and --top-share cost, on one core: python -m benchmarks.filters

A `linear` model of scores, fitted to `clear`'s training excerpts, classifies shards that hold a
corpus's test pages over and over. Both filters keep the same tenth. All ways are timed in this
process, in turns, by CPU time, and the median of the turns counts. Last, the cut is found among
many random scores, and the memory that this takes is traced.
"""

import tempfile
import time
import tracemalloc
from pathlib import Path
from shutil import rmtree
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import classificoogle
from benchmarks.support.console import argument_parser, header, row
from classificoogle.context import Context
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.ranking import Ranking
from classificoogle.workflows.classifying.shards import classify_shards
from tests.support.corpora import records, write_jsonl

TINY = ["clear --turns 1 --megabytes 0 --train 50 --millions 1"]
SHARDS = 2


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", default=["webkb4"])
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--megabytes", type=int, default=4, help="of pages to fill a shard with")
    parser.add_argument("--train", type=int, default=300, help="excerpts to learn from")
    parser.add_argument("--millions", type=int, default=50, help="of scores to find a cut among")
    options = parser.parse_args()
    training = records("clear", "train")[: options.train]
    pages, scores = list(map(content, training)), [each["score"] for each in training]
    model = classificoogle.fit(pages, scores=scores, method="linear", encoder="none")
    header(
        "Corpus", "Shards", "No filter, pages/s", "`--min-score`", "`--top-share`", "Another share"
    )
    for corpus in options.corpora:
        rows = [{"id": each["id"], "html": content(each)} for each in records(corpus, "test")]
        rows *= max(1, options.megabytes * 10**6 // sum(len(each["html"]) for each in rows))
        for form in ("parquet", "jsonl"):
            with tempfile.TemporaryDirectory() as name:
                model.save((folder := Path(name)) / "model")
                write_shards(folder / "in", rows, form)
                row(f"`{corpus}`", form, *measure(folder, options.turns))
    find_a_cut(options.millions)


def content(record: dict) -> str:
    return record.get("html") or record["text"]


def write_shards(folder: Path, rows: list[dict], form: str) -> None:
    folder.mkdir()
    for path in (folder / f"{number}.{form}" for number in range(SHARDS)):
        if form == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), path, use_dictionary=False)
        else:
            write_jsonl(path, rows)


def measure(folder: Path, turns: int) -> list[str]:
    def run(is_afresh: bool = True, **options: float):
        if is_afresh:
            rmtree(folder / "out", ignore_errors=True)
        how = (Columns(), CrawlOptions(), ClassifyOptions(**options), None, 1)
        model, inputs, started = str(folder / "model"), [str(folder / "in")], time.process_time()
        pages = classify_shards(Context(), model, inputs, folder / "out", *how).pages
        return time.process_time() - started, pages

    _, pages = run(top_share=0.1)
    ways = [
        {},
        {"min_score": pages.cut},
        {"top_share": 0.1},
        {"top_share": 0.2, "is_afresh": False},
    ]
    times = [[run(**way)[0] for way in ways] for _ in range(turns)]
    speed = pages.total / median(turn[0] for turn in times)
    ratios = (median(turn[way] / turn[0] for turn in times) for way in (1, 2, 3))
    return [f"{speed:,.0f}", *(f"{ratio:.2f}" for ratio in ratios)]


def find_a_cut(millions: int) -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryFile() as scratch:
        ranking = Ranking(scratch)
        for _ in range(millions):
            ranking.add_part([rng.normal(2, 1, 10**6)])
        tracemalloc.start()
        started = time.process_time()
        ranking.best(millions * 10**5)
        seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    print(
        f"\nThe cut among {millions} million scores took {seconds:.1f} s and {peak / 1e6:.0f} MB."
    )


if __name__ == "__main__":
    main()
