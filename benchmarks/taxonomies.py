"""Several labels, levels, languages and unlabelled pages: python -m benchmarks.taxonomies [PART...]

Pages are loaded into the engine and fitted as `train` does, with no option but the method or the
encoder, and scored on every test page. With --develop, a fifth of the training pages stand in for
the test pages, which are then not read: use that to choose anything. Intervals are at 95%.
"""

import argparse
import random
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from statistics import fmean
from time import perf_counter

from benchmarks.accuracy import Record, fit
from benchmarks.support.engine import scratch_engine
from classificoogle import Model
from classificoogle.domain.labels import Labels, stored_label
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.corpus.store import Corpus, delete_corpus
from classificoogle.evaluation.comparison import Difference
from classificoogle.evaluation.grading import Evaluation, GradedPage, graded
from classificoogle.evaluation.report.tables import span
from classificoogle.indexer.load import load_pages
from classificoogle.methods.contract import Recipe
from classificoogle.methods.model import Options
from tests.support.corpora import records, shared_path

LANGUAGES = ("sib-eng", "sib-rus", "sib-zho", "sib-tha")
LINEAR, SEMANTIC = Recipe(), Recipe("semantic")
MULTILINGUAL = Recipe("semantic", encoder="multilingual")
LARGER = Recipe("semantic", encoder="sentence-transformers/all-mpnet-base-v2")
LABELS_A_CATEGORY, DRAWS = 10, 3


def page_of(record: Record) -> Page:
    labels = Labels(stored_label(record["category"]), record.get("site"))
    return Page(record["html"], url=record.get("url"), id=record["id"], labels=labels)


class Bench:
    def __init__(self, engine: Engine, develop: bool) -> None:
        self._engine, self._develop, self._numbers = engine, develop, count()

    def sides(self, name: str) -> tuple[list[Record], list[Record]]:
        training = records(name, "train")
        if not self._develop:
            return training, records(name, "test")
        return [each for at, each in enumerate(training) if at % 5], training[::5]

    def fit(self, training: list[Record], recipe: Recipe) -> Model:
        corpus = Corpus.create(self._engine, f"corpus{next(self._numbers)}")
        corpus.configure(variants=[])
        load_pages(corpus, map(page_of, training))
        model = fit(corpus, recipe)
        delete_corpus(self._engine, corpus.name)
        return model


def answers(model: Model, test: list[Record]) -> list[GradedPage]:
    pages = list(map(page_of, test))
    return list(map(graded, pages, model.with_cache().classify_pages(pages, Options(top=1))))


def assessed(model: Model, test: list[Record]) -> Evaluation:
    return Evaluation.of(Recipe(model.info.method), model.info, answers(model, test))


def described(found: Evaluation) -> str:
    metrics = found.metrics
    micro = f"micro-F1 {metrics.micro_f1:.3f} ({span(metrics.micro_f1_interval)}), "
    return (
        f"{micro if metrics.multi_label else ''}accuracy {metrics.accuracy:.3f} "
        f"({span(metrics.interval)}), macro-F1 {metrics.macro_f1:.3f}, "
        f"ECE {found.calibration_error:.3f}, {found.uncertain:.1%} uncertain"
    )


def labels(bench: Bench) -> Iterator[str]:
    for name in ("reuters", "swecore"):
        training, test = bench.sides(name)
        yield f"{name}, linear: {described(assessed(bench.fit(training, LINEAR), test))}"


def levels(bench: Bench) -> Iterator[str]:
    training, test = bench.sides("odp-tree")
    found = assessed(bench.fit(training, LINEAR), test)
    given, in_full, accuracy, interval = found.reliable_category
    yield f"odp-tree, linear: {described(found)}"
    yield f"  at the parents {found.metrics.levels[0].accuracy:.3f}"
    yield f"  reliable for {given:.1%}, a leaf for {in_full:.1%}"
    yield f"  right for {accuracy:.3f} of those ({span(interval)})"


def languages(bench: Bench) -> Iterator[str]:
    for name in LANGUAGES:
        training, test = bench.sides(name)
        yield f"{name}, linear: {described(assessed(bench.fit(training, LINEAR), test))}"
        model = bench.fit(training, MULTILINGUAL)
        yield f"{name}, multilingual: {described(assessed(model, test))}"
        for other in LANGUAGES[1:] if name == LANGUAGES[0] else ():
            yield f"  on {other}: {described(assessed(model, bench.sides(other)[1]))}"


def unlabelled(bench: Bench) -> Iterator[str]:
    """`pool` is the accuracy on the unlabelled pages themselves."""
    training, test = bench.sides("odp-computers")
    unrelated = records("unrelated")[:400]
    for recipe in (SEMANTIC, LINEAR):
        gains = []
        for draw in range(DRAWS):
            by_category = defaultdict(list)
            for record in random.Random(draw).sample(training, len(training)):
                by_category[record["category"]].append(record)
            few = [each for some in by_category.values() for each in some[:LABELS_A_CATEGORY]]
            rest = [each for some in by_category.values() for each in some[LABELS_A_CATEGORY:]]
            alone = bench.fit(few, recipe)
            helped = bench.fit(few + [each | {"category": None} for each in rest], recipe)
            right = ([page.correct for page in answers(model, test)] for model in (alone, helped))
            gain = Difference.paired(*right)
            gains.append(gain.second - gain.first)
            yield f"{recipe.method}, draw {draw}: {gain.first:.3f} to {gain.second:.3f}, {gain}"
            for name, model in (("alone", alone), ("helped", helped)) if not draw else ():
                yield f"  {name}: {described(assessed(model, test))}"
                yield f"    pool: {described(assessed(model, rest[::4]))}"
                yield f"    unrelated: {assessed(model, unrelated).uncertain:.1%} uncertain"
        yield f"{recipe.method}: a mean gain of {fmean(gains):.3f}"


def encoders(bench: Bench) -> Iterator[str]:
    for name in ("odp-computers", "sib-eng"):
        training, test = bench.sides(name)
        for recipe in (SEMANTIC, LARGER):
            found = assessed(bench.fit(training, recipe), test)
            yield f"{name}, {recipe.encoder or 'default'}: {described(found)}"


def names(bench: Bench) -> Iterator[str]:
    taxonomy = shared_path("formats/taxonomies/iab-content-3.1.tsv")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "classificoogle", "fit", "--categories", taxonomy]
        start = perf_counter()
        subprocess.run([*command, "--output", f"{folder}/iab.model"], check=True)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    yield f"IAB 3.1 from names: {perf_counter() - start:.0f} s, {peak:.2f} GB"


PARTS = {each.__name__: each for each in (names, labels, levels, languages, unlabelled, encoders)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), metavar="|".join(PARTS))
    parser.add_argument("--develop", action="store_true")
    options = parser.parse_args()
    with scratch_engine() as engine:
        bench = Bench(engine, options.develop)
        for part in options.parts:
            for line in PARTS[part](bench):
                print(line, flush=True)


if __name__ == "__main__":
    main()
