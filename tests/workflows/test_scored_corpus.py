"""A corpus of scores, from loading to a model that classifies it."""

import json

import pytest

import classificoogle
from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.search import search
from classificoogle.engine.external.fields import Fields
from classificoogle.fetching.options import CrawlOptions
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources import Columns
from classificoogle.methods.registry import Choices
from classificoogle.workflows.corpora import configure, export_corpus
from classificoogle.workflows.crawling import LinkList, crawl
from classificoogle.workflows.discovery import discover
from classificoogle.workflows.evaluating import evaluate
from classificoogle.workflows.loading import load
from classificoogle.workflows.relabelling import relabel
from classificoogle.workflows.sources import Files, Index
from tests.support.pages import loaded, topic_pages, trained
from tests.support.scored_pages import as_csv, scored_rows


@pytest.fixture
def context(engine):
    return Context(connect=lambda: engine)


def scored(text, score, **fields):
    return Page(text=text, labels=Labels(score=score), **fields)


def scores_in(corpus):
    return {page.id: page.score for page in corpus.scan()}


def code_of(work, *arguments):
    with pytest.raises(ClassificoogleError) as caught:
        work(*arguments)
    return caught.value.code


def test_the_commands_load_train_list_and_test(cli, engine, tmp_path):
    (seen := tmp_path / "seen.csv").write_text(as_csv(scored_rows()))
    (unseen := tmp_path / "unseen.csv").write_text(as_csv(scored_rows(11, 100)) + ",words,good")
    refused = cli("load", "edu", seen, "--category-column=grade", check=False)
    assert refused.returncode == 1
    assert "--score-column" in refused.stderr
    said = cli("load", "edu", seen, "--score-column=grade", "--variants=none").stderr
    assert "score from 'grade'" in said
    assert "30 pages and scores from 0 to 5, with a mean of 2.5." in said
    assert "Rank correlation on held-out folds of those pages: 0.9" in cli("train", "edu").stderr
    assert "Against the version before" in cli("retrain", "edu").stderr
    listed = cli("list").stdout
    assert "0 to 5" in listed
    assert "held out spearman" in listed
    tested = cli("test", "edu", "--on", unseen, "--score-column=grade", "--min-score=2.2", "--json")
    (model,) = json.loads(tested.stdout)["models"]
    assert "unseen.csv:13: bad_record: The score 'good'" in tested.stderr
    assert model["spearman"] > 0.9
    assert [(cut["cut"], cut["positives"]) for cut in model["cuts"]] == [(2.2, 6)]
    assert "--score-column" in cli("test", "edu", "--on", unseen, check=False).stderr


def test_scores_outlast_a_reload_and_an_export(context, tmp_path):
    pages = [scored("one", 3, id="a"), scored("two", 2.37, id="b"), scored("three", None, id="c")]
    corpus = loaded(context.engine, pages)
    summary = load_pages(
        corpus, [scored("one", 0, id="a"), scored("one", 5, id="a"), scored("two", None, id="b")]
    )
    assert summary.skipped.counts == {"label_conflict": 1}
    assert scores_in(corpus) == {"a": 0, "b": 2.37, "c": None}
    assert corpus.summary().unlabelled == 1
    assert load_pages(corpus, [scored("two", 4, id="copy")]).conflicts.counts.total() == 1

    export_corpus(context, "pages", file := tmp_path / "export.jsonl")
    load(context, "again", Files([file]), [])
    assert scores_in(context.corpus("again")) == scores_in(corpus)


def test_a_corpus_keeps_to_one_kind_of_label(context):
    of_scores = loaded(context.engine, [scored("one", 0)])
    of_categories = loaded(context.engine, topic_pages(1), name="topics")
    assert code_of(load_pages, of_scores, topic_pages(1)) == "mixed_labels"
    assert code_of(load_pages, of_categories, [scored("one", 0)]) == "mixed_labels"
    assert (of_scores.summary().pages, of_categories.summary().pages) == (1, 3)
    assert code_of(relabel, context, "pages", "0", "1") == "categories_only"
    assert code_of(discover, context, "pages") == "categories_only"
    assert code_of(evaluate, context, "pages", Choices()) == "categories_only"


def test_a_stored_answer_leaves_nothing_of_one_of_the_other_kind(context):
    corpus = loaded(context.engine, [scored(row["text"], row["grade"]) for row in scored_rows(8)])
    trained(loaded(context.engine, topic_pages(3), name="topics"), "centroid", "topics")
    configure(context, "pages", {}, model="topics")
    assert {hit.score for hit in search(corpus, "").hits} == {None}
    trained(corpus, "linear", "pages")
    hits = search(corpus, "").hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert {(hit.category, hit.confidence) for hit in hits} == {(None, None)}
    configure(context, "pages", {}, model="topics")
    assert {hit.score for hit in search(corpus, "").hits} == {None}


def test_links_bring_their_scores_and_an_edited_list_changes_them(context, sites, tmp_path):
    url, options = sites.add({"/": "<p>Some words</p>"}).url(), CrawlOptions(True, delay=0)
    for score in (2, 0):
        (links := tmp_path / "links.csv").write_text(f"url,grade\n{url},\n{url},{score}\n")
        crawl(context, "pages", LinkList(links, Columns(score="grade")), options, [])
        assert scores_in(context.corpus("pages")) == {url: score}


def test_an_index_gives_its_scores(context):
    index, rows = context.engine.index_name("theirs"), scored_rows(8)
    for row in rows:
        document = {"text": row["text"], "category": str(row["grade"])}
        context.engine.client.index(index=index, document=document)
    context.engine.refresh(index)
    assert code_of(load, context, "pages", Index(index)) == "scores_as_categories"
    load(context, "pages", Index(index, Fields(score="category")), [])
    assert sorted(scores_in(context.corpus("pages")).values()) == [row["grade"] for row in rows]


def test_python_refuses_labels_that_look_like_scores():
    texts, grades = zip(*((row["text"], row["grade"]) for row in scored_rows()), strict=True)
    with pytest.raises(ClassificoogleError, match="scores="):
        classificoogle.fit(list(texts), list(grades))
