"""Several labels, levels, languages and unlabelled pages: python -m benchmarks.taxonomies [PART...]

Pages are loaded into the engine and fitted as `train` does, with no option but the method or the
encoder, and scored on every test page. With --develop, a fifth of the training pages stand in for
the test pages, which are then not read: use that to choose anything. Intervals are at 95%.

`labels`, `levels` and `languages` use corpora with several labels a page, a tree of categories and
translated sentences. `encoders` sets a larger encoder against the default one. `names` gives the
time and memory of `fit` on the names of the IAB Content Taxonomy.

`unlabelled` draws ten labels a category, and trains with and without the other pages, unlabelled.
The gain is paired on the test pages.
"""

import argparse
import random
import resource
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from statistics import fmean
from time import perf_counter

from benchmarks.support.console import argument_parser
from benchmarks.support.corpora import Record, graded_answers, page_of, train_and_test
from benchmarks.support.engine import fit, new_corpus, scratch_engine
from classificoogle import Model
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import delete_corpus
from classificoogle.evaluation.comparison import Comparison
from classificoogle.evaluation.grading import Evaluation
from classificoogle.evaluation.report.tables import span
from classificoogle.methods.contract import Recipe
from tests.support.cli import run_cli
from tests.support.corpora import records, shared_path

_TINY_ENCODER = "tests/released/1.0.0/tiny-encoder"
TINY = [f"--draws 1 --multilingual {_TINY_ENCODER} --larger {_TINY_ENCODER}"]
LANGUAGES = ("sib-eng", "sib-rus", "sib-zho", "sib-tha")
LINEAR, SEMANTIC = Recipe(), Recipe("semantic")
LARGER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
LABELS_A_CATEGORY = 10
_corpus_numbers = count()


def fitted(engine: Engine, training: list[Record], recipe: Recipe) -> Model:
    corpus = new_corpus(engine, f"corpus{next(_corpus_numbers)}", map(page_of, training))
    model = fit(corpus, recipe)
    delete_corpus(engine, corpus.name)
    return model


def assessed(model: Model, test: list[Record]) -> Evaluation:
    return Evaluation.of(Recipe(model.info.method), model.info, graded_answers(model, test))


def described(found: Evaluation) -> str:
    metrics = found.metrics
    micro = f"micro-F1 {metrics.micro_f1:.3f} ({span(metrics.micro_f1_interval)}), "
    return (
        f"{micro if metrics.multi_label else ''}accuracy {metrics.accuracy:.3f} "
        f"({span(metrics.interval)}), macro-F1 {metrics.macro_f1:.3f}, "
        f"ECE {found.calibration_error:.3f}, {found.uncertain:.1%} uncertain"
    )


def labels(engine: Engine, options: argparse.Namespace) -> Iterator[str]:
    for name in ("reuters", "swecore"):
        training, test = train_and_test(name, options.develop)
        model = fitted(engine, training, LINEAR)
        yield f"{name}, linear: {described(assessed(model, test))}"


def levels(engine: Engine, options: argparse.Namespace) -> Iterator[str]:
    training, test = train_and_test("odp-tree", options.develop)
    found = assessed(fitted(engine, training, LINEAR), test)
    given, in_full, accuracy, interval = found.reliable_category
    yield f"odp-tree, linear: {described(found)}"
    yield f"  at the parents {found.metrics.levels[0].accuracy:.3f}"
    yield f"  reliable for {given:.1%}, a leaf for {in_full:.1%}"
    yield f"  right for {accuracy:.3f} of those ({span(interval)})"


def languages(engine: Engine, options: argparse.Namespace) -> Iterator[str]:
    for name in LANGUAGES:
        training, test = train_and_test(name, options.develop)
        model = fitted(engine, training, LINEAR)
        yield f"{name}, linear: {described(assessed(model, test))}"
        model = fitted(engine, training, Recipe("semantic", encoder=options.multilingual))
        yield f"{name}, multilingual: {described(assessed(model, test))}"
        for other in LANGUAGES[1:] if name == LANGUAGES[0] else ():
            _, translated = train_and_test(other, options.develop)
            yield f"  on {other}: {described(assessed(model, translated))}"


def unlabelled(engine: Engine, options: argparse.Namespace) -> Iterator[str]:
    """`pool` is the accuracy on the unlabelled pages themselves."""
    training, test = train_and_test("odp-computers", options.develop)
    unrelated = records("unrelated")[:400]
    for recipe in (SEMANTIC, LINEAR):
        gains = []
        for draw in range(options.draws):
            by_category = defaultdict(list)
            for record in random.Random(draw).sample(training, len(training)):
                by_category[record["category"]].append(record)
            few = [each for some in by_category.values() for each in some[:LABELS_A_CATEGORY]]
            rest = [each for some in by_category.values() for each in some[LABELS_A_CATEGORY:]]
            alone = fitted(engine, few, recipe)
            helped = fitted(engine, few + [each | {"category": None} for each in rest], recipe)
            answers = (graded_answers(model, test) for model in (alone, helped))
            gain = Comparison.paired(*([page.correct for page in pages] for pages in answers))
            gains.append(gain.second - gain.first)
            yield f"{recipe.method}, draw {draw}: {gain}"
            for name, model in (("alone", alone), ("helped", helped)) if not draw else ():
                yield f"  {name}: {described(assessed(model, test))}"
                yield f"    pool: {described(assessed(model, rest[::4]))}"
                yield f"    unrelated: {assessed(model, unrelated).uncertain:.1%} uncertain"
        yield f"{recipe.method}: a mean gain of {fmean(gains):.3f}"


def encoders(engine: Engine, options: argparse.Namespace) -> Iterator[str]:
    for name in ("odp-computers", "sib-eng"):
        training, test = train_and_test(name, options.develop)
        for recipe in (SEMANTIC, Recipe("semantic", encoder=options.larger)):
            found = assessed(fitted(engine, training, recipe), test)
            yield f"{name}, {recipe.encoder or 'default'}: {described(found)}"


def names(engine: Engine, options: argparse.Namespace) -> Iterator[str]:
    taxonomy = shared_path("formats/taxonomies/iab-content-3.1.tsv")
    with tempfile.TemporaryDirectory() as folder:
        start = perf_counter()
        run_cli("fit", "--categories", taxonomy, "--output", f"{folder}/iab.model")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    yield f"IAB 3.1 from names: {perf_counter() - start:.0f} s, {peak:.2f} GB"


def main() -> None:
    parser = argument_parser(__doc__, names, labels, levels, languages, unlabelled, encoders)
    parser.add_argument("--draws", type=int, default=3, help="of the few labels, in `unlabelled`")
    parser.add_argument("--multilingual", default="multilingual", metavar="ENCODER")
    parser.add_argument("--larger", default=LARGER_ENCODER, metavar="ENCODER")
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    with scratch_engine() as engine:
        for part in options.parts:
            for line in part(engine, options):
                print(line, flush=True)


if __name__ == "__main__":
    main()
