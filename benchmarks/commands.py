"""Wall time of the real commands on the public corpora, with the accuracy of what `train` made.

Each command is timed from the start of its process, with no flags but the method. The model file
that `train` writes then classifies every test page; one that fails counts as wrong. The two
start-up times are medians of nine runs.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

from benchmarks.support.engine import scratch_engine
from classificoogle import ClassificoogleError, load_model
from tests.support.cli import run_cli
from tests.support.corpora import STARTER, records, shared_path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["webkb4", "wcxb"])
    parser.add_argument("--method", default="linear")
    options = parser.parse_args()
    print("| Command | Seconds | Accuracy |\n|---|--:|--:|")
    with scratch_engine(), tempfile.TemporaryDirectory() as folder:
        for corpus in options.corpora:
            measure_corpus(corpus, options.method, Path(folder, "model"))


def measure_corpus(corpus: str, method: str, model: Path) -> None:
    row(f"load {corpus}", seconds("load", corpus, shared_path(f"corpora/{corpus}.jsonl.xz")))
    trained = seconds("train", corpus, "--method", method, "--output", model)
    row(f"train {corpus} --method {method}", trained, f"{accuracy(model, corpus):.3f}")
    if corpus == "webkb4":
        row("evaluate webkb4 --paper", seconds("evaluate", corpus, "--paper"))
        page = next(STARTER.glob("*.html"))
        row("classify FILE page.html", median(seconds("classify", model, page) for _ in range(9)))
        row("--help", median(seconds("--help") for _ in range(9)))


def seconds(*arguments: object) -> float:
    started = time.perf_counter()
    run_cli(*arguments, fresh=True)
    return time.perf_counter() - started


def accuracy(path: Path, corpus: str) -> float:
    model, tested, right = load_model(path), records(corpus, "test"), 0
    for record in tested:
        with suppress(ClassificoogleError):
            right += (
                model.classify(record["html"], record.get("url")).category == record["category"]
            )
    return right / len(tested)


def row(command: str, time_taken: float, score: str = "") -> None:
    print(f"| `{command}` | {time_taken:.2f} | {score} |", flush=True)


if __name__ == "__main__":
    main()
