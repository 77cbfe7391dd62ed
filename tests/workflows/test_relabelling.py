"""Which name a category gets after a relabelling, and during one."""

import json
from dataclasses import replace

import pytest

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.domain.relabelling import Relabelling
from classificoogle.engine.corpus.corrections import Seen, correct, undo
from classificoogle.engine.corpus.store import Corpus
from classificoogle.evaluation.precision import PrecisionTarget
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.crawler.corpus import crawl_corpus
from classificoogle.indexer.crawler.links import Links
from classificoogle.indexer.load import load_pages
from classificoogle.jobs.control import resume_jobs
from classificoogle.jobs.store import JobStore
from classificoogle.methods.contract import Recipe
from classificoogle.runtime import clock
from classificoogle.workflows import relabelling
from classificoogle.workflows.accepting import accept_groups
from classificoogle.workflows.loading import load
from classificoogle.workflows.relabelling import present_recipe, relabel
from classificoogle.workflows.review import give_feedback
from classificoogle.workflows.sources import Files
from classificoogle.workflows.testing import run_holdout_test
from tests.support.corpora import write_jsonl
from tests.support.jobs import ended, held_after, kill
from tests.support.pages import loaded, topic_pages, trained
from tests.support.sites import Sites

pytestmark = pytest.mark.slow


def story(name, category=None, file="old"):
    return Page(text=f"The story of {name}", id=name, labels=Labels(category), origin=f"{file}:1")


NEWS = [story("vote", "Politics"), story("film", "Showbiz"), story("open")]


def labels(engine):
    return {page.id: page.label for page in Corpus.open(engine, "pages").scan()}


def rename(old, new):
    return relabel(Context(), "pages", old, new)


def begin_renaming(corpus, old, new):
    """As a `relabel` leaves it that has not got to any page yet."""
    corpus.set_relabellings([*corpus.relabellings, Relabelling(old, new, clock.now())])


def answer(page, category):
    return give_feedback(Context(), "pages", Page(id=page), category)


def test_an_answer_during_a_relabelling_gets_the_new_name(engine):
    begin_renaming(loaded(engine, NEWS), "Politics", "World")

    assert answer("open", "Politics").label == "World"


def test_so_does_one_that_is_on_its_way_while_a_relabelling_runs_through(engine):
    opened_before = loaded(engine, NEWS)
    rename("Politics", "World")
    rename("Showbiz", "Politics")

    assert correct(opened_before, "open", "Politics").label == "World"
    assert labels(engine) == {"vote": "World", "film": "Politics", "open": "World"}


def test_so_do_groups_that_are_being_accepted(engine):
    loaded(engine, NEWS)

    def meanwhile(stage, *counts):
        if stage == "Labelling pages":
            rename("Politics", "World")

    accept_groups(Context(meanwhile), "pages", [("Politics", ["open"])])

    assert labels(engine)["open"] == "World"


def test_undo_does_not_bring_back_a_name_that_was_being_replaced(engine):
    corpus = loaded(engine, NEWS)
    answer("open", "Politics")
    begin_renaming(corpus, "Politics", "World")
    answered = answer("open", "Showbiz")
    rename("Politics", "World")

    assert undo(corpus, "open", Seen(answered.revision)).label == "World"


def test_an_interrupted_relabelling_is_finished_before_the_next(engine):
    begin_renaming(loaded(engine, NEWS), "Politics", "World")

    assert not rename("Showbiz", "Politics").merged
    assert labels(engine) == {"vote": "World", "film": "Politics", "open": ""}


@pytest.fixture
def is_large(monkeypatch):
    monkeypatch.setattr(relabelling, "_MOST_PAGES_AT_ONCE", 0)


@pytest.fixture
def started(engine, is_large, monkeypatch):
    loaded(engine, NEWS)
    monkeypatch.setattr(relabelling, "_SECONDS_TO_WAIT", 0)
    return relabelling.relabel_or_start(Context(), "pages", "Politics", "World")


def test_a_large_corpus_that_is_soon_relabelled_gets_the_usual_answers(
    engine, is_large, monkeypatch
):
    loaded(engine, NEWS)
    monkeypatch.setattr(relabelling, "_SECONDS_TO_WAIT", 120)

    done = relabelling.relabel_or_start(Context(), "pages", "Politics", "World")
    with pytest.raises(ClassificoogleError) as caught:
        relabelling.relabel_or_start(Context(), "pages", "Sport", "World")

    assert (done["pages"], done["corpus"]["categories"]) == (1, {"World": 1, "Showbiz": 1})
    assert (caught.value.code, JobStore(engine).recent(9)) == ("category_not_found", [])


def test_a_long_relabelling_keeps_others_out_and_goes_on_after_a_kill(engine, started):
    with pytest.raises(ClassificoogleError) as caught:
        rename("Showbiz", "Politics")
    kill(started)
    begin_renaming(Corpus.open(engine, "pages"), "Politics", "World")

    resume_jobs(Context())

    assert (caught.value.code, ended(engine, started).result["pages"]) == ("corpus_in_use", 1)
    assert [each[:2] for each in Corpus.open(engine, "pages").relabellings] == [
        ("Politics", "World")
    ]


def test_a_resumed_relabelling_counts_the_pages_from_before_the_kill(engine, is_large, monkeypatch):
    loaded(engine, NEWS)
    monkeypatch.setattr(relabelling, "_SECONDS_TO_WAIT", 0)
    with held_after(engine, lambda request: request.is_bulk) as (proxy, wait):
        with monkeypatch.context() as patch:
            patch.setenv("CLASSIFICOOGLE_ES_URL", proxy.url)
            job = relabelling.relabel_or_start(Context(), "pages", "Politics", "Showbiz")
        wait()
        kill(job)
    assert labels(engine)["vote"] == "Showbiz"

    resume_jobs(Context())

    result = ended(engine, job).result
    assert (result["pages"], result["merged"]) == (1, True)


def test_a_killed_relabelling_does_not_go_on_once_its_name_has_been_given_away(engine, started):
    kill(started)
    begin_renaming(Corpus.open(engine, "pages"), "Politics", "World")
    rename("Showbiz", "Politics")

    resume_jobs(Context())

    assert ended(engine, started).error["code"] == "cancelled"
    assert labels(engine) == {"vote": "World", "film": "Politics", "open": ""}


@pytest.mark.parametrize(
    ("renamings", "typed", "meant"),
    [
        ([("Politics", "World"), ("Showbiz", "Politics")], "Politics", "Politics"),
        ([("Politics", "World"), ("Showbiz", "Politics")], "Politics > TV", "Politics > TV"),
        ([("Politics", "World"), ("Showbiz", "Politics")], "Showbiz", "Politics"),
        ([("Politics", "World"), ("Showbiz", "Politics > TV")], "Politics", "Politics"),
        ([("Politics", "A > B"), ("A > B", "C"), ("Showbiz", "A")], "A > B", "C"),
        ([("Politics", "A"), ("Showbiz", "Politics"), ("Politics", "B")], "Politics", "B"),
    ],
)
def test_a_name_means_what_it_was_last_given_to(engine, renamings, typed, meant):
    loaded(engine, NEWS)
    for names in renamings:
        rename(*names)

    assert answer("open", typed).label == meant


@pytest.fixture
def reused(engine):
    loaded(engine, NEWS)
    rename("Politics", "World")
    rename("Showbiz", "Politics")
    return Corpus.open(engine, "pages")


def test_new_pages_get_the_category_that_has_their_name_now(engine, reused):
    new = [story("star", "Politics", "new"), story("poll", "World", "new")]
    wanted = {"vote": "World", "film": "Politics", "star": "Politics", "poll": "World"}
    for pages in (new, NEWS, [*new, *NEWS]):
        load_pages(reused, pages)
        assert labels(engine) == wanted | {"open": ""}


@pytest.mark.parametrize("url", [None, "https://news.test/"])
def test_new_pages_that_have_both_old_names_are_not_merged(engine, reused, url):
    june = [story("poll", "Politics", "june"), story("gala", "Showbiz", "june")]
    load_pages(reused, [replace(page, url=url and url + page.id) for page in june])

    assert [labels(engine)[page.id] for page in june] == ["World", "Politics"]


def test_new_pages_of_the_first_source_go_where_its_others_went(engine, tmp_path):
    def add(folder, name):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / folder / f"{name}.html").write_text(f"<title>{name}</title><p>All about it")

    add("old/Politics", "vote")
    add("old/Showbiz", "film")
    load(Context(), "pages", Files([tmp_path / "old"]), [])
    rename("Politics", "World")
    rename("Showbiz", "Politics")
    add("old/Politics", "ballot")
    add("new/Politics", "star")
    load(Context(), "pages", Files([tmp_path / "new", tmp_path / "old"]))

    found = {page.title: page.label for page in Corpus.open(engine, "pages").scan()}
    assert found == {"vote": "World", "ballot": "World", "film": "Politics", "star": "Politics"}


def test_crawled_links_follow_the_same_rule(engine):
    def crawl(*paths):
        with Links() as links:
            list(links.read(Page(url=site.url(p), labels=Labels("Politics")) for p in paths))
            options = CrawlOptions(allow_private=True, delay=0)
            crawl_corpus(Corpus.open(engine, "pages"), links, options)

    loaded(engine, NEWS[1:2])
    with Sites() as sites:
        site = sites.add({path: f"<p>All about {path}" for path in ("/vote", "/ballot", "/star")})
        crawl("/vote")
        rename("Politics", "World")
        rename("Showbiz", "Politics")
        crawl("/star")
        crawl("/ballot", "/vote")
        found = [labels(engine)[site.url(path)] for path in ("/vote", "/ballot", "/star")]

    assert found == ["World", "World", "Politics"]


def test_a_load_that_is_running_meanwhile_ends_with_the_new_names(engine):
    opened_before = loaded(engine, NEWS)
    rename("Politics", "World")
    rename("Showbiz", "Politics")
    load_pages(opened_before, [*NEWS[:2], story("poll", "Politics"), story("gala", "Showbiz")])

    assert Corpus.open(engine, "pages").summary().categories == {"World": 2, "Politics": 2}


@pytest.mark.parametrize("names", [("Politics", "Showbiz"), ("World", "Politics")])
def test_a_list_of_categories_may_have_the_old_names_or_the_new(engine, names):
    made = [Relabelling("Politics", "World", "1"), Relabelling("Showbiz", "Politics", "2")]
    described = dict(zip(names, ("votes", "films"), strict=True))

    recipe = present_recipe(Corpus.create(engine, "pages"), Recipe(descriptions=described), made)
    assert recipe.descriptions == {"World": "votes", "Politics": "films"}


def test_a_renamed_category_does_not_count_as_wrong(engine, cli, tmp_path):
    held_out = [
        replace(page, labels=page.labels._replace(split="test"))
        for page in topic_pages(9)
        if page.id[-1] > "5"
    ]
    corpus = loaded(engine, [*topic_pages(), *held_out])
    old = trained(corpus, "linear", "pages")
    rename("Robots", "Machines")
    rename("Baking", "Robots")
    new = trained(Corpus.open(engine, "pages"), "linear", "pages")
    today = {"Robots": "Machines", "Baking": "Robots", "Sailing": "Sailing"}
    renamed = [replace(page, labels=Labels(today[page.label])) for page in held_out]

    new.save(model_file := tmp_path / "pages.model")
    rows = [{"html": page.html, "category": page.label} for page in held_out]
    no_engine = {"CLASSIFICOOGLE_ES_URL": "", "CLASSIFICOOGLE_HOME": str(tmp_path)}
    file = write_jsonl(tmp_path / "test.jsonl", rows)
    done = cli("test", model_file, "--on", file, "--json", env=no_engine)
    assert json.loads(done.stdout)["models"][0]["accuracy"] == 1

    for source in (held_out, renamed, "pages"):
        card = run_holdout_test(
            Context(), [old, new], source, PrecisionTarget("Machines", 0.5), has_engine=True
        )
        assert [each.metrics.accuracy for each in card.evaluations] == [1, 1]
        assert [each.positives for each in card.operating_points] == [3, 3]
        assert not card.changes
        assert "lacks" not in " ".join(card.notes)
