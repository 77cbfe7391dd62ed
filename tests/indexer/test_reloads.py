"""Telling a reload from another source, where only ids name the pages."""

import random
from dataclasses import replace

import pytest

from classificoogle import load_model
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.store import Corpus
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler.corpus import crawl_corpus
from classificoogle.indexer.crawler.links import Links
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.outputs.corpus import write_corpus
from classificoogle.indexer.sources import read_pages
from classificoogle.workflows.loading import load
from classificoogle.workflows.review import give_feedback
from classificoogle.workflows.sources import Files, Index
from tests.support.cli import run_cli
from tests.support.corpora import write_jsonl
from tests.support.indices import make_index
from tests.support.pages import TOPICS, loaded
from tests.support.sites import Sites

pytestmark = pytest.mark.slow

WORDS = [word for words in TOPICS.values() for word in words]


def text(seed, words=WORDS):
    return " ".join(random.Random(str(seed)).choices(words, k=25))


def texts(name, count=6):
    return [text((name, number)) for number in range(count)]


def numbered(some, origin="export.csv"):
    return [
        Page(text=each, id=str(number), labels=Labels("Any"), origin=f"{origin}:{number}")
        for number, each in enumerate(some, 1)
    ]


def counts(corpus, pages):
    summary = load_pages(corpus, pages)
    return summary.added, summary.updated


def stored_texts(corpus):
    return sorted(page.text for page in corpus.scan())


def corrections(corpus):
    return {page.text: page.labels.correction for page in corpus.scan() if page.labels.correction}


def id_of(corpus, wanted):
    return next(page.id for page in corpus.scan() if page.text == wanted)


def crawl(corpus, links):
    with Links() as listed:
        assert not list(listed.read(links))
        crawl_corpus(corpus, listed, CrawlOptions(allow_private=True, delay=0))


MAY, JUNE = texts("may"), texts("june", 8)


def test_two_files_of_one_name_are_both_kept_and_each_can_be_loaded_again(engine, tmp_path):
    def load_as(name, some):
        rows = [{"id": page.id, "text": page.text} for page in numbered(some)]
        pages = load(Context(), "pages", Files([write_jsonl(tmp_path / name, rows)]), []).pages
        return pages.added, pages.updated

    load_as("export.jsonl", MAY)
    correct(corpus := Corpus.open(engine, "pages"), "2", "Mine")
    assert load_as("export.jsonl", JUNE) == (8, 0)
    correct(corpus, id_of(corpus, JUNE[1]), "Ours")
    assert corrections(corpus) == {MAY[1]: "Mine", JUNE[1]: "Ours"}

    may, june = [MAY[0], "Rewritten", *MAY[2:], "Added"], [JUNE[0], "Anew", *JUNE[2:7], "Last"]
    assert load_as("moved.jsonl", may) == (1, 6)
    assert load_as("renamed.jsonl", june) == (0, 8)
    assert stored_texts(corpus) == sorted(may + june)
    assert corrections(corpus) == {"Rewritten": "Mine", "Anew": "Ours"}


def test_no_order_of_loads_loses_a_page_or_moves_a_correction(engine):
    rng, corpus = random.Random(0), loaded(engine, [])
    files = {name: texts(name, size) for name, size in zip("abc", (4, 6, 5), strict=True)}
    load_pages(corpus, (page for name, some in files.items() for page in numbered(some, name)))
    for name, some in files.items():
        correct(corpus, id_of(corpus, some[1]), name)
    for step in range(10):
        names = rng.sample(sorted(files), rng.randint(1, 2))
        for name in names:
            files[name][rng.randrange(4)] = text((name, step, "edit"))
            files[name] += texts((name, step), rng.randint(0, 2))
        pages = [page for at, name in enumerate(names) for page in numbered(files[name], at)]
        load_pages(corpus, rng.sample(pages, len(pages)))

        assert stored_texts(corpus) == sorted(each for some in files.values() for each in some)
        assert corrections(corpus) == {some[1]: name for name, some in files.items()}


@pytest.mark.parametrize("edit", ["{} and so on", "Corrected: {}"])
def test_a_file_is_recognised_though_all_its_texts_were_touched(engine, edit):
    correct(corpus := loaded(engine, numbered(MAY)), "2", "Mine")
    load_pages(corpus, numbered(JUNE))

    assert counts(corpus, numbered(map(edit.format, MAY))) == (0, 6)
    assert corrections(corpus) == {edit.format(MAY[1]): "Mine"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Great phone, battery lasts two days", "Great phone, battery lasts three days"),
        ("Red wool socks, 12 euros", "Red wool socks, 14 euros"),
        ("这款手机的电池可以用两天", "这款手机的电池可以用三天"),
    ],
)
def test_one_short_row_that_was_edited_updates_its_page(engine, old, new):
    correct(corpus := loaded(engine, numbered([*MAY, old])), "7", "Mine")

    assert counts(corpus, numbered([*MAY, new])[-1:]) == (0, 1)
    assert corrections(corpus) == {new: "Mine"}


def test_a_template_or_a_shared_row_does_not_make_two_files_one(engine):
    template = " ".join(texts("template", 12))
    may, june = ([f"{template} {each}" for each in ["Test", *some]] for some in (MAY, JUNE))
    corpus = loaded(engine, numbered(may))

    assert counts(corpus, numbered(june)) == (8, 1)
    assert counts(corpus, numbered([f"{template} {text('one more')}"])) == (1, 0)


def test_nor_does_a_template_that_the_rest_of_the_corpus_lacks(engine):
    orders = [f"Thank you for your order, which is on its way to {city}" for city in WORDS[:4]]
    load_pages(corpus := loaded(engine, numbered(texts("first", 30))), numbered(orders[:3]))

    assert counts(corpus, numbered(orders[3:])) == (1, 0)


def test_nor_do_many_rows_that_say_nothing(engine):
    may, june = (["No comment"] * 20 + some for some in (MAY, JUNE))

    assert counts(loaded(engine, numbered(may)), numbered(june)) == (8, 20)


@pytest.mark.parametrize("shifted", [[*MAY[:4], "Put in", MAY[4]], [*MAY[:5], "Put in", MAY[5]]])
def test_rows_that_are_numbered_anew_keep_their_corrections(engine, shifted):
    correct(corpus := loaded(engine, numbered(MAY)), "5", "Mine")
    correct(corpus, "6", "Ours")

    assert [counts(corpus, numbered(shifted))[0] for _ in range(2)] == [1, 0]
    assert corrections(corpus) == {MAY[4]: "Mine", MAY[5]: "Ours"}


@pytest.mark.parametrize("name", ["e3e70682-c209-4cac-a29f-6fbed82c07cd", "0083f2aa677bde60"])
def test_a_uuid_or_a_hash_is_enough_to_know_a_page_by(engine, name):
    page = Page(text=MAY[0], id=name)

    assert counts(loaded(engine, [page]), [replace(page, text=JUNE[0])]) == (0, 1)


def test_a_file_with_urls_and_one_without_replace_nothing_of_each_other(engine):
    def with_urls(some, site):
        return [replace(page, url=f"https://{site}/{page.id}") for page in numbered(some)]

    corpus = loaded(engine, with_urls(MAY[:3], "a.test"))
    load_pages(corpus, numbered(JUNE))
    load_pages(corpus, with_urls(texts("july"), "b.test"))

    assert stored_texts(corpus) == sorted(MAY[:3] + JUNE + texts("july"))
    assert counts(corpus, numbered(MAY[:3])) == (0, 3)
    assert corpus.page("1").url == "https://a.test/1"


def test_a_crawled_link_does_not_replace_a_page_that_has_no_url(engine):
    corpus = loaded(engine, numbered(MAY[:1]))
    with Sites() as sites:
        crawl(corpus, [Page(url=sites.add({"/": "<p>Welcome to us"}).url(), id="1")])

    assert (corpus.page("1").text, corpus.summary().pages) == (MAY[0], 2)


def test_pages_that_a_release_stored_have_no_source_and_are_recognised(engine):
    correct(corpus := loaded(engine, numbered(MAY)), "2", "Mine")
    script = "ctx._source.remove('source'); ctx._source.remove('source_id')"
    engine.client.update_by_query(index=corpus.index, script={"source": script}, refresh=True)

    assert counts(corpus, numbered(JUNE)) == (8, 0)
    assert counts(corpus, numbered([MAY[0], "Rewritten", *MAY[2:]])) == (0, 6)
    assert corrections(corpus) == {"Rewritten": "Mine"}


def test_an_export_keeps_the_sources_apart(engine, tmp_path):
    load_pages(corpus := loaded(engine, numbered(MAY)), numbered(JUNE))
    write_corpus(corpus, export := tmp_path / "corpus.jsonl")
    copy = loaded(engine, read_pages(export), name="copy")

    assert set(copy.scan()) == set(corpus.scan())
    assert counts(corpus, read_pages(export)) == (0, 14)
    assert set(copy.scan()) == set(corpus.scan())
    assert counts(copy, numbered(["Rewritten", *JUNE[1:]])) == (0, 8)
    assert (
        counts(loaded(engine, numbered(texts("other")), name="other"), read_pages(export))[1] == 0
    )


def test_an_old_export_does_not_overwrite_a_later_correction(engine, tmp_path):
    correct(corpus := loaded(engine, numbered(MAY)), "1", "First thought")
    write_corpus(corpus, export := tmp_path / "corpus.jsonl")
    later = correct(corpus, "1", "Second thought")
    load_pages(corpus, read_pages(export))

    assert corpus.page("1").revision == later.revision


def test_a_second_file_that_was_loaded_in_part_is_finished(engine):
    load_pages(corpus := loaded(engine, numbered(MAY)), numbered(JUNE[:2]))

    assert counts(corpus, numbered(JUNE)) == (6, 2)
    assert counts(corpus, numbered([*JUNE[:4], "Rewritten", *JUNE[5:]])) == (0, 8)
    assert corpus.summary().pages == 14


def test_two_loads_at_once_replace_nothing_of_each_other(engine, tmp_path):
    corpus = loaded(engine, [])

    def overtaken():
        rows = [{"id": page.id, "text": page.text} for page in numbered(JUNE)]
        run_cli("load", "pages", write_jsonl(tmp_path / "june.jsonl", rows))
        yield from numbered(MAY)

    assert counts(corpus, overtaken()) == (6, 0)
    assert stored_texts(corpus) == sorted(MAY + JUNE)


def test_a_second_index_is_kept_and_edited_documents_update_their_pages(engine):
    def fill(name, some):
        return make_index(engine, name, {page.id: {"text": page.text} for page in numbered(some)})

    def load_index(*names):
        pages = load(Context(), "pages", Index(",".join(names)), []).pages
        return pages.added, pages.updated

    first, second = fill("a", MAY[:2]), fill("b", JUNE[:2])
    assert [load_index(second), load_index(first)] == [(2, 0), (2, 0)]
    correct(corpus := Corpus.open(engine, "pages"), "1", "Mine")
    for number in "12":
        engine.client.index(
            index=second, id=number, document={"text": f"New {number}"}, refresh=True
        )

    assert load_index(first, second) == (0, 4)
    engine.client.indices.delete(index=second)
    assert load_index(fill("b", texts("rebuilt", 2))) == (2, 0)
    assert corrections(corpus) == {"New 1": "Mine"}


def test_fit_learns_from_two_files_that_count_from_one(tmp_path):
    files = [
        write_jsonl(
            tmp_path / f"{topic}.jsonl",
            [{"id": n, "text": text(n, words), "category": topic} for n in range(1, 7)],
        )
        for topic, words in TOPICS.items()
    ]
    run_cli("fit", *files, "--output", tmp_path / "a.model")

    assert load_model(tmp_path / "a.model").info.pages == dict.fromkeys(TOPICS, 6)


def test_feedback_corrects_the_page_that_has_its_text(engine):
    load_pages(corpus := loaded(engine, numbered(MAY)), numbered(JUNE))
    sent = [
        Page(id="1", text=JUNE[0]),
        Page(id="2", text="Something else"),
        Page(id="3", text="From elsewhere", url="https://new.test/"),
        Page(id="4", text=f"Edited: {MAY[3]}"),
    ]
    for page in sent * 2:
        give_feedback(Context(), "pages", page, "Mine")

    assert set(corrections(corpus)) == {JUNE[0], "Something else", "From elsewhere", MAY[3]}
    assert corpus.summary().pages == 16


@pytest.mark.parametrize("how", ["load", "crawl"])
def test_a_source_without_split_or_site_leaves_them(engine, how):
    with Sites() as sites:
        url = sites.add({"/": "<p>Welcome to us"}).url()
        page = Page(text="Welcome", url=url, labels=Labels("Home", "Our shop", "test"))
        corpus, bare = loaded(engine, [page]), replace(page, labels=Labels("Start"))
        load_pages(corpus, [bare]) if how == "load" else crawl(corpus, [replace(bare, text=None)])

    assert corpus.page(url).labels == Labels("Start", "Our shop", "test")
    load_pages(corpus, [replace(page, labels=Labels(None, "Other", "train"))])
    assert corpus.page(url).labels == Labels("Start", "Other", "train")
