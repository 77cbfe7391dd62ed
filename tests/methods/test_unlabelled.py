"""Each category has many words, of which its few labelled pages show only some."""

import random
import warnings

import pytest

import classificoogle
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.store import Corpus
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.load import load_pages


def words_of(name, count):
    rng = random.Random(name)
    return ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(count)]


WORDS, COMMON = {name: words_of(name, 250) for name in "abcz"}, words_of("common", 40)


def pages(count, seed, names="abc"):
    rng = random.Random(seed)
    labels = [names[number % len(names)] for number in range(count)]
    words = (rng.choices(WORDS[name], k=8) + rng.choices(COMMON, k=8) for name in labels)
    return [" ".join(rng.sample(each, len(each))) for each in words], labels


def fit(unlabelled):
    texts, labels = pages(45, seed=0)
    with warnings.catch_warnings(action="ignore"):
        return classificoogle.fit(texts + unlabelled, labels + [None] * len(unlabelled))


def accuracy(model):
    texts, labels = pages(300, seed=2)
    results = model.classify_many(texts)
    return sum(each.category == label for each, label in zip(results, labels, strict=True)) / 300


@pytest.fixture(scope="module")
def helped():
    return fit(pages(600, seed=1)[0])


def test_unlabelled_pages_teach_the_words_that_labelled_ones_lack(helped):
    assert accuracy(helped) > accuracy(fit([])) + 0.03
    assert 500 < helped.info.settings["unlabelled_pages"] <= 600
    assert sum(helped.info.pages.values()) == helped.info.evaluation["pages"] == 45
    assert any("also learned from" in note for note in helped.notes)


def test_the_words_that_they_teach_lead_the_evidence(helped):
    texts, labels = pages(60, seed=3)
    results = helped.classify_many(texts, explain=True)
    own = [e.term in WORDS[y] for r, y in zip(results, labels, strict=True) for e in r.evidence[:3]]
    assert sum(own) > 0.9 * len(own)


def test_pages_on_another_subject_do_not_become_a_sure_categorys():
    strangers = pages(300, seed=4, names="z")[0]
    model = fit(pages(600, seed=1)[0] + strangers)
    assert "unlabelled_pages" in model.info.settings
    assert sum(each.uncertain for each in model.classify_many(strangers)) > 0.8 * len(strangers)


def test_pages_that_do_not_help_leave_the_model_as_it_was():
    rng = random.Random(5)
    # Words that come together here belong to different categories.
    groups = [[word for name in "abc" for word in WORDS[name][at::3]] for at in range(3)]
    noise = [" ".join(rng.choices(groups[number % 3], k=16)) for number in range(400)]
    model, text = fit(noise), pages(1, seed=3)[0][0]
    assert "The words of unlabelled pages did not help on held-out pages." in model.notes
    assert model.classify(text=text).scores == fit([]).classify(text=text).scores


def test_a_lopsided_list_tips_close_calls_to_its_common_category(helped):
    listed, labels = pages(400, seed=6, names="a" * 18 + "bc")
    alone, learned = fit([]), fit(listed)
    before, after = (
        sum(map(str.__eq__, (each.category for each in model.classify_many(listed)), labels))
        for model in (alone, learned)
    )
    assert after > before + 20
    assert any("in a close call it favours 'a'." in note for note in learned.notes)
    assert not any("favours" in note for note in helped.notes)
    assert learned.classify(text=" ".join(WORDS["b"])).category == "b"


@pytest.mark.parametrize("place", ["memory", "engine"])
def test_test_pages_their_copies_and_junk_are_never_among_them(place, request):
    def page(name, text, category=None, split=None):
        return Page(f"<title>{text}</title>{text}", id=name, labels=Labels(category, split=split))

    given = [
        page("wanted", "soup and bread"),
        page("marked", "boats and masts", split="test"),
        page("copy of the marked", "boats and masts"),
        page("labelled test", "violins", "Music", "test"),
        page("copy of that", "violins"),
        page("labelled", "flutes", "Music"),
        page("copy of the labelled", "flutes"),
        page("junk", "404 Not Found"),
    ]
    if place == "memory":
        dataset = MemoryDataset("pages", given)
    else:
        corpus = Corpus.create(request.getfixturevalue("engine"), "pages")
        load_pages(corpus, given)
        dataset = CorpusDataset(corpus)
    training = dataset.only(page for page in dataset.pages if page.trains)
    assert [page.id for page in training.only(training.unlabelled()).read()] == ["wanted"]
