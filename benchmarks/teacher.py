"""Students of a teacher: python -m benchmarks.teacher [rounds|drawn] [--on CORPUS:ANSWERS...]

The teacher is a stand-in for a language model: a server on loopback that gives a page's true label,
but for 15% of the pages one that is drawn at random. A language model's mistakes are less even.

`rounds` calls `classificoogle.fit` with that teacher and the training pages without their labels.
`drawn` gives `fit` as many of its answers, for random pages, as if they were people's labels. Both
have the categories' names and the unlabelled rest, and are scored on the test pages' true labels.
With --develop, a fifth of the training pages stand in for those: use that to choose anything.
"""

import argparse
import os
import random
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import fmean

from benchmarks.support.console import argument_parser, header, row
from benchmarks.support.corpora import Record, graded_answers, train_and_test
from classificoogle import Model, fit
from classificoogle.reading.cleaning import context_url
from classificoogle.runtime import settings
from tests.support.teacher import LoopbackTeacher

TINY = ["--on wcxb:30 --runs 0 --encoder none"]
REDRAWN = 0.15

# By a page's place: the teacher's answer.
Answers = list[str]


def rounds(pages: list[Record], answers: Answers, most: int, learn: Callable[..., Model]) -> Model:
    by_url = {context_url(page["url"]): each for page, each in zip(pages, answers, strict=True)}
    with LoopbackTeacher(lambda asked: by_url.get(asked.url)) as server:
        model = learn(teacher=server.teacher(most))
    assert len(server.asked) <= most
    return model


def drawn(pages: list[Record], answers: Answers, most: int, learn: Callable[..., Model]) -> Model:
    chosen = set(random.Random("".join(answers)).sample(range(len(pages)), most))
    return learn(labels=[each if at in chosen else None for at, each in enumerate(answers)])


def measure(task: str, run: int, options: argparse.Namespace) -> None:
    corpus, most = task.split(":")
    pages, test = train_and_test(corpus, options.develop)
    names, rng = sorted({page["category"] for page in pages}), random.Random(run)
    answers = [rng.choice(names) if rng.random() < REDRAWN else p["category"] for p in pages]
    # The comment makes each run draw other pages at random.
    htmls, urls = [f"{p['html']}<!-- {run} -->" for p in pages], [p["url"] for p in pages]
    learn = partial(fit, htmls, urls=urls, categories=names, encoder=options.encoder)
    for part in options.parts:
        start = time.process_time()
        model = part(pages, answers, int(most), learn)
        seconds = time.process_time() - start
        accuracy = fmean(page.correct for page in graded_answers(model, test))
        agreement = (model.info.teacher or {}).get("agreement")
        agreed = f"{agreement['value']:.3f}" if agreement else ""
        row(corpus, most, run, part.__name__, f"{accuracy:.3f}", agreed, f"{seconds:.0f}")
        if options.notes:
            print(model.info.settings, *model.notes, sep="\n")


def main() -> None:
    parser = argument_parser(__doc__, rounds, drawn)
    parser.add_argument("--on", nargs="+", default=["webformats:1000", "webtopics:500"])
    parser.add_argument("--runs", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--encoder")
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--notes", action="store_true", help="print each model's")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # On junk among the pages.
    header("Corpus", "Answers", "Run", "Pages", "Accuracy", "Agreement", "CPU seconds")
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"CLASSIFICOOGLE_CACHE": str(settings.cache()), "CLASSIFICOOGLE_HOME": home}
        for task, run in product(options.on, options.runs):
            measure(task, run, options)


if __name__ == "__main__":
    main()
