"""Floors for the default method on real pages, a little under those in docs/benchmarks.md."""

import pytest

from benchmarks.accuracy import OFF_TOPIC, answer, load
from benchmarks.support.engine import fit
from classificoogle.evaluation.metrics import calibration_error, reliability
from classificoogle.methods.contract import Recipe
from tests.support.corpora import records

pytestmark = pytest.mark.long

FLOORS = {"webkb4": 0.925, "wcxb": 0.865, "news": 0.81, "odp-computers": 0.735}


def accuracy(model, pages, given="page"):
    results = [answer(model, page, given) for page in pages]
    judged = [
        (r, r.category == page["category"]) for r, page in zip(results, pages, strict=True) if r
    ]
    return sum(right for _, right in judged) / len(pages), judged


@pytest.mark.parametrize("corpus", FLOORS)
def test_linear_holds_its_floors(engine, corpus):
    model = fit(load(engine, corpus), Recipe())
    pages = records(corpus, "test")
    share, judged = accuracy(model, pages)
    assert share >= FLOORS[corpus]
    if corpus != "news":
        assert calibration_error(reliability((r.confidence, right) for r, right in judged)) <= 0.05
    if corpus == "wcxb":
        assert accuracy(model, pages, "no URL, none in the page")[0] >= 0.85
    most = 0.25 if corpus == "odp-computers" else 0.15
    assert sum(result.uncertain for result, _ in judged) <= most * len(pages)
    for other in OFF_TOPIC.get(corpus, ()):
        results = [answer(model, page) for page in records(other, "test")]
        assert sum(not result or result.uncertain for result in results) >= 0.8 * len(results)
