"""What a person's corrections do to training, and to the figures that it reports."""

import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.answers import count_corrected_since, count_withdrawn_since
from classificoogle.engine.corpus.corrections import Seen, correct, undo
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.holds import Reviewer
from classificoogle.engine.corpus.predictions import update_predictions
from classificoogle.engine.corpus.review import (
    FEWEST_TO_CHOOSE_FROM,
    answers_until_measured,
    is_in_random_sample,
    queue_basis,
    uncertain_pages,
)
from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.set_aside import set_aside_pages
from classificoogle.engine.models import ModelStore
from classificoogle.evaluation.split import choose_split
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.sources import read_pages
from classificoogle.methods.registry import Choices
from classificoogle.reading.cleaning import clean
from classificoogle.runtime import clock
from classificoogle.workflows.corpora import configure, export_corpus
from classificoogle.workflows.learning import learning
from classificoogle.workflows.review import choose_pages, give_feedback, take_pages
from classificoogle.workflows.training import plan_training, train
from tests.support.corpora import write_jsonl
from tests.support.pages import (
    TOPICS,
    loaded,
    topic_html,
    topic_of,
    topic_pages,
    trained,
    unlabelled,
)

pytestmark = pytest.mark.slow

PAGES = topic_pages()
SIZES = {"Baking": 6, "Robots": 6, "Sailing": 6}
MOVED = {"Baking": 7, "Robots": 5, "Sailing": 6}
TWIN = replace(PAGES[0], id="twin", url=None)


def learned(corpus):
    return trained(corpus, "centroid", "pages").info


@pytest.mark.parametrize("corrected", ["twin", "Robots-0"])
def test_of_two_copies_the_corrected_one_is_learned(engine, corrected):
    corpus = loaded(engine, [*PAGES, TWIN])
    correct(corpus, corrected, "Baking")
    info = learned(corpus)
    assert info.pages == MOVED
    assert any("conflict of labels: 1" in note for note in info.notes)
    assert [page.duplicate_of for page in set_aside_pages(corpus)] == [corrected]
    load_pages(corpus, [*PAGES, TWIN])
    assert learned(corpus).pages == MOVED


@pytest.mark.parametrize("order", [["twin", "Robots-0"], ["Robots-0", "twin"]])
def test_of_two_corrected_copies_the_later_wins_also_after_an_export(engine, order, tmp_path):
    corpus = loaded(engine, [*PAGES, TWIN])
    correct(corpus, order[0], "Sailing")
    correct(corpus, order[1], "Baking")
    export_corpus(Context(), "pages", tmp_path / "pages.jsonl")
    copy = loaded(engine, read_pages(tmp_path / "pages.jsonl"), name="copy")
    assert learned(corpus).pages == learned(copy).pages == MOVED


def test_feedback_as_html_alone_corrects_the_stored_page(engine):
    corpus = loaded(engine, PAGES)
    stored = give_feedback(Context(), "pages", Page(PAGES[0].html), "Baking")
    assert (stored.id, corpus.summary().pages, learned(corpus).pages) == ("Robots-0", 18, MOVED)


@pytest.mark.parametrize("number", range(4))
def test_feedback_with_the_same_words_in_other_markup_wins(engine, number):
    corpus = loaded(engine, PAGES)
    give_feedback(Context(), "pages", Page(f"{PAGES[0].html}<!-- {number} -->"), "Baking")
    assert learned(corpus).pages == MOVED


def test_a_correction_brings_back_a_page_that_was_taken_for_junk(engine):
    page = Page("<title>Page not found</title><p>A novel of the oven", id="novel")
    corpus = loaded(engine, [*PAGES, page])
    correct(corpus, "novel", "Baking")
    info = learned(corpus)
    assert (info.pages["Baking"], info.learned_junk, search(corpus, "novel").total) == (7, [], 1)
    correct(corpus, "novel", None)
    assert (learned(corpus).pages, search(corpus, "novel").total) == (SIZES, 0)


def test_load_and_fit_report_one_text_under_two_labels(engine, cli, tmp_path):
    rows = [{"id": page.id, "html": page.html, "category": page.label} for page in PAGES]
    source = write_jsonl(tmp_path / "a.jsonl", [*rows, rows[0] | {"id": "b", "category": "Baking"}])
    assert "label_conflict" in cli("load", "c", source, "--variants", "none").stderr
    assert "conflict of labels: 1" in cli("fit", source, "--output", tmp_path / "m").stderr


@pytest.fixture
def mostly_unlabelled(engine):
    few = topic_pages(3)
    corpus = loaded(
        engine, [p if p in few else replace(p, labels=Labels()) for p in topic_pages(80)]
    )
    learned(corpus)
    return corpus


def answer(corpus, hit):
    return correct(corpus, hit.id, topic_of(hit.id))


def test_the_queue_has_every_page_once_and_a_quarter_of_its_head_at_random(mostly_unlabelled):
    queues = [uncertain_pages(mostly_unlabelled, start, 50) for start in range(0, 250, 50)]
    assert len({hit.id for queue in queues for hit in queue.hits}) == queues[0].total == 231
    assert queues[0].chosen_as[:8] == ["uncertain", "uncertain", "uncertain", "random"] * 2


def test_accuracy_is_estimated_from_pages_that_were_not_picked_for_being_hard(
    engine, mostly_unlabelled, tmp_path
):
    corpus, chosen = mostly_unlabelled, Counter()

    def review(count):
        """One at a time, and as a client that does not say how a page was chosen."""
        for _ in range(count):
            _, [hit], [chosen_as] = uncertain_pages(corpus, 0, 1)
            assert answer(corpus, hit).chosen_as == chosen_as
            chosen[chosen_as] += 1

    review(20)
    info = learned(corpus)
    assert info.evaluation is None
    assert "no estimate of accuracy yet" in info.warnings[0]
    review(28)
    assert chosen == {"uncertain": 36, "random": 12}
    assert learned(corpus).evaluation["pages"] == 9 + 12

    export_corpus(Context(), "pages", tmp_path / "pages.jsonl")
    copy = loaded(engine, read_pages(tmp_path / "pages.jsonl"), name="copy")
    assert Counter(page.chosen_as for page in CorpusDataset(copy).pages) == chosen | Counter(
        {None: 9}
    )


def test_once_every_page_is_reviewed_all_count(engine):
    few = topic_pages(2)
    corpus = loaded(engine, [p if p in few else replace(p, labels=Labels()) for p in PAGES])
    learned(corpus)
    for hit in uncertain_pages(corpus).hits:
        answer(corpus, hit)
    assert learned(corpus).evaluation["pages"] == 18


def test_with_no_model_the_first_pages_are_of_every_subject_however_small(engine):
    pages = [p for p in topic_pages(60) if p.label == "Robots"] + topic_pages(8)[8:]
    loaded(engine, unlabelled(pages))
    choose_pages(Context(), "pages")
    (queue, _), job = take_pages(Context(), "pages", "uncertain", Reviewer("ann"), 3)
    assert {topic_of(hit.id) for hit in queue.hits} == set(TOPICS)
    assert (queue.chosen_as, job) == (["varied"] * 3, None)


def test_no_pages_are_chosen_where_only_random_ones_wait(engine):
    pages = (clean(page)[0] for page in unlabelled(topic_pages(140)))
    corpus = loaded(engine, filter(is_in_random_sample, pages))
    (queue, _), job = take_pages(Context(), "pages", "uncertain", Reviewer("ann"), 2)
    assert queue.total == corpus.summary().pages > FEWEST_TO_CHOOSE_FROM
    assert (queue.chosen_as, job) == (["random"] * 2, None)


def test_pages_are_chosen_anew_once_a_new_version_has_classified_them(engine):
    corpus = loaded(engine, PAGES + unlabelled(topic_pages(8)[-2:]))
    first = learned(corpus)
    learned(corpus)
    ModelStore(engine).activate(str(first.reference), "activate")
    before = queue_basis(corpus)
    update_predictions(Context().corpus("pages"))
    assert queue_basis(corpus) != before


def test_training_from_review_never_replaces_another_corpuss_model(engine):
    shop, archive = (loaded(engine, PAGES, name=name) for name in ("shop", "archive"))
    trained(shop, "centroid", "shop")
    configure(Context(), "archive", {}, model="shop")
    correct(archive, "Robots-0", "Baking")
    before = learning(Context(), "archive")
    assert (before.model, before.answers, before.awaiting, before.curve) == (None, 1, 1, [])
    assert before.classifier.startswith("shop@")
    trained(shop, "centroid", "archive")
    assert learning(Context(), "archive") == before
    assert learning(Context(), "shop").model == "shop"


def test_an_answer_given_while_a_training_runs_awaits_the_next(engine):
    corpus, stages = loaded(engine, PAGES), []

    def progress(stage, done=0, total=None):
        if not stages:
            stages.append(correct(corpus, "Robots-0", "Baking"))

    info = train(Context(progress), plan_training(Context(), "pages", Choices())).info
    assert (info.pages, learning(Context(), "pages").awaiting) == (SIZES, 1)


def test_an_answer_awaits_training_exactly_while_it_is_not_the_one_that_was_learned(engine):
    corpus, draw = loaded(engine, unlabelled(PAGES[:1])), random.Random(3)
    page, undoable, trainings = corpus.page(PAGES[0].id), 0, []
    for _ in range(14):
        trainings.append((clock.now(), page.revision, page.label))
        if undoable and draw.random() < 0.5:
            page, undoable = undo(corpus, page.id, Seen(page.revision)), undoable - 1
        else:
            page, undoable = correct(corpus, page.id, draw.choice(["A", "B", None])), undoable + 1
        for at, revision, label in trainings[-5:]:
            awaits = count_corrected_since(corpus, at) + count_withdrawn_since(corpus, at)
            if label != page.label:
                assert awaits == 1
            elif label and revision == page.revision:
                assert awaits == 0


def test_the_answers_that_accuracy_is_said_to_need_are_just_enough(engine):
    corpus = loaded(engine, unlabelled(topic_pages(20)))
    for topic in TOPICS:
        for number in range(2):
            correct(corpus, f"{topic}-{number}", topic, "varied")
    learned(corpus)
    assert answers_until_measured(corpus, 20) == 54  # Too few to draw from: all of them
    _, hits, reasons = uncertain_pages(corpus, size=answers_until_measured(corpus, 2))
    for left, hit, reason in zip(range(8, 0, -1), hits, reasons, strict=True):
        assert answers_until_measured(corpus, 2) == left
        correct(corpus, hit.id, topic_of(hit.id), reason)
    assert answers_until_measured(corpus, 2) == 0
    assert sum(page.is_representative for page in CorpusDataset(corpus).pages) == 2


def test_a_drawn_split_trains_on_hard_pages_and_does_not_test_them():
    def page(number, labels):
        return Page(labels=labels, key=str(number))

    given = [page(n, Labels("ab"[n % 2])) for n in range(120)]
    hard = [page(n, Labels(correction="ab"[n % 2])) for n in range(120, 220)]
    split = choose_split(given + hard)
    assert (len(split.test), len(split.train)) == (24, 196)
    assert set(split.test) < set(given)
    assert "understate" in choose_split(hard).notes[0]
    assert "overstate" in choose_split([replace(p, grouped=True) for p in given]).notes[0]


def test_train_shows_recall_and_warns_of_a_category_that_it_does_not_find(engine, cli):
    many = [Page(topic_html("Baking", n), id=f"b{n}", labels=Labels("Baking")) for n in range(80)]
    alike = [
        Page(topic_html("Baking", n), id=f"c{n}", labels=Labels("Cakes")) for n in range(90, 95)
    ]
    loaded(engine, many + alike)
    said = cli("train", "pages").stderr
    assert "Cakes 0.00 (of 5), Baking 1.00 (of 80)" in said
    assert re.search("Warning: .*'Cakes' 0%", said)
