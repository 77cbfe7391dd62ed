"""Time, memory and disk of `load`, `train` and `annotate`, by size: python -m benchmarks.scale

Pages are generated (support/generated.py). `load` keeps variant 1 only. `train` includes
classifying the corpus's pages ahead of time. `annotate` runs on an index of as many new pages, and
"Right" is the share of those that it gives their category: proof that the model learned, and no
measure of accuracy on real pages. Memory is the resident size of the command and its workers
together, sampled 20 times a second; the engine's is not in it. Disk is what the engine's indices of
that step take after a flush, replaced documents included. One small unmeasured job warms the engine
up. It is the one that the settings name, or the local one, and is left as it was found.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.engine import scratch_engine
from benchmarks.support.generated import generated_pages
from benchmarks.support.processes import Measured, measure_command
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Engine

TINY = ["--sizes 40x2 --warm-up 0"]
SIZES = ["10000x10", "10000x500", "100000x10"]
METHODS = ("centroid", "linear")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=size,
        default=[size(text) for text in SIZES],
        metavar="PAGESxCATEGORIES",
        help=f"default: {' '.join(SIZES)}",
    )
    parser.add_argument("--warm-up", type=int, default=500, metavar="PAGES", help="0 for none")
    options = parser.parse_args()
    if options.warm_up:
        list(job(options.warm_up, 10))
    header("Pages", "Categories", "Command", "Seconds", "Pages/s", "Peak MB", "Disk MB", "Right")
    for pages, categories in options.sizes:
        for command, (seconds, _, peak, _, stderr), disk in job(pages, categories):
            right = f"{agreed(stderr) / pages:.2f}" if command.startswith("annotate") else ""
            speed = f"{seconds:.1f}", f"{pages / seconds:,.0f}"
            space = f"{peak / 1e6:,.0f}", f"{disk / 1e6:,.1f}"
            row(f"{pages:,}", categories, command, *speed, *space, right)


def agreed(report: str) -> int:
    """The documents that `annotate` gave the category that they had."""
    [count] = re.findall(r"agrees with ([\d,]+)", report)
    return int(count.replace(",", ""))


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
            measured = measure_command("load", "c", source, "--variants", "1")
            yield "load", measured, disk(engine, f"{engine.prefix}-*-c")
        for method in METHODS:
            before = disk(engine, models)
            measured = measure_command("train", "c", "--method", method, "--name", "c")
            yield f"train {method}", measured, disk(engine, models) - before
            if method == METHODS[0]:
                new = generated_pages(pages, categories, 2)
                write_all(engine, (Action("index", index, page["id"], page) for page in new))
                engine.refresh(index)
            yield f"annotate {method}", measure_command("annotate", "c", index), disk(engine, index)


def disk(engine: Engine, indices: str) -> int:
    names = list(engine.client.indices.get_alias(index=indices, ignore_unavailable=True))
    if not names:
        return 0
    engine.client.indices.flush(index=names)
    # The store's own figure may be ten seconds old.
    segments = engine.client.cat.segments(index=names, format="json", bytes="b")
    return sum(int(each["size"]) for each in segments if each["prirep"] == "p")


if __name__ == "__main__":
    main()
