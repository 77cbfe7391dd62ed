"""A corpus is deleted while something writes to it."""

import pytest

from classificoogle import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.engine.connection.client import Engine, write_alias
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.corpus.corrections import add_corrected, correct
from classificoogle.engine.corpus.crawl_log import CrawlLog
from classificoogle.engine.corpus.store import Corpus, delete_corpus
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.engine.corpus.variants import repair
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler.corpus import crawl_corpus
from classificoogle.indexer.crawler.links import Links
from tests.support.indices import assert_loaded
from tests.support.pages import loaded, trained
from tests.support.sites import Reply, Sites
from tests.support.topics import stock, topic_page, topic_pages


def corpus_indices(engine):
    return list(engine.client.indices.get_alias(index=f"{engine.prefix}-*-shop"))


@pytest.mark.parametrize("nth_write", [1, 2])
def test_a_load_stops_and_leaves_the_name_free(engine, proxy, cli, pages_file, nth_write):
    def delete_first(request):
        if request.is_bulk and sum(each.is_bulk for each in proxy.requests) == nth_write:
            delete_corpus(engine, "shop")
        return proxy.forward(request)

    proxy.answer = delete_first
    stopped = cli("load", "shop", pages_file(20), env=proxy.env, check=False)
    assert (stopped.returncode, "deleted meanwhile" in stopped.stderr) == (1, True)
    assert corpus_indices(engine) == []
    cli("load", "shop", pages_file(5))
    assert_loaded(engine, "shop", 5)


@pytest.mark.parametrize("before", ["PUT /{}-index", "/_mget", "/_bulk", "/_mtermvectors"])
def test_training_stops_and_leaves_the_name_free(engine, proxy, before):
    def delete_first(request):
        if before.format(engine.prefix) in f"{request.method} {request.path}":
            proxy.answer = proxy.forward
            delete_corpus(engine, "shop")
        return proxy.forward(request)

    loaded(engine, topic_pages(3), name="shop")
    proxy.answer = delete_first
    with pytest.raises(ClassificoogleError) as stopped:
        trained(Corpus.open(Engine(Cluster(proxy.url)), "shop"), "centroid", "shop")
    assert (stopped.value.code, corpus_indices(engine)) == ("corpus_not_found", [])


def test_a_crawl_stops_and_leaves_the_name_free(engine):
    def delete_first(request):
        delete_corpus(engine, "shop")
        return Reply(status=404)  # So that the link's outcome is the only write.

    corpus = loaded(engine, [], name="shop")
    with Sites() as sites, Links() as links:
        assert not list(links.read([Page(url=sites.add({"/": delete_first}).url())]))
        with pytest.raises(ClassificoogleError) as stopped:
            crawl_corpus(corpus, links, CrawlOptions(allow_private=True, delay=0))
    assert (stopped.value.code, corpus_indices(engine)) == ("corpus_not_found", [])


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
        lambda: corpus.configure(model="shop"),
        corpus.summary,
        lambda: repair(corpus, "1"),
        lambda: CrawlLog(corpus).ensure_index(),
        lambda: CrawlLog(corpus).relabel([("https://a.test/", "Music")]),
    ):
        with pytest.raises(ClassificoogleError, match="deleted meanwhile") as stopped:
            write()
        assert stopped.value.code == "corpus_not_found"
    assert corpus_indices(engine) == []


def test_a_variant_that_is_made_during_the_deletion_goes_too(engine, proxy):
    def repair_first(request):
        if request.method == "DELETE" and corpus.index in request.path:
            repair(corpus, "1")
        return proxy.forward(request)

    corpus = loaded(engine, [], name="shop")
    proxy.answer = repair_first
    delete_corpus(Engine(Cluster(proxy.url)), "shop")
    assert corpus_indices(engine) == []


def test_an_index_without_the_alias_gets_it_on_its_first_write(engine, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_RETRY_SECONDS", "0")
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
