"""The pages drawn from a list to learn from, and what classifying the list then fetches."""

from collections import Counter

import pytest

from classificoogle.context import Context
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.sources import Columns
from classificoogle.indexer.sources.records import Record
from classificoogle.workflows.classifying import sample
from classificoogle.workflows.classifying.lists import classify_list
from classificoogle.workflows.classifying.options import ClassifyOptions
from classificoogle.workflows.classifying.sample import open_sample
from classificoogle.workflows.classifying.task import Records
from tests.support.datasets import WORDS_ALONE, fit_pages, labelled_page
from tests.support.pages import topic_pages
from tests.support.sites import Reply

CRAWLING = CrawlOptions(allow_private=True, delay=0, site_pages=2)


def listed(pages, **more):
    return Records(map(Record, pages), **more)


def drawn(path, pages, progress=silent):
    with open_sample(path / "sample") as opened:
        return list(opened.draw(listed(pages), CRAWLING, progress))


def test_a_sorted_list_is_drawn_from_evenly_and_without_its_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "MOST_PAGES", 90)
    pages = drawn(tmp_path, topic_pages(300))
    topics = Counter(page.id.partition("-")[0] for page in pages)
    assert (len({page.id for page in pages}), len(topics)) == (90, 3)
    assert min(topics.values()) > 20
    assert not any(page.label for page in pages)
    assert pages == drawn(tmp_path, topic_pages(300))


def test_large_pages_make_a_smaller_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_CHARACTERS", 1000)
    assert len(drawn(tmp_path, [Page(text="word " * 60)] * 10)) == 3


def test_no_link_is_fetched_twice_and_each_has_its_usual_answer(tmp_path, monkeypatch, sites):
    monkeypatch.setattr(sample, "MOST_PAGES", 10)
    pages, model = topic_pages(3), tmp_path / "m.model"
    examples = [labelled_page(p.id, p.label, p.id, html=p.html) for p in pages]
    fit_pages(examples, WORDS_ALONE).model.save(model)
    served = [sites.add({"/": f"{p.html}<a href=/more>é</a>", "/more": p.html}) for p in pages]
    broken = sites.add({"/gone": Reply(status=404), "/blank": "<p>"})
    links = [*(site.url() for site in served), served[0].url(), *map(broken.url, broken.routes)]
    entries = [Page(text="oven", id="own"), *(Page(url=link) for link in links)]

    def answers(source):
        found = []
        how = (Columns(), CRAWLING, ClassifyOptions())
        classify_list(Context(), str(model), source, found.append, *how, workers=1)
        return found

    with open_sample(tmp_path / "sample") as opened:
        assert 6 < len(list(opened.draw(listed(entries), CRAWLING, silent))) <= 10
        found = answers(listed(entries, fetched=opened.fetched()))
    assert [site.paths() for site in served] == [["/", "/more"]] * len(served)
    assert sorted(broken.paths()) == ["/blank", "/gone"]
    assert found == answers(listed(entries))
    assert not (tmp_path / "sample").exists()


def test_an_interrupted_drawing_goes_on_where_it_stopped(tmp_path, sites):
    served = [sites.add({"/": page.html}) for page in topic_pages(2)]
    links = [Page(url=site.url()) for site in served]

    def stop_at_the_last(stage, done=0, total=None):
        if done == total == len(links):
            raise InterruptedError

    with pytest.raises(InterruptedError):
        drawn(tmp_path, links, stop_at_the_last)
    assert {page.url for page in drawn(tmp_path, links)} == {site.url() for site in served}
    assert [site.paths() for site in served] == [["/"]] * len(served)
