from collections import Counter

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from classificoogle.domain.labels import Labels
from classificoogle.domain.names import VARIANTS
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.variants import keep_variants, variant_index
from classificoogle.features.terms.analyser import terms
from tests.support.datasets import Terms
from tests.support.pages import loaded, topic_pages

PAGE = "<title>Robots</title><h2>Arms</h2><p>The robots <b>weld</b> cars, <a href=/>arms</a> lift."
ENDINGS = ["", "s", "ies", "ing", "ed", "ably", "ibly", "logy", "ational", "ness", "ful", "e", "ll"]
WORD = st.builds(str.__add__, st.text("abcdeilnorstuyBE", max_size=8), st.sampled_from(ENDINGS))


@pytest.fixture(scope="module")
def corpus(module_engine):
    return loaded(module_engine, [Page(html=PAGE, url="a.example", labels=Labels("R"))], VARIANTS)


def vectors(corpus, variant):
    dataset = CorpusDataset(corpus)
    found = zip(dataset.pages, dataset.term_vectors(variant, silent), strict=True)
    return [Terms(page.key, page.label, page.site, fields) for page, fields in found]


@pytest.mark.parametrize(
    ("variant", "text", "important"),
    [
        ("simple", {"robot": 2, "arm": 2, "weld": 1, "car": 1, "lift": 1}, None),
        ("1", {"robot": 11, "arm": 7, "weld": 2, "car": 1, "lift": 1}, None),
        ("2", {"robot": 1, "arm": 2, "weld": 1}, None),
        ("3", {"robot": 10, "arm": 7, "weld": 2}, None),
        ("4", {"robot": 1, "car": 1, "lift": 1}, {"robot": 1, "arm": 2, "weld": 1}),
        ("5", {"robot": 1, "car": 1, "lift": 1}, {"robot": 10, "arm": 7, "weld": 2}),
    ],
)
def test_each_variant_holds_what_the_paper_says(corpus, variant, text, important):
    (vector,) = vectors(corpus, variant)
    assert (vector.fields["text"], vector.fields.get("important")) == (text, important)
    shown = corpus.engine.get(variant_index(corpus, variant), vector.key)["_source"]
    assert (shown["url"], shown["title"], shown["category"]) == (
        "https://a.example/",
        "Robots",
        "R",
    )


@given(st.lists(WORD | st.text(max_size=6), max_size=60), st.sampled_from(VARIANTS))
@example(["a" * 64, "b" * 65, "c" * 40_000, "THE", "İstanbul", "caf\xe9s", "mp3s", "\u212a"], "1")
def test_python_and_the_engine_make_the_same_terms(corpus, words, variant):
    text = " ".join(words)
    reply = corpus.engine.client.indices.analyze(
        index=variant_index(corpus, variant), field="text", text=text + " "
    )
    assert [token["token"] for token in reply["tokens"]] == terms(text)


def test_counted_frequencies_equal_the_engines_on_a_clean_index(engine):
    corpus = loaded(engine, topic_pages(100), ["1"])
    found = vectors(corpus, "1")
    counted = Counter(term for vector in found for term in vector.fields["text"])
    reply = engine.client.termvectors(
        index=variant_index(corpus, "1"), id=found[0].key, term_statistics=True
    )
    own = reply["term_vectors"]["text"]
    assert own["field_statistics"]["doc_count"] == len(found)
    assert {
        term: about["doc_freq"] for term, about in own["terms"].items()
    }.items() <= counted.items()
    for vector in found:
        assert ("oven" not in vector.fields["text"]) or vector.label == "Baking"


def test_a_missing_or_outdated_variant_is_built_when_asked_for(engine):
    corpus = loaded(engine, [Page(html=PAGE, labels=Labels("R"))], ["3"])
    keep_variants(corpus, [])
    assert engine.index_meta(variant_index(corpus, "3")) is None
    assert vectors(corpus, "3")[0].fields["text"]["robot"] == 10
    corpus.configure(weights={"title": 6})
    assert vectors(corpus, "3")[0].fields["text"]["robot"] == 6
