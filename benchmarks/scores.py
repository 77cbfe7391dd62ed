"""Models of scores on `clear`: python -m benchmarks.scores [--pages N...] [--method M] [--develop]

Each is fitted on the first N training pages, and scores every test page. A page that fails counts
against it. The peer is scikit-learn's ridge regression on sublinear tf.idf.

Speed is for `linear`, as a multiple of that of a model of two categories, the upper and the lower
half of the same pages' scores. They take turns at classifying a corpus's test pages, one a call,
and the least processor time of five passes counts.
"""

from collections.abc import Iterator
from functools import partial
from statistics import fmean
from time import process_time
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import Record
from classificoogle import ClassificoogleError, Model, Result, fit
from classificoogle.evaluation.score_metrics import Answers, ScoreMetrics
from classificoogle.methods.scores import halves
from classificoogle.reading.reader import read_page
from tests.support.corpora import records

TINY = ["--method words --pages 20"]
METHODS = {
    "linear": {"method": "linear"},
    "words": {"method": "linear", "encoder": "none"},
    "semantic": {"method": "semantic"},
}
TIMED_ON = ("clear", "webkb4", "wcxb")
PASSES = 5


def column(given: list[Record], name: str) -> list[Any]:
    return [record[name] for record in given]


def split(develop: bool) -> tuple[list[Record], list[Record]]:
    """To `develop`, the pages of a fifth of the training authors stand in for the test pages."""
    train = records("clear", "train")
    if not develop:
        return train, records("clear", "test")
    held = set(sorted({*column(train, "site")})[::5])
    return [r for r in train if r["site"] not in held], [r for r in train if r["site"] in held]


def peer_answers(train: list[Record], test: list[Record]) -> Answers:
    texts, others = ([read_page(r["html"]).body for r in each] for each in (train, test))
    peer = make_pipeline(TfidfVectorizer(sublinear_tf=True), Ridge())
    return list(peer.fit(texts, column(train, "score")).predict(others))


def figures(test: list[Record], answers: Answers) -> list[str]:
    found = ScoreMetrics.of(column(test, "score"), answers)
    interval = "{:.3f} to {:.3f}".format(*found.interval)
    return [f"{found.spearman:.3f}", interval, f"{found.mean_error:.3f}"]


def uncertain_share(results: list[Result | ClassificoogleError]) -> str:
    return f"{fmean(getattr(result, 'uncertain', True) for result in results):.1%}"


def seconds(model: Model, pages: list[bytes]) -> float:
    start = process_time()
    for page in pages:
        try:
            model.classify(page)
        except ClassificoogleError:
            continue
    return process_time() - start


def speeds(of_scores: Model, of_categories: Model) -> Iterator[tuple[str, ...]]:
    for corpus in TIMED_ON:
        pages = [html.encode() for html in column(records(corpus, "test"), "html")]
        passes = [(seconds(of_scores, pages), seconds(of_categories, pages)) for _ in range(PASSES)]
        ours, theirs = map(min, zip(*passes, strict=True))
        flagged = uncertain_share(of_scores.classify_many(pages, workers=1))
        yield corpus, f"{len(pages) / ours:,.0f}", f"{theirs / ours:.2f}", flagged


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[300, 4000], metavar="N")
    parser.add_argument("--method", choices=METHODS, action="append")
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    (every, test), timed = split(options.develop), None
    header("Pages", "Method", "Spearman", "Interval", "Mean error", "Its own estimate", "Uncertain")
    for train in (every[:count] for count in options.pages):
        row(len(train), "tf.idf ridge", *figures(test, peer_answers(train, test)), "", "")
        for name in reversed(options.method or METHODS):
            learn = partial(
                fit, column(train, "html"), sites=column(train, "site"), **METHODS[name]
            )
            model = learn(scores=column(train, "score"))
            results = model.with_cache().classify_many(column(test, "html"), workers=1)
            answers = [getattr(result, "score", None) for result in results]
            estimate = f"{model.info.evaluation['spearman']:.3f}" if model.info.evaluation else ""
            row(len(train), name, *figures(test, answers), estimate, uncertain_share(results))
            if name != "semantic":
                timed = model, partial(learn, halves(column(train, "score")))
    if timed:
        print()
        header("Pages of", "Pages/s", "Against a model of categories", "Uncertain")
        for cells in speeds(timed[0], timed[1]()):
            row(*cells)


if __name__ == "__main__":
    main()
