"""A new version of the features leaves stored models as they were."""

import pytest

from classificoogle import ClassificoogleError, fit, load_model
from classificoogle.features.versions import BLOCK_RULES, TERM_RULES
from classificoogle.methods.file import Parts, pack
from classificoogle.methods.registry import model_from_pieces
from tests.support.corpora import ROOT
from tests.support.pages import topic_pages

RELEASED = ROOT / "tests/released/1.0.0"
NEXT = max(BLOCK_RULES) + 1
PAGE = "<title>Robot arms</title><p>Servo motors and sensors move the robot's gripper."


def add_next_version(monkeypatch):
    """Its rules take every robot for a penguin."""

    def changed(text):
        return text.lower().replace("robot", "penguin")

    def blocks(page):
        return BLOCK_RULES[1](page._replace(text=changed(page.text)))

    def terms(document):
        text, zones = TERM_RULES[1](document)
        return changed(text), zones

    monkeypatch.setitem(BLOCK_RULES, NEXT, blocks)
    monkeypatch.setitem(TERM_RULES, NEXT, terms)


def with_version(model, version):
    state, arrays = model.parts
    return model_from_pieces(pack(model.info, Parts(state | {"features": version}, arrays)), "it")


@pytest.mark.parametrize("method", ["linear", "centroid"])
def test_a_model_reads_pages_by_the_version_that_it_names(method, monkeypatch):
    before = load_model(RELEASED / f"{method}.model").classify(PAGE)
    add_next_version(monkeypatch)
    released = load_model(RELEASED / f"{method}.model")
    assert released.classify(PAGE) == before != with_version(released, NEXT).classify(PAGE)


def test_a_new_model_learns_by_the_newest_version(monkeypatch):
    add_next_version(monkeypatch)
    pages = topic_pages()
    model = fit([page.html for page in pages], [page.label for page in pages])
    assert model.parts.state["features"] == NEXT
    assert model.classify("<p>penguin").category == "Robots"


@pytest.mark.parametrize("method", ["linear", "centroid"])
def test_an_unknown_version_is_refused(method):
    with pytest.raises(ClassificoogleError) as caught:
        with_version(load_model(RELEASED / f"{method}.model"), NEXT)
    assert caught.value.code == "unsupported_format"
