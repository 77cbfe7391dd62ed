"""A corpus that release 1.0.0 stored gets today's search, without a reload."""

from pathlib import Path

import pytest

from classificoogle.domain.progress import silent
from classificoogle.engine.corpus.refolding import refold
from classificoogle.engine.corpus.search import search as search_pages
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages
from tests.support.engine_proxy import EngineProxy, Reply
from tests.support.indices import restore_indices, sources
from tests.support.service import running_service, wait_for

AS_WRITTEN = ["DeepMind's", "Αθήνα", "ร้านอาหารไทย", "上海"]


@pytest.fixture
def index(engine):
    """The release's sample, in which the page "plain" has those words."""
    restore_indices(engine, Path(__file__).with_name("format-1"))
    index = engine.index_name("pages", "pages")
    [key] = [key for key, page in sources(engine, index).items() if page["id"] == "plain"]
    engine.client.update(index=index, id=key, doc={"body": " ".join(AS_WRITTEN)}, refresh=True)
    return index


def search(service, query):
    answer = service.get("/search", params={"q": query, "corpus": "pages"}).json()
    is_noted = any("earlier release" in note for note in answer["notes"])
    return [result["id"] for result in answer["results"]], is_noted


def test_the_first_search_brings_it_up_to_date_and_changes_nothing_else(engine, index):
    before = sources(engine, index)
    with running_service() as service:
        assert wait_for(lambda: not search(service, "keel")[1])
        for query in ("DeepMind", "ΑΘΗΝΑ", "อาหาร", *AS_WRITTEN):
            assert search(service, query) == (["plain"], False), query
        assert search(service, "海上") == ([], False)
        assert service.get("/jobs?kind=all").json()["jobs"] == []
    after = sources(engine, index)
    assert {
        key: {name: after[key][name] for name in page} for key, page in before.items()
    } == before


def test_so_it_does_with_pages_that_were_folded_by_earlier_rules(engine, index):
    [key] = [key for key, page in sources(engine, index).items() if page["id"] == "plain"]
    corpus = Corpus.open(engine, "pages")
    update_pages(corpus, [(key, {"body": "والعدس בירושלים ٢٥", "folded": "", "folding": 1})])
    assert search_pages(corpus, "والعدس בירושלים ٢٥").total == 1
    refold(corpus, silent)
    assert search_pages(corpus, "العدس ירושלים 25").total == 1


def test_a_service_that_may_not_write_searches_as_before_and_says_so(engine, index):
    with EngineProxy(engine.cluster) as proxy:
        refusal = Reply.error(403, "security_exception", "no permissions")
        proxy.answer = lambda sent: refusal if sent.method == "PUT" else proxy.forward(sent)
        with running_service(env=proxy.env) as service:
            for query in AS_WRITTEN:
                assert search(service, query) == (["plain"], True), query
            assert search(service, "DeepMind") == ([], True)
    assert sum(sent.method == "PUT" and "-jobs" in sent.path for sent in proxy.requests) == 1


def test_so_does_one_whose_index_is_blocked(engine, index):
    engine.client.indices.put_settings(index=index, settings={"index.blocks.write": True})
    with running_service() as service:
        assert search(service, "Αθήνα") == (["plain"], True)
