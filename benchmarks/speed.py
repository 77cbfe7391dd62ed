"""Pages a second, beside the peers: python -m benchmarks.speed [CORPUS...] [--profile]

Everything is trained on a corpus's training pages and timed on its test pages: bytes in and
category out, one page a call, on one core, by the wall clock. Each pass runs in a new process, so
no page, and no word of one, has been seen before. The contenders take turns at up to five passes,
fewer for those that have had ten seconds, and the median counts. A page that fails counts as wrong.
Training time includes reading the pages and leaves out the engine. Our models also get the URL.

`--only centroid Resiliparse` and the like leave the others out. `--profile` gives the stages of the
linear model's time instead. `linear` and `centroid` also run from their source, uncompiled.
"""

import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from selectolax.lexbor import LexborHTMLParser

import classificoogle
from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import Record, train_and_test
from benchmarks.support.peers import PEERS, RESILIPARSE, SOUP, train_peer
from benchmarks.support.processes import in_new_process
from benchmarks.support.stages import stage_times
from classificoogle import ClassificoogleError, Model
from classificoogle.methods.contract import Recipe
from classificoogle.methods.registry import installed_methods
from tests.support.centroids import fit_records, site_of_record
from tests.support.datasets import fit_pages, labelled_page

TINY = ["webkb4 --passes 1", "webkb4 --passes 1 --profile"]
ENOUGH_SECONDS = 10
UNCOMPILED = ", uncompiled"
BARE = "lexbor's parse alone"

Page = tuple[bytes, str | None]


@dataclass
class Contender:
    name: str
    pickled: bytes
    training_seconds: float
    passes: list[float] = field(default_factory=list)
    guesses: list[str | None] = field(default_factory=list)


def trainers(train: list[Record]) -> dict[str, Callable[[], object]]:
    pages, labels = [r["html"].encode() for r in train], [r["category"] for r in train]
    examples = [
        labelled_page(r["id"], r["category"], site_of_record(r), r.get("url"), r["html"], None)
        for r in train
    ]
    return {
        "centroid": lambda: fit_records(train).model,
        **{
            method: partial(fit_examples, examples, method)
            for method in ("linear", "semantic")
            if method in installed_methods()
        },
        **{name: partial(train_peer, name, pages, labels) for name in PEERS},
        BARE: lambda: None,
    }


def fit_examples(examples: list[Any], method: str) -> Model:
    return fit_pages(examples, Recipe(method)).model


def one_pass(pickled: bytes, first: Page, pages: list[Page]) -> tuple[float, list[str | None]]:
    """Seconds for the pages, and the guesses. `first`, a training page, sets off late imports."""
    classifier = pickle.loads(pickled)
    guess(classifier, *first)
    start = perf_counter()
    guesses = [guess(classifier, html, url) for html, url in pages]
    return perf_counter() - start, guesses


def guess(classifier: Any, html: bytes, url: str | None) -> str | None:
    if classifier is None:
        LexborHTMLParser(html)
        return None
    if isinstance(classifier, Model):
        try:
            return classifier.classify(html, url).category
        except ClassificoogleError:
            return None
    return classifier.classify(html)


@contextmanager
def without_extensions() -> Iterator[None]:
    """New processes import a copy of the package that has only its Python files."""
    with TemporaryDirectory() as folder:
        ignore = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
        shutil.copytree(
            Path(classificoogle.__file__).parent, f"{folder}/classificoogle", ignore=ignore
        )
        sys.path.insert(0, folder)
        try:
            yield
        finally:
            sys.path.remove(folder)


def on_one_core(function: Callable[..., Any], *arguments: Any) -> Any:
    return in_new_process(function, *arguments, initializer=keep_to_one_core)


def keep_to_one_core() -> None:
    with suppress(AttributeError):  # Linux only.
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def compare(train: list[Record], test: list[Record], passes: int, only: list[str] | None) -> None:
    def is_wanted(name: str) -> bool:
        return only is None or any(part.lower() in name.lower() for part in only)

    contenders = []
    for name, trainer in trainers(train).items():
        if is_wanted(name):
            start = perf_counter()
            classifier = trainer()
            seconds = perf_counter() - start
            contenders.append(Contender(name, pickle.dumps(classifier), seconds))
            if name in ("linear", "centroid") and is_wanted(name + UNCOMPILED):
                contenders.append(Contender(name + UNCOMPILED, contenders[-1].pickled, seconds))
    first, *pages = [(r["html"].encode(), r.get("url")) for r in (train[0], *test)]
    for _ in range(passes):
        for each in contenders:
            if sum(each.passes) < ENOUGH_SECONDS:
                with without_extensions() if UNCOMPILED in each.name else nullcontext():
                    seconds, each.guesses = on_one_core(one_pass, each.pickled, first, pages)
                each.passes.append(seconds)

    rates = {each.name: len(pages) / median(each.passes) for each in contenders}
    peers = [peer for peer in (SOUP, RESILIPARSE) if peer in rates]
    header("", "Accuracy", "Training (s)", "Pages a second", *(f"Times {peer}" for peer in peers))
    for each in contenders:
        right = sum(g == r["category"] for g, r in zip(each.guesses, test, strict=True))
        learnt = f"{right / len(test):.3f}", f"{each.training_seconds:.0f}"
        rate = rates[each.name]
        ratios = (f"{rate / rates[peer]:.2f}" for peer in peers)
        row(each.name, *(("", "") if each.name == BARE else learnt), f"{rate:,.0f}", *ratios)


def profile(train: list[Record], test: list[Record], passes: int) -> None:
    model, pages = trainers(train)["linear"](), [(r["html"].encode(), r.get("url")) for r in test]
    timings = [on_one_core(stage_times, model, pages) for _ in range(passes)]
    stages = {stage: median(times[stage] for times in timings) for stage in timings[0]}
    header("Stage", "Microseconds a page", "Share")
    for stage, seconds in stages.items():
        row(stage, f"{seconds / len(pages) * 1e6:,.0f}", f"{seconds / sum(stages.values()):.0%}")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", default=["webkb4", "wcxb"])
    parser.add_argument("--passes", type=int, default=5)
    parser.add_argument("--profile", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="contenders with such a name")
    options = parser.parse_args()
    for corpus in options.corpora:
        train, test = train_and_test(corpus)
        print(f"\n{corpus}: {len(train):,} training and {len(test):,} test pages\n")
        if options.profile:
            profile(train, test, options.passes)
        else:
            compare(train, test, options.passes, options.only)


if __name__ == "__main__":
    main()
