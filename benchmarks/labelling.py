"""Starting with no labels: python -m benchmarks.labelling [PART...] [--on CORPUS...]

`groups` has `discover` make as many groups of the training pages as there are categories, and gives
their normalised mutual information.

`review` simulates a reviewer who is always right, takes five pages at a time and trains `semantic`
after each of `--trainings` answers. The other side labels as many pages at random. Both also learn
from the unlabelled rest, and are scored on the test pages.

Each part loads pages without their labels, and calls the workflows that the commands and routes do.
With --develop, a fifth of the training pages stand in for the test pages, which are then not read:
use that to choose anything.
"""

import argparse
import random
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from statistics import fmean

from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score

from benchmarks.support.console import argument_parser
from benchmarks.support.corpora import Record, graded_answers, page_of, train_and_test
from benchmarks.support.engine import new_corpus, scratch_engine
from classificoogle import Model
from classificoogle.context import Context
from classificoogle.domain.labels import RANDOM, UNCERTAIN
from classificoogle.domain.names import NO_ENCODER
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.holds import Reviewer
from classificoogle.engine.corpus.store import delete_corpus
from classificoogle.exploration.passages import read_passages
from classificoogle.methods.encoders.download import fetch_encoder
from classificoogle.methods.encoders.embeddings import EmbeddingCache
from classificoogle.methods.encoders.encoder import Encoder
from classificoogle.methods.registry import Choices
from classificoogle.workflows.discovery import discover
from classificoogle.workflows.review import give_feedback, take_pages
from classificoogle.workflows.training import plan_training, train

TINY = ["--on news --runs 0 --trainings 15"]
PAGES_AT_HAND = 5


@contextmanager
def unlabelled(context: Context, name: str, pages: Iterable[Record]) -> Iterator[str]:
    new_corpus(context.engine, name, (page_of(each | {"category": None}) for each in pages))
    yield name
    delete_corpus(context.engine, name)


def groups(context: Context, options: argparse.Namespace) -> Iterator[str]:
    """As many groups as there are categories, against those, on the training pages."""
    for name in options.on or ("odp-computers", "odp-tree", "news", "sib-eng"):
        training, _ = train_and_test(name, options.develop)
        truth = {each["id"]: each["category"] for each in training}
        count = len(set(truth.values()))
        with unlabelled(context, name, training):
            for encoder in (None, NO_ENCODER):
                start = time.perf_counter()
                found = discover(context, name, count, encoder)
                seconds = time.perf_counter() - start
                pairs = [(truth[p.id], group.name) for group in found.groups for p in group.pages]
                score = normalized_mutual_info_score(*zip(*pairs, strict=True))
                yield (
                    f"{name}, {count} groups of {len(pairs):,} pages, "
                    f"{found.encoder or 'words alone'}: NMI {score:.3f}, {seconds:.0f} s"
                )
        passages = read_passages(map(page_of, training))
        vectors = EmbeddingCache(Encoder(fetch_encoder(None))).embed([p.excerpt for p in passages])
        places = KMeans(count, n_init=10, random_state=0).fit_predict(vectors)
        score = normalized_mutual_info_score([p.page.label for p in passages], places)
        yield f"{name}, k-means on the embeddings: NMI {score:.3f}"


def review(context: Context, options: argparse.Namespace) -> Iterator[str]:
    """Both sides have the same unlabelled pages to learn from."""
    trainings = options.trainings
    for name in options.on or ("odp-computers",):
        training, test = train_and_test(name, options.develop)
        gains = []
        for run in options.runs:
            # Ids and digests decide every draw that the queue makes.
            pool = [
                each | {"id": f"{run}-{each['id']}", "html": f"{each['html']}<!-- {run} -->"}
                for each in training
            ]
            truth = {each["id"]: each["category"] for each in pool}
            with unlabelled(context, f"random{run}-{name}", pool) as corpus:
                for page_id in random.Random(run).sample(list(truth), trainings[-1]):
                    give_feedback(context, corpus, Page(id=page_id), truth[page_id], RANDOM)
                drawn = accuracy(trained(context, corpus, Choices("semantic")), test)
            with unlabelled(context, f"review{run}-{name}", pool) as corpus:
                models = reviewed(context, corpus, truth, trainings)
                curve = [accuracy(model, test) for model in models]
            gains.append(curve[-1] - drawn)
            steps = ", ".join(f"{n}: {a:.3f}" for n, a in zip(trainings, curve, strict=True))
            yield f"{name}, run {run}: random {drawn:.3f}, in the queue's order {steps}"
        yield f"{name}: a mean gain of {fmean(gains):.3f}"


def reviewed(
    context: Context, corpus: str, truth: dict[str, str], trainings: list[int]
) -> Iterator[Model]:
    """The models of one reviewer, who is always right and waits while pages are being chosen."""
    answered = 0
    for goal in trainings:
        while answered < goal:
            handed, job = take_pages(context, corpus, UNCERTAIN, Reviewer("one"), PAGES_AT_HAND)
            if job:
                time.sleep(2)
                continue
            for hit, why in zip(handed.queue.hits, handed.queue.chosen_as, strict=True):
                give_feedback(context, corpus, Page(id=hit.id), truth[hit.id], why)
                answered += 1
        yield trained(context, corpus, Choices("semantic"))


def trained(context: Context, corpus: str, choices: Choices) -> Model:
    """The version that serves afterwards. As in the web pages, a clearly worse one does not."""
    if why := train(context, plan_training(context, corpus, choices), "unless_worse").held_back:
        print(f"{corpus}: {why}")
    return context.model(corpus)


def accuracy(model: Model, test: list[Record]) -> float:
    return fmean(page.correct for page in graded_answers(model, test))


def main() -> None:
    parser = argument_parser(__doc__, groups, review)
    parser.add_argument("--on", nargs="+", metavar="CORPUS")
    parser.add_argument("--runs", nargs="+", type=int, default=[0, 1, 2], help="of review")
    parser.add_argument(
        "--trainings",
        nargs="+",
        type=int,
        default=[50, 100, 150, 190],
        metavar="N",
        help="the reviewer trains after so many answers",
    )
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    with scratch_engine() as engine:
        context = Context(connect=lambda: engine)
        for part in options.parts:
            for line in part(context, options):
                print(line, flush=True)


if __name__ == "__main__":
    main()
