"""A teacher's answers in a corpus: whose label counts, what they outlive, and what is paid for."""

import json
import random
import threading
from dataclasses import replace

import pytest

from classificoogle.context import Context
from classificoogle.domain.errors import ClassificoogleError
from classificoogle.domain.labels import Labels, TeacherAnswer
from classificoogle.engine.corpus import review
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.grouping import label_grouped
from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.teacher_answers import store_answers
from classificoogle.indexer.load import load_pages
from classificoogle.workflows.relabelling import relabel
from classificoogle.workflows.teaching.assignment import Assignment, last_assignment
from classificoogle.workflows.teaching.labelling import forget_answers, label_corpus, plan_labelling
from tests.support.pages import (
    TOPICS,
    loaded,
    topic_html,
    topic_of,
    topic_pages,
    trained,
    unlabelled,
)
from tests.support.teacher import LoopbackTeacher, error, topic_asked

NAMES = Assignment(100, {topic: f"all about {topic}" for topic in TOPICS})


@pytest.fixture
def server(monkeypatch):
    with LoopbackTeacher(topic_asked) as server:
        for name, value in server.settings.items():
            monkeypatch.setenv(name, value)
        yield server


def taught(corpus, answers):
    """Store these categories or scores, by id, as those of the model "big"."""
    pages = []
    for page_id, given in answers.items():
        answer = TeacherAnswer(
            "big", **{"score" if isinstance(given, float) else "category": given}
        )
        pages.append(replace(corpus.page(page_id), labels=Labels(teacher=answer)))
    store_answers(corpus, pages)


def test_the_answer_that_no_category_fits_cannot_be_relabelled(engine):
    corpus = loaded(engine, pages := unlabelled(topic_pages(1)))
    taught(corpus, {pages[0].id: None})
    correct(corpus, pages[1].id, "None of these")
    with pytest.raises(ClassificoogleError, match="keeps its name"):
        relabel(Context(), "pages", "none of these", "Other")
    assert Corpus.open(engine, "pages").relabellings == []


def test_a_person_s_label_counts_in_whatever_order_labels_come(engine):
    pages, rng = unlabelled(topic_pages(4)), random.Random(0)
    corpus, expected = loaded(engine, pages), {page.id: {} for page in pages}
    for _ in range(3):
        steps = {page: rng.choice(["teacher", "source", "person", "withdraw"]) for page in pages}
        doing = {step: [p for p in pages if steps[p] == step] for step in set(steps.values())}
        taught(corpus, {page.id: "teacher" for page in doing.get("teacher", [])})
        load_pages(corpus, [replace(p, labels=Labels("source")) for p in doing.get("source", [])])
        for page, step in steps.items():
            if step in ("person", "withdraw"):
                correct(corpus, page.id, "person" if step == "person" else None)
            expected[page.id][step.replace("withdraw", "person")] = step != "withdraw"
        ranked = ("person", "source", "teacher")
        labels = {key: next(filter(has.get, ranked), "") for key, has in expected.items()}
        assert {page.id: page.label for page in corpus.scan()} == labels
        summary, counted = corpus.summary(), list(labels.values())
        assert summary.categories == {name: counted.count(name) for name in counted if name}
        assert summary.model_labelled.get("big", 0) == counted.count("teacher")
        hits = search(corpus, "", size=20).hits
        assert {h.id for h in hits if h.teacher} == {k for k in labels if labels[k] == "teacher"}
    assert {"person", "source", "teacher"} == set(counted) - {""}


def test_an_answer_outlives_a_reload_of_the_same_text_only(engine):
    same, edited, tested, *_ = pages = unlabelled(topic_pages(3))
    corpus = loaded(engine, pages)
    taught(corpus, {page.id: "Robots" for page in (same, edited, tested)})
    again = [
        replace(same, html=f"{same.html}<script>ad()</script>"),
        replace(edited, html=topic_html("Baking", 99)),
        replace(tested, labels=Labels(split="test")),
    ]
    load_pages(corpus, again)
    assert [page.id for page in CorpusDataset(corpus).pages] == [same.id]
    assert corpus.summary().model_labelled == {"big": 1}


def test_an_index_of_an_earlier_release_takes_answers(engine, monkeypatch):
    from classificoogle.engine.connection import client

    definition = client.index_definition("pages")
    fields = definition["mappings"]["properties"]
    definition["mappings"]["properties"] = {k: v for k, v in fields.items() if "teacher" not in k}
    definition["mappings"]["_meta"]["format"] = 1
    with monkeypatch.context() as patch:
        patch.setattr(client, "index_definition", lambda _: definition)
        Corpus.create(engine, "pages")
    taught(corpus := loaded(engine, unlabelled(topic_pages(1))), {"Robots-0": "Robots"})
    assert corpus.summary().categories == {"Robots": 1}


@pytest.mark.parametrize("given", [("Baking", "Robots"), 0.0])
def test_an_export_keeps_whose_label_it_is(engine, cli, tmp_path, given):
    corpus = loaded(engine, unlabelled(topic_pages(1)))
    taught(corpus, {"Robots-0": given, "Baking-0": None})
    cli("export", "corpus", "pages", file := tmp_path / "pages.jsonl")
    assert "Model-labelled by big: 1 page." in cli("load", "copy", file, "--variants=1").stderr
    copy = Corpus.open(engine, "copy")
    assert {p.id: p.labels for p in copy.scan()} == {p.id: p.labels for p in corpus.scan()}
    assert copy.summary()[1:] == corpus.summary()[1:]
    records = map(json.loads, file.read_text().splitlines())
    assert {each["id"]: each["format"] for each in records} == {
        "Robots-0": 3,
        "Baking-0": 3,
        "Sailing-0": 2,
    }


def test_nothing_is_paid_for_twice(engine, server, tmp_path, monkeypatch):
    corpus, twelve = loaded(engine, unlabelled(topic_pages())), replace(NAMES, pages=12)
    assert (plan_labelling(Context(), "pages", twelve).preview.pages, server.asked) == (12, [])
    label_corpus(Context(), "pages", twelve)
    relabel(Context(), "pages", "Robots", "Machines")
    before = corpus.summary()
    assert (before.model_labelled, "Machines" in before.categories) == ({server.model: 12}, True)
    monkeypatch.setenv("CLASSIFICOOGLE_HOME", str(tmp_path))  # As on another machine.
    renamed = last_assignment(Corpus.open(engine, "pages"))
    assert renamed.categories["Machines"] == "all about Robots"
    for assignment in (twelve, renamed):
        assert label_corpus(Context(), "pages", assignment).account.reused == 12
        assert corpus.summary() == before
    assert forget_answers(Context(), "pages") == {server.model: 12}
    assert corpus.summary().unlabelled == 18
    label_corpus(Context(), "pages", NAMES)
    assert corpus.summary().categories == {"Baking": 6, "Machines": 6, "Sailing": 6}
    assert len(server.urls()) == len(set(server.urls())) == 18


def test_another_question_replaces_the_answers_once_it_has_its_own(engine, server):
    corpus = loaded(engine, unlabelled(topic_pages(3)))
    taught(corpus, {"Robots-0": "Old", "Robots-1": "Old"})
    rubric = Assignment(1, rubric="Score from 0 to 5.")
    assert plan_labelling(Context(), "pages", rubric).replaces == 2
    server.answer = lambda _: error(401, "No.")
    with pytest.raises(ClassificoogleError) as caught:
        label_corpus(Context(), "pages", rubric)
    assert (caught.value.code, corpus.summary().categories) == ("teacher_unauthorized", {"Old": 2})
    server.answer = lambda _: 0
    assert label_corpus(Context(), "pages", rubric).replaced == 2
    summary = corpus.summary()
    assert (summary.categories, summary.scores["pages"], summary.unlabelled) == ({}, 1, 8)


def test_a_teacher_outranks_a_group_and_not_a_person_who_answers_meanwhile(engine, server):
    corpus = loaded(engine, unlabelled(topic_pages(2)))
    label_grouped(corpus, {"Baking-0": "Group"}, "found")
    refusals, once = [], threading.Lock()

    def answer(asked):
        if once.acquire(blocking=False):
            correct(corpus, "Robots-0", "Mine")
            for second in (lambda *at: label_corpus(*at, NAMES), forget_answers):
                with pytest.raises(ClassificoogleError) as caught:
                    second(Context(), "pages")
                refusals.append(caught.value.code)
        return topic_asked(asked)

    server.answer = answer
    label_corpus(Context(), "pages", NAMES)
    assert refusals == ["corpus_in_use"] * 2
    assert corpus.summary().categories == {"Baking": 2, "Sailing": 2, "Mine": 1, "Robots": 1}
    assert correct(corpus, "Robots-0", None).label == "Robots"


def test_review_offers_the_differences_and_keeps_its_random_sample(engine):
    corpus = loaded(engine, unlabelled(topic_pages(16)))
    drawn = {page.id for page in corpus.scan() if review.is_in_random_sample(page)}
    answers = {page.id: topic_of(page.id) for page in corpus.scan()}
    wrong, wrong_drawn = min(answers.keys() - drawn), min(drawn)
    for page_id in (wrong, wrong_drawn):
        answers[page_id] = min(TOPICS.keys() - {answers[page_id]})
    taught(corpus, answers)
    assert trained(corpus, "linear", "pages").info.evaluation is None
    [hit] = review.disputed_pages(corpus).hits
    assert (hit.id, hit.label, hit.teacher) == (wrong, answers[wrong], "big")
    assert (hit.category, review.suspect_labels(corpus).total) == (topic_of(wrong), 0)
    queue = review.uncertain_pages(corpus)
    assert ({hit.id for hit in queue.hits}, set(queue.chosen_as)) == (drawn, {"random"})
    assert correct(corpus, queue.hits[0].id, "Robots").is_representative
    assert not correct(corpus, wrong, topic_of(wrong)).is_representative
    assert review.disputed_pages(corpus).total == 0
    correct(corpus, wrong, None)
    assert review.disputed_pages(corpus).total == 1


def test_the_command_labels_and_training_has_the_descriptions(
    engine, server, cli, tmp_path, with_encoder
):
    loaded(engine, unlabelled(topic_pages(3)))
    (file := tmp_path / "names.txt").write_text("Robots: machines\nBaking: bread\nSailing: boats\n")
    assert "Give one of" in cli("label", "pages", check=False).stderr
    dry = cli("label", "pages", "--categories", file, "--dry-run")
    assert ("machines" in dry.stdout, "9 pages" in dry.stderr, server.asked) == (True, True, [])
    said = cli("label", "pages", "--categories", file).stderr
    assert "900 input and 63 output tokens" in said
    assert "classificoogle train pages" in said
    assert f"9 by {server.model}" in cli("list", "corpora").stdout
    info = trained(Corpus.open(engine, "pages"), "linear", "pages").info
    assert info.descriptions == {"Robots": "machines", "Baking": "bread", "Sailing": "boats"}
    assert (info.evaluation, info.teacher["labelled"], len(server.asked)) == (None, 9, 9)
