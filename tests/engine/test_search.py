from dataclasses import replace

import pytest

from classificoogle import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.connection.failures import refusal
from classificoogle.engine.corpus.corrections import add_corrected, correct
from classificoogle.engine.corpus.review import suspect_labels, uncertain_pages
from classificoogle.engine.corpus.search import search
from classificoogle.indexer.load import load_pages
from tests.support.pages import loaded, topic_html, topic_pages, trained


def ids(found):
    return [hit.id for hit in found.hits]


def test_tags_boost_and_any_script_is_found(engine):
    pages = {
        "body": "<title>one</title><p>comet tail",
        "title": "<title>comet</title><p>one tail",
        "heading": "<title>one</title><h2>comet</h2><p>tail",
        "french": "<p>Un café très serré",
        "russian": "<p>Большая Комета",
        "japanese": "<p>東京都の天気予報です",
    }
    corpus = loaded(engine, [Page(html=html, id=name) for name, html in pages.items()])
    assert ids(search(corpus, "comets")) == ["title", "heading", "body"]
    assert ids(search(corpus, "CAFE")) == ["french"]
    assert ids(search(corpus, "комета")) == ["russian"]
    assert ids(search(corpus, "天気")) == ["japanese"]
    assert ids(search(corpus, 'title:( "* OR')) == []
    assert search(corpus, "serre").hits[0].snippet == "Un café très serré"
    assert search(corpus, "").total == 6


def test_a_pasted_chinese_sentence_is_found(engine):
    sentence = "".join(map(chr, range(0x4E00, 0x4E00 + 55)))
    assert search(loaded(engine, [Page(text=sentence), Page(text="word")]), sentence).total == 1


def test_a_query_of_too_many_words_is_refused(engine):
    corpus = loaded(engine, [Page(text="word")])
    ideographs = "".join(map(chr, range(0x4E00, 0x4E00 + 400)))
    # Elasticsearch sets its limit on clauses by its heap, and may well answer the second.
    for query in ("a" * 401, ideographs) if engine.is_opensearch else ("a" * 401,):
        with pytest.raises(ClassificoogleError, match="too long"):
            search(corpus, query)


def test_elasticsearchs_refusal_of_too_many_clauses_is_understood(engine, monkeypatch):
    def refuse(*arguments, **body):
        reason = "Query rewrite failed: too many clauses"
        cause = {"type": "illegal_argument_exception", "reason": reason}
        raise refusal(400, {"root_cause": [cause]})

    corpus = loaded(engine, [])
    monkeypatch.setattr(engine, "search", refuse)
    with pytest.raises(ClassificoogleError, match="too long"):
        search(corpus, "word")


def test_the_review_loop(engine):
    wrong = Page(html=topic_html("Baking", 50), id="wrong", labels=Labels("Robots"))
    corpus = loaded(engine, [*topic_pages(), wrong], ["1"])
    trained(corpus, "centroid", "pages")
    corpus.configure()
    load_pages(
        corpus,
        [Page(text="oven keel", id="mixed"), Page(html=topic_html("Sailing", 50), id="clear")],
    )
    assert ids(uncertain_pages(corpus)) == ["mixed", "clear"]
    (suspect,) = suspect_labels(corpus).hits
    assert (suspect.id, suspect.label, suspect.category) == ("wrong", "Robots", "Baking")

    correct(corpus, "wrong", "Baking")
    correct(corpus, "mixed", "Galley")
    add_corrected(corpus, Page(text="galley stove", url="new.example"), "Galley")
    assert ids(suspect_labels(corpus)) == []
    assert ids(uncertain_pages(corpus)) == ["clear"]
    found = search(corpus, "", "Galley")
    assert ids(found) == ["https://new.example/", "mixed"]
    assert found.categories == {"Baking": 7, "Sailing": 7, "Robots": 6, "Galley": 2}
    assert trained(corpus, "centroid", "pages").info.pages["Galley"] == 2

    correct(corpus, "mixed", None)
    assert corpus.page("mixed").labels.label is None


def test_the_suspect_labels_follow_a_reload(engine):
    wrong = Page(html=topic_html("Baking", 50), id="wrong", labels=Labels("Robots"))
    corpus = loaded(engine, [*topic_pages(), wrong], ["1"])
    trained(corpus, "centroid", "pages")
    load_pages(corpus, [replace(wrong, labels=Labels("Baking"))])
    assert ids(suspect_labels(corpus)) == []
    load_pages(corpus, [replace(wrong, labels=Labels("Sailing"))])
    (suspect,) = suspect_labels(corpus).hits
    assert (suspect.label, suspect.category) == ("Sailing", "Baking")
