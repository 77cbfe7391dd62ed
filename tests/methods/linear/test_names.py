"""What categories' names teach: alone, beside labels, and with unlabelled pages."""

import pytest

from classificoogle.methods.linear import preparation
from tests.support.subjects import (
    SUBJECTS,
    THREE,
    fit_texts,
    new_texts,
    share_right,
    share_uncertain,
    text_on,
    texts_on,
)

pytestmark = pytest.mark.usefixtures("with_encoder")

SIX = tuple(SUBJECTS)
CODES = ("1", "2", "3", "C7", "C8", "x_9")
# Single words are hard enough to show a difference.
WORDS = {word: name for name in SIX for word in SUBJECTS[name].split()}


def share_of_words_right(labelled, names, are_given=False):
    def renamed(texts):
        return {text: names[SIX.index(subject)] for text, subject in texts.items()}

    model = fit_texts(renamed(labelled), categories=names if are_given else None)
    return share_right(model, renamed(WORDS))


def test_names_make_up_for_labelled_pages_that_show_little_of_their_subject():
    labelled = {
        "The society meets on clear nights, so bring a warm coat.": "Astronomy",
        "Photos of Mars, taken from our garden.": "Astronomy",
        "Grease the tin and leave it somewhere warm.": "Baking",
        "Photos of the scones at our village fair.": "Baking",
        "Tickets for the away game go on sale on Monday.": "Football",
        "A report on Saturday's draw in the rain.": "Football",
        "Book a check-up by phone on weekdays.": "Medicine",
        "Take two tablets with water after meals.": "Medicine",
        "Tickets for the recital go on sale on Friday.": "Music",
        "We rehearse in the church hall after school.": "Music",
        "A report on Sunday's race around the island.": "Sailing",
        "Bring a warm coat, as the wind will be strong.": "Sailing",
    }
    named, coded = (share_of_words_right(labelled, names) for names in (SIX, CODES))
    assert named > coded + 0.2


def test_names_that_say_nothing_or_mislead_do_no_harm(monkeypatch):
    labelled = texts_on(SIX, 4, words=slice(8))
    with monkeypatch.context() as patch:
        patch.setattr(preparation, "says_something", lambda *_: False)
        without = share_of_words_right(labelled, SIX)
    for names in (CODES, (*SIX[1:], SIX[0])):
        assert share_of_words_right(labelled, names, are_given=True) > without - 0.03


def test_unlabelled_pages_teach_words_that_the_encoder_lacks_with_no_label_at_all():
    jargon = dict(zip(THREE, ("zorvex quillat", "brumka fendrix", "plovash wextor"), strict=True))
    pages = [f"{text} See {jargon[name]}." for text, name in texts_on(THREE, 25).items()]
    model = fit_texts(unlabelled=pages, categories=THREE)
    assert (model.info.pages, model.info.settings["unlabelled_pages"]) == ({}, len(pages))
    assert [model.classify(text=jargon[name]).category for name in THREE] == list(THREE)
    assert share_right(model, new_texts()) > 0.9
    assert "not calibrated" in " ".join(model.notes)


@pytest.mark.parametrize(
    ("categories", "each", "unlabelled"), [(3, 1, 0), (1, 5, 10), (2, 15, 0), (2, 15, 10)]
)
def test_a_few_labels_do_not_crowd_out_the_categories_that_have_none(categories, each, unlabelled):
    labelled = texts_on(THREE[:categories], each)
    model = fit_texts(labelled, texts_on(THREE, unlabelled, start=100), categories=THREE)
    for name in THREE:
        assert share_right(model, new_texts([name])) > 0.8, name


def test_a_lopsided_list_stays_lopsided():
    pages = texts_on(["Baking"], 110) | texts_on(["Sailing"], 12) | texts_on(["Music"], 3)
    absent = ["Astronomy", "Football", "Medicine", "Cooking utensils", "Cars", "Politics"]
    names = ["Baking", "Sailing", "Music", *absent]
    model = fit_texts(unlabelled=pages, categories=names)
    assert model.info.settings["unlabelled_pages"] == len(pages)
    assert share_right(model, pages) > 0.95
    for name in ("Music", "Medicine"):
        assert share_right(model, new_texts([name])) > 0.7, name


@pytest.mark.parametrize(
    ("method", "learns"), [("linear", False), ("semantic", False), ("linear", True)]
)
def test_a_page_that_fits_no_name_is_uncertain_also_once_it_is_learned_from(method, learns):
    pages = texts_on(SIX, 10)
    model = fit_texts(unlabelled=pages if learns else (), method=method, categories=THREE)
    assert ("unlabelled_pages" in model.info.settings) == learns
    fitting = {text: name for text, name in pages.items() if name in THREE}
    assert share_uncertain(model, pages.keys() - fitting) > 0.8
    assert share_right(model, fitting, "reliable_category") > 0.7


def test_pages_with_several_categories_learn_from_unlabelled_ones():
    pairs = [(first, second) for first in THREE for second in THREE if first < second]

    def mixed(each, start=0):
        numbers = range(start, start + each)
        subjects = [*pairs, *((name,) for name in THREE)]
        return {text_on(*names, seed=n): list(names) for names in subjects for n in numbers}

    model, tested = fit_texts(mixed(3), mixed(12, 100)), mixed(8, 1000)
    assert model.info.multi_label
    assert model.info.settings["unlabelled_pages"] > 60
    right = [sorted(model.classify(text=text).categories) == tested[text] for text in tested]
    assert sum(right) > 0.8 * len(right)
