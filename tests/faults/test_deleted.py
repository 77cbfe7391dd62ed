"""A corpus is deleted while something writes to it."""

import pytest

from classificoogle import ClassificoogleError
from classificoogle.engine.connection.client import write_alias
from classificoogle.engine.corpus.corrections import add_corrected, correct
from classificoogle.engine.corpus.store import Corpus, delete_corpus
from classificoogle.engine.corpus.updates import update_pages
from tests.support.engine_proxy import EngineProxy
from tests.support.faults import assert_loaded
from tests.support.topics import stock, topic_page, topic_pages


def corpus_indices(engine):
    return list(engine.client.indices.get_alias(index=f"{engine.prefix}-*-shop"))


@pytest.mark.parametrize("nth_write", [1, 2])
def test_a_load_stops_and_leaves_the_name_free(engine, cluster, cli, pages_file, nth_write):
    def delete_first(request):
        if request.is_bulk and sum(each.is_bulk for each in proxy.requests) == nth_write:
            delete_corpus(engine, "shop")
        return proxy.forward(request)

    with EngineProxy(cluster) as proxy:
        proxy.answer = delete_first
        stopped = cli("load", "shop", pages_file(20), env=proxy.env, check=False)
    assert (stopped.returncode, "deleted meanwhile" in stopped.stderr) == (1, True)
    assert corpus_indices(engine) == []
    cli("load", "shop", pages_file(5))
    assert_loaded(engine, "shop", 5)


def test_no_other_write_brings_it_back(engine):
    stock(engine, "shop", topic_pages(1))
    corpus = Corpus.open(engine, "shop")
    key = corpus.page("soup 0").key
    found = engine.get(corpus.index, key)
    delete_corpus(engine, "shop")
    for write in (
        lambda: update_pages(corpus, [(key, {"restored": True})]),
        lambda: corpus.update(found, {"restored": True}),
        lambda: add_corrected(corpus, topic_page("New", "soup onion"), "Cooking"),
    ):
        with pytest.raises(ClassificoogleError, match="deleted meanwhile"):
            write()
    assert corpus_indices(engine) == []


def test_an_index_without_the_alias_gets_it_on_its_first_write(engine):
    stock(engine, "shop", topic_pages(1))
    corpus = Corpus.open(engine, "shop")
    for write in (
        lambda: update_pages(corpus, [(corpus.page("soup 0").key, {"restored": True})]),
        lambda: correct(corpus, "soup 0", "Music"),
    ):
        engine.client.indices.delete_alias(index=corpus.index, name=write_alias(corpus.index))
        write()
    assert (corpus.page("soup 0").restored, corpus.page("soup 0").label) == (True, "Music")


def test_what_an_earlier_release_brought_back_can_be_deleted(engine, cli):
    engine.client.index(index=engine.index_name("index1", "shop"), document={"stray": True})
    cli("delete", "corpus", "shop", "--yes")
    assert corpus_indices(engine) == []
