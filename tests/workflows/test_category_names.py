"""A typed name that differs from a category only in case or spacing means that category."""

import random
from dataclasses import replace

import pytest

from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.workflows.accepting import accept_groups
from classificoogle.workflows.relabelling import relabel
from classificoogle.workflows.review import give_feedback
from tests.support.pages import loaded, topic_pages, trained

NAMES = ("Drug Rehab", "Sports > Ice Hockey", "US", "us", "Straße")


@pytest.fixture
def corpus(engine):
    pages = [
        Page(text=f"about {n} {name}", id=name, labels=Labels(name)) for n, name in enumerate(NAMES)
    ]
    return loaded(engine, [*pages, *(Page(text=f"more {key}", id=key) for key in "abc")])


def answer(name, page="a"):
    return give_feedback(Context(), "pages", Page(id=page), name).label


def test_an_answer_takes_the_spelling_of_its_category_or_its_levels(corpus):
    meant = {
        "drug  rehab": "Drug Rehab",
        "STRASSE": "Straße",
        "sports>ice hockey": "Sports > Ice Hockey",
        "sports > golf": "Sports > golf",
        "sports": "Sports",
        "US": "US",
        "us": "us",
        "Drug": "Drug",
        ("New", "new", "drug rehab"): ("Drug Rehab", "New"),
    }
    assert {typed: answer(typed) for typed in meant} == meant


def test_no_mix_of_case_and_spacing_makes_a_new_category(corpus):
    rng = random.Random(0)
    for name in rng.choices(NAMES[:2], k=12):
        letters = (
            rng.choice(["", " ", "  "]) if c == " " else rng.choice([c, c.swapcase()]) for c in name
        )
        assert answer("".join(letters)) == name


def test_groups_take_the_spelling_of_the_corpus_and_of_each_other(corpus):
    groups = [("drug rehab", ["a"]), ("Sea Food", ["b"]), ("seafood", ["c"])]
    accept_groups(Context(), "pages", groups)
    assert [corpus.page(key).label for key in "abc"] == ["Drug Rehab", "Sea Food", "Sea Food"]


def test_a_name_that_only_the_model_knows_counts(engine):
    pages = topic_pages()
    corpus = loaded(engine, pages)
    trained(corpus, "centroid", "pages")
    loaded(engine, [replace(page, labels=Labels("Other")) for page in pages])
    assert list(corpus.summary().categories) == ["Other"]
    assert answer("robots", pages[0].id) == "Robots"


def test_relabelling_changes_a_spelling_and_makes_no_twin(corpus):
    relabel(Context(), "pages", "Drug Rehab", "drug rehab")
    assert (corpus.page("Drug Rehab").label, answer("Drug Rehab")) == ("drug rehab", "drug rehab")
    assert relabel(Context(), "pages", "straße", "DRUG REHAB").merged
    assert corpus.page("Straße").label == "drug rehab"
    relabel(Context(), "pages", "Sports", "Games")
    assert answer("sports > ice hockey") == "Games > Ice Hockey"
