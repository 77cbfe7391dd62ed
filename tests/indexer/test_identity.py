"""Which records are one page, within a load and from one load to the next."""

import gzip
from dataclasses import replace

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import correct
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler.corpus import crawl_corpus
from classificoogle.indexer.crawler.links import Links
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources.records.repeats import with_labels_added_up
from classificoogle.workflows.loading import load
from classificoogle.workflows.review import give_feedback
from classificoogle.workflows.sources import Files
from tests.support.cli import run_cli
from tests.support.corpora import write_jsonl
from tests.support.pages import loaded, topic_pages
from tests.support.sites import Sites

BREAD = Page(text="Knead the rye", url="https://a.test/#/bread", labels=Labels("Baking"))
ROSES = Page(text="Prune the roses", url="https://a.test/#/roses", labels=Labels("Garden"))
HOME = Page(text="Welcome to us", url="https://a.test/", labels=Labels("Home"), origin="h:1")
FIRST = replace(BREAD, id="1", url="https://a.test/", origin="a:1")
SECOND = replace(ROSES, id="1", url="https://b.test/", origin="b:1")


def held(corpus):
    return {page.id: (page.text, page.label) for page in corpus.scan()}


@pytest.mark.parametrize("added_up", [iter, with_labels_added_up])
@pytest.mark.parametrize("records", [(BREAD, ROSES), (FIRST, SECOND)])
def test_other_routes_and_other_urls_under_one_id_are_other_pages(records, added_up):
    dataset = MemoryDataset("pages", added_up(records))

    assert {(page.text, page.label) for page in dataset.read()} == {
        *(("Knead the rye", "Baking"), ("Prune the roses", "Garden"))
    }


@pytest.mark.parametrize("added_up", [iter, with_labels_added_up])
def test_without_urls_another_text_under_one_id_is_another_page(added_up):
    records = [replace(page, url=None) for page in (FIRST, SECOND, SECOND)]
    dataset = MemoryDataset("pages", added_up(records))

    assert sorted(page.label for page in dataset.pages) == ["Baking", "Garden"]
    assert dataset.skipped.counts == {"repeated": 1}


def test_a_page_that_was_stored_without_its_route_is_found_again(engine):
    corpus = loaded(engine, [replace(BREAD, url="https://a.test/")])
    correct(corpus, "https://a.test/", "Bread")

    first = load_pages(corpus, [ROSES, BREAD])
    second = load_pages(corpus, [replace(BREAD, text="Knead it more"), ROSES])

    assert [(each.added, each.updated) for each in (first, second)] == [(1, 1), (0, 2)]
    assert held(corpus) == {
        "https://a.test/": ("Knead it more", "Bread"),
        "https://a.test/#/roses": ("Prune the roses", "Garden"),
    }


def test_a_route_is_part_of_the_url_that_finds_a_page(engine):
    corpus = loaded(engine, [replace(HOME, id="1"), replace(BREAD, id="2")])

    assert [corpus.page(url).id for url in ("a.test/#/bread", "a.test/#top")] == ["2", "1"]
    with pytest.raises(ClassificoogleError, match="has no page"):
        corpus.page(ROSES.url)


def released(engine, page):
    """A corpus with this page corrected, as release 1.0.0 stored it."""
    corpus = loaded(engine, [replace(page, url=page.url.partition("#")[0])])
    key = correct(corpus, page.url.partition("#")[0], "Bread").key
    document = engine.get(corpus.index, key)["_source"]
    del document["bytes"]
    engine.client.index(index=corpus.index, id=key, document=document, refresh=True)
    return corpus


@pytest.mark.parametrize("loads", [[[BREAD], [HOME]], [[BREAD, HOME]]])
def test_a_home_page_leaves_its_url_to_the_route_that_has_it_as_an_id(engine, loads):
    corpus = released(engine, BREAD)

    summaries = [load_pages(corpus, pages) for pages in (*loads, [HOME, BREAD])]
    give_feedback(Context(), "pages", Page(url=HOME.url), "Start")

    assert "another page has their id" in summaries[-2].surprises.lines[0]
    assert held(corpus) == {
        "https://a.test/": ("Knead the rye", "Bread"),
        "https://a.test/#": ("Welcome to us", "Start"),
    }


def test_so_does_a_crawled_one(engine):
    with Sites() as sites, Links() as links:
        url = sites.add({"/": "<p>Welcome to us"}).url()
        corpus = released(engine, bread := replace(BREAD, url=f"{url}#/bread"))
        load_pages(corpus, [bread])
        assert not list(links.read([Page(url=f"{url}#/start", labels=HOME.labels)]))
        crawl_corpus(corpus, links, CrawlOptions(allow_private=True, delay=0))

    assert held(corpus) == {url: ("Knead the rye", "Bread"), f"{url}#": (None, "Home")}
    assert corpus.page(f"{url}#").url == url


def test_a_correction_is_said_to_stay_on_a_url_that_may_lack_its_route(engine):
    corpus = released(engine, BREAD)

    summary = load_pages(corpus, [HOME, BREAD])

    assert summary.surprises.lines[0].endswith("keep a correction: 1. The first is h:1.")
    assert held(corpus)[BREAD.url] == ("Knead the rye", "Baking")
    assert not load_pages(corpus, [replace(HOME, text="Welcome back")]).surprises.lines


@pytest.mark.parametrize("url", [SECOND.url, ROSES.url])
def test_feedback_tells_apart_two_records_with_one_id(engine, url):
    second = replace(SECOND, url=url)
    corpus = loaded(engine, [FIRST, second])

    assert give_feedback(Context(), "pages", second, "A").id == url
    assert give_feedback(Context(), "pages", Page(url=url), "B").id == url
    with pytest.raises(ClassificoogleError, match="Give only one"):
        give_feedback(Context(), "pages", replace(second, text=None), "C")
    moved = replace(FIRST, url="https://c.test/")
    assert give_feedback(Context(), "pages", moved, "Bread").id == "1"

    assert held(corpus) == {"1": ("Knead the rye", "Bread"), url: ("Prune the roses", "B")}


def test_a_second_file_that_counts_from_one_replaces_nothing(engine):
    corpus = loaded(engine, [FIRST])
    correct(corpus, "1", "Bread")

    summary = load_pages(corpus, [SECOND])
    again = load_pages(corpus, [SECOND, replace(FIRST, text="Knead it more")])
    moved = load_pages(corpus, [replace(FIRST, text="Knead it more", url="https://c.test/")])

    assert [(each.added, each.updated) for each in (summary, again, moved)] == [
        (1, 0),
        (0, 2),
        (0, 1),
    ]
    assert summary.surprises.lines[0].endswith("another page has their id: 1. The first is b:1.")
    assert held(corpus) == {
        "1": ("Knead it more", "Bread"),
        "https://b.test/": ("Prune the roses", "Garden"),
    }


def test_a_link_gives_up_an_id_that_another_link_or_page_has():
    urls = {"https://a.test/": "1", "https://b.test/": "1", "https://c.test/": "2"}
    with Links() as links:
        assert not list(links.read(Page(url=url, id=number) for url, number in urls.items()))
        links.give_up_taken_ids([FIRST, Page(id="2", url="https://other.test/")])

        assert [links.get(position).id for position in (1, 2, 3)] == ["1", None, None]
        assert links.ids_taken == 2


@pytest.fixture
def cut_file(tmp_path):
    rows = [{"html": page.html, "label": page.label} for page in topic_pages(20)]
    packed = gzip.compress(write_jsonl(tmp_path / "whole.jsonl", rows).read_bytes())
    (tmp_path / "cut.jsonl.gz").write_bytes(packed[:-100])
    return tmp_path / "cut.jsonl.gz"


def test_a_cut_file_is_loaded_up_to_the_cut_and_the_load_fails(engine, cut_file):
    report = load(Context(connect=lambda: engine), "pages", Files([cut_file]), [])

    assert report.error.code == "damaged_source"
    assert report.corpus.pages > 20
    assert report.source_summary == [
        f"Read {report.corpus.pages} records from {cut_file}: html from 'html'; "
        "category from 'label'."
    ]


def test_fit_writes_its_model_from_a_cut_file_and_fails(cut_file, tmp_path):
    done = run_cli("fit", cut_file, "--output", tmp_path / "a.model", check=False)

    assert (done.returncode, (tmp_path / "a.model").exists()) == (1, True)
    assert "category from 'label'." in done.stderr
    assert "Only part of the input was read" in done.stderr


def test_feedback_is_refused_where_id_and_url_disagree(engine):
    corpus = loaded(engine, [FIRST, replace(SECOND, id="2"), Page(id="3", text="No address")])

    for page_id, url in [("1", SECOND.url), ("1", "https://new.test/"), ("3", SECOND.url)]:
        with pytest.raises(ClassificoogleError, match="Give only one"):
            give_feedback(Context(), "pages", Page(id=page_id, url=url), "A")
    assert corpus.summary().corrected == 0
