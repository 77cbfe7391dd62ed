"""Several labels, levels and languages: python -m benchmarks.taxonomies [PART...]

Pages are loaded into the engine and fitted as `train` does, with no option but the method or the
encoder, and scored on every test page. With --develop, a fifth of the training pages stand in for
the test pages, which are then not read: use that to choose anything. Intervals are at 95%.

`labels`, `levels` and `languages` use corpora with several labels a page, a tree of categories and
translated sentences. `encoders` sets a larger encoder against the default one. `names` gives the
time and memory of `fit` on the names of the IAB Content Taxonomy.
"""

import argparse
import resource
import tempfile
from collections.abc import Iterator
from itertools import count
from time import perf_counter

from benchmarks.support.console import argument_parser
from benchmarks.support.corpora import Record, graded_answers, page_of, train_and_test
from benchmarks.support.engine import fit, new_corpus, scratch_engine
from classificoogle import Model
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import delete_corpus
from classificoogle.evaluation.grading import Evaluation
from classificoogle.evaluation.report.tables import span
from classificoogle.methods.contract import Recipe
from tests.support.cli import run_cli
from tests.support.corpora import shared_path

_TINY_ENCODER = "tests/released/1.0.0/tiny-encoder"
TINY = [f"--multilingual {_TINY_ENCODER} --larger {_TINY_ENCODER}"]
LANGUAGES = ("sib-eng", "sib-rus", "sib-zho", "sib-tha")
LINEAR, SEMANTIC = Recipe(), Recipe("semantic")
LARGER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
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
        model = fitted(engine, training, Recipe("linear", encoder=options.multilingual))
        yield f"{name}, linear and multilingual: {described(assessed(model, test))}"
        model = fitted(engine, training, Recipe("semantic", encoder=options.multilingual))
        yield f"{name}, multilingual: {described(assessed(model, test))}"
        for other in LANGUAGES[1:] if name == LANGUAGES[0] else ():
            _, translated = train_and_test(other, options.develop)
            yield f"  on {other}: {described(assessed(model, translated))}"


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
    parser = argument_parser(__doc__, names, labels, levels, languages, encoders)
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
