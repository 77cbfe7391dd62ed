"""Wall time of the real commands on the public corpora: python -m benchmarks.commands [CORPUS...]

Each command is timed from the start of its process, with no flags but the method. The model file
that `train` writes then classifies every test page; one that fails counts as wrong. The two
start-up times are medians of `--runs` runs.
"""

import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.engine import scratch_engine
from classificoogle import ClassificoogleError, load_model
from tests.support.cli import run_cli
from tests.support.corpora import STARTER, records, shared_path

TINY = ["webkb4 --runs 1"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", default=["webkb4", "wcxb"])
    parser.add_argument("--method", default="linear")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    header("Command", "Seconds", "Accuracy")
    with scratch_engine(), tempfile.TemporaryDirectory() as folder:
        for corpus in options.corpora:
            measure_corpus(corpus, options.method, options.runs, Path(folder, "model"))


def measure_corpus(corpus: str, method: str, runs: int, model: Path) -> None:
    report(f"load {corpus}", seconds("load", corpus, shared_path(f"corpora/{corpus}.jsonl.xz")))
    trained = seconds("train", corpus, "--method", method, "--output", model)
    report(f"train {corpus} --method {method}", trained, f"{accuracy(model, corpus):.3f}")
    if corpus == "webkb4":
        report("evaluate webkb4 --paper", seconds("evaluate", corpus, "--paper"))
        page = next(STARTER.glob("*.html"))
        report(
            "classify FILE page.html", median(seconds("classify", model, page) for _ in range(runs))
        )
        report("--help", median(seconds("--help") for _ in range(runs)))


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    run_cli(*arguments)
    return time.perf_counter() - started


def accuracy(path: Path, corpus: str) -> float:
    model, tested, right = load_model(path), records(corpus, "test"), 0
    for record in tested:
        with suppress(ClassificoogleError):
            right += (
                model.classify(record["html"], record.get("url")).category == record["category"]
            )
    return right / len(tested)


def report(command: str, time_taken: float, score: str = "") -> None:
    row(f"`{command}`", f"{time_taken:.2f}", score)


if __name__ == "__main__":
    main()
