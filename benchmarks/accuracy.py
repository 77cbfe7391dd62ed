"""Accuracy and uncertainty: python -m benchmarks.accuracy [CORPUS...] [--method M]

Each corpus is loaded into the engine, and each method is fitted as `train` does with no options. It
is scored on every test page. A page that fails counts as wrong, and as uncertain. Intervals are
Wilson's, at 95%. ECE is the expected calibration error in ten equal bins. `uncertain` is at the
default strictness, also for the test pages of other corpora, which are off topic. Training time is
processor time, and leaves out the engine.

Most of the time goes to the encoder: `--method linear` alone takes a few minutes.
"""

import re
from collections.abc import Iterator
from time import process_time

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import Record
from benchmarks.support.engine import fit, new_corpus, scratch_engine
from classificoogle import ClassificoogleError, Model
from classificoogle.domain.result import Result
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import Corpus
from classificoogle.evaluation.metrics import Metrics, calibration_error, reliability
from classificoogle.indexer.sources import read_pages
from classificoogle.methods.contract import Recipe
from classificoogle.methods.registry import installed_methods
from classificoogle.reading.reader import read_page
from tests.support.corpora import records, shared_path

TINY = ["wcxb odp-computers"]
CORPORA = ("webkb4", "wcxb", "news", "odp-computers")
OFF_TOPIC = {
    "webkb4": ("news", "wcxb"),
    "news": ("webkb4", "unrelated"),
    "odp-computers": ("unrelated",),
}
METHODS = ("centroid", "linear", "semantic")
COLUMNS = (
    *("Corpus", "Method", "Given", "Pages", "Accuracy", "Interval", "Macro-F1", "ECE"),
    *("Uncertain", "Accuracy of the rest", "Training"),
)


def load(engine: Engine, name: str) -> Corpus:
    return new_corpus(engine, name, read_pages(shared_path(f"corpora/{name}.jsonl.xz")))


def answer(model: Model, record: Record, given: str = "page") -> Result | None:
    html = record["html"]
    try:
        if given == "plain text":
            page = read_page(html)
            return model.classify(text=f"{page.title}\n\n{page.body}")
        if given == "no URL, none in the page":
            html = re.sub("canonical|og:url", "", html)
        return model.classify(html, record.get("url") if given == "page" else None)
    except ClassificoogleError:
        return None


def figures(model: Model, test: list[Record], given: str = "page") -> list[str]:
    results = [answer(model, record, given) for record in test]
    labels = [record["category"] for record in test]
    metrics = Metrics.of(labels, [result and result.category for result in results])
    judged = [(r, r.category == label) for r, label in zip(results, labels, strict=True) if r]
    error = calibration_error(reliability((result.confidence, right) for result, right in judged))
    sure = [right for result, right in judged if not result.uncertain]
    return [
        f"{len(test):,}",
        f"{metrics.accuracy:.3f}",
        "{:.3f} to {:.3f}".format(*metrics.interval),
        f"{metrics.macro_f1:.3f}",
        f"{error:.3f}",
        f"{1 - len(sure) / len(test):.1%}",
        f"{sum(sure) / len(sure):.3f}" if sure else "",
    ]


def rows(loaded: Corpus, method: str) -> Iterator[list[str]]:
    corpus = loaded.name
    test = records(corpus, "test")
    start = process_time()
    model = fit(loaded, Recipe(method))
    seconds = process_time() - start
    yield ["page", *figures(model, test), f"{seconds:.0f} s"]
    if "url" in test[0] and method == "linear":
        yield ["no URL", *figures(model, test, "no URL"), ""]
    if corpus == "wcxb" and method == "linear":
        yield ["no URL, none in the page", *figures(model, test, "no URL, none in the page"), ""]
    if corpus != "odp-computers" and method == "linear":
        yield ["plain text", *figures(model, test, "plain text"), ""]
    for other in OFF_TOPIC.get(corpus, ()):
        pages, *_, uncertain, _ = figures(model, records(other, "test"))
        yield [f"pages of {other}", pages, "", "", "", "", uncertain, "", ""]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("corpora", nargs="*", default=CORPORA, metavar="CORPUS")
    parser.add_argument("--method", choices=METHODS, action="append")
    options = parser.parse_args()
    methods = options.method or set(METHODS) & set(installed_methods())
    header(*COLUMNS)
    with scratch_engine() as engine:
        corpora = [load(engine, name) for name in options.corpora]
        for method in sorted(methods):
            for corpus in corpora:
                for cells in rows(corpus, method):
                    row(corpus.name, method, *cells)


if __name__ == "__main__":
    main()
