import subprocess
import time
from dataclasses import replace

import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page, Skip
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.set_aside import restore, set_aside_pages
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import variant_index
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.outputs.corpus import write_corpus
from classificoogle.indexer.sources import read_pages
from classificoogle.workflows.loading import load
from classificoogle.workflows.sources import Files
from tests.support.cli import COMMAND
from tests.support.corpora import write_jsonl
from tests.support.pages import loaded, topic_html, topic_pages

ROBOT = Page(
    html=topic_html("Robots", 0), url="https://a.example/", origin="f:1", labels=Labels("Robots")
)
ERROR = Page(
    html="<title>404 Not Found</title><h1>Not Found</h1>", id="error", labels=Labels("Robots")
)


def variant_categories(corpus):
    hits = (hit for v in corpus.variants for hit in corpus.engine.scan(variant_index(corpus, v)))
    return [hit["_source"]["category"] for hit in hits]


def test_a_new_category_replaces_the_old_one_everywhere(engine):
    corpus = loaded(engine, [ROBOT], ["1", "5"])
    summary = load_pages(corpus, [replace(ROBOT, url="HTTPS://A.example#x", labels=Labels("Toys"))])
    assert (summary.added, summary.updated) == (0, 1)
    assert corpus.summary().categories == {"Toys": 1}
    assert variant_categories(corpus) == ["Toys", "Toys"]


def test_a_reload_erases_neither_a_label_nor_a_correction(engine):
    corpus = loaded(engine, [ROBOT], ["1"])
    load_pages(corpus, [replace(ROBOT, labels=Labels())])
    assert variant_categories(corpus) == ["Robots"]
    correct(corpus, "a.example", "Toys")
    load_pages(corpus, [ROBOT])
    assert (
        [page.label for page in CorpusDataset(corpus).pages]
        == variant_categories(corpus)
        == ["Toys"]
    )


def test_the_first_label_wins_and_each_skip_has_its_reason(engine):
    corpus = loaded(engine, [])
    summary = load_pages(
        corpus,
        [
            replace(ROBOT, labels=Labels(), origin="f:0"),
            ROBOT,
            replace(ROBOT, origin="f:2"),
            replace(ROBOT, labels=Labels("Toys"), origin="f:3"),
            Page(html=b"%PDF-1.7\n\x00\x01", origin="f:4", labels=Labels("Robots")),
            Page(url="https://b.example/", origin="f:5"),
            Page(text="words", origin="f:6", labels=Labels("c" * 501)),
            Skip("f:7", "bad_record", "Not JSON."),
        ],
    )
    assert [(skip.origin, skip.code) for skip in summary.skipped.examples] == [
        ("f:2", "repeated"),
        ("f:3", "label_conflict"),
        ("f:4", "not_html"),
        ("f:5", "bad_record"),
        ("f:6", "bad_record"),
        ("f:7", "bad_record"),
    ]
    assert corpus.summary()[1:3] == (1, {"Robots": 1})


def test_a_page_without_id_or_url_is_known_by_its_content(engine):
    corpus = loaded(engine, [Page(html="<p>café", labels=Labels("A"))])
    load_pages(corpus, [Page(html="<p>café".encode("utf-8-sig"), labels=Labels("B"))])
    assert corpus.summary().categories == {"B": 1}


def test_a_placeholder_is_no_url(engine):
    urls = ["n/a", "n/a", "-", "-", "unknown", "N.A."]
    corpus = loaded(engine, [Page(text=f"page {n}", url=url) for n, url in enumerate(urls)])
    assert [(page.url, page.labels.site) for page in corpus.scan()] == [(None, None)] * len(urls)


def test_odd_strings_are_stored_as_typed(engine):
    name = "=Arts/Café <b> & *"
    corpus = loaded(
        engine, [Page(text="broken \ud800 pair", id="x" * 2000, labels=Labels(name))], ["1"]
    )
    assert corpus.page("x" * 2000).text == "broken \ufffd pair"
    assert variant_categories(corpus) == [name]


def test_a_correction_joins_the_category_that_looks_the_same(engine):
    corpus = loaded(
        engine, [Page(text="menu", labels=Labels("Caf\xe9")), Page(text="cups", id="cups")]
    )
    correct(corpus, "cups", " Cafe\u0301\u200b")
    assert corpus.summary().categories == {"Caf\xe9": 2}


def test_junk_and_duplicates_are_set_aside_until_restored(engine):
    twin = replace(ROBOT, url="https://b.example/")
    corpus = loaded(
        engine, [ROBOT, twin, ERROR, Page(html="<script>1</script>", labels=Labels("Robots"))]
    )
    assert sorted(page.reason for page in set_aside_pages(corpus)) == [
        "duplicate",
        "error_page",
        "no_text",
    ]
    assert sum(page.usable for page in CorpusDataset(corpus).pages) == 1
    assert restore(corpus, ["error"], "duplicate") == 2
    load_pages(corpus, [ROBOT, twin, ERROR])
    assert sum(page.usable for page in CorpusDataset(corpus).pages) == 3
    assert corpus.summary().set_aside == {"no_text": 1}


def test_a_duplicate_is_released_when_its_original_changes(engine):
    corpus = loaded(engine, [ROBOT, replace(ROBOT, url="https://b.example/")])
    (aside,) = set_aside_pages(corpus)
    load_pages(corpus, [replace(ROBOT, url=aside.duplicate_of, html="<p>something else")])
    assert corpus.summary().set_aside == {}


def test_an_unreadable_test_page_is_kept_to_count_as_wrong(engine):
    corpus = loaded(
        engine, [Page(html=b"%PDF-1.7\n\x00", id="p", labels=Labels("A", split="test"))]
    )
    assert [(page.labels.split, page.usable) for page in CorpusDataset(corpus).pages] == [
        ("test", False)
    ]


def test_an_exported_corpus_loads_back_whole(engine, tmp_path):
    extra = [
        ERROR,
        Page(text="plain\u2028wörds", labels=Labels(site="s", split="test")),
        Page(html="", id="empty"),
    ]
    corpus = loaded(engine, [*topic_pages(2), *extra])
    correct(corpus, "Robots-0", "Toys")
    restore(corpus, ["error"], None)
    for name in ("plain.jsonl", "small.jsonl.gz", "smaller.jsonl.xz"):
        assert write_corpus(corpus, tmp_path / name) == 9
        copy = loaded(engine, read_pages(tmp_path / name), name=name.split(".")[0])
        assert set(copy.scan()) == set(corpus.scan())
        assert copy.page("Robots-0").labels.correction == "Toys"


@pytest.mark.slow
def test_a_killed_load_is_finished_by_running_it_again(engine, cli, tmp_path):
    rows = [{"id": p.id, "html": p.html, "category": p.label} for p in topic_pages(1500)]
    source = write_jsonl(tmp_path / "pages.jsonl", rows)
    corpus = loaded(engine, [], ["1"])
    with subprocess.Popen([*COMMAND, "load", "pages", "-"], stdin=subprocess.PIPE) as load:
        load.stdin.write(source.read_bytes()[:-50_000])
        load.stdin.flush()
        deadline = time.monotonic() + 120
        while not CorpusDataset(corpus).pages and time.monotonic() < deadline:
            time.sleep(0.1)
        load.kill()
    assert 0 < len(CorpusDataset(corpus).pages) < len(rows)
    cli("load", "pages", source)
    assert (
        Corpus.open(engine, "pages").summary().pages == len(variant_categories(corpus)) == len(rows)
    )


def test_the_list_of_skipped_records_never_replaces_their_source(engine, tmp_path):
    source = write_jsonl(tmp_path / "pages.jsonl", [{"text": "robot"}])
    before = source.read_bytes()
    with pytest.raises(ClassificoogleError, match="replace an input"):
        load(Context(), "c", Files([source]), skipped=source)
    assert source.read_bytes() == before
