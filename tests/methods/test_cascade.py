"""When `semantic` has a fast part, and how it answers without its words."""

import pytest

from classificoogle import fit
from classificoogle.methods.general_topics import topics

pytestmark = pytest.mark.usefixtures("with_encoder")

NAMES = ["Sports", "Health and medicine"]
PAGES = {
    texts[0]: topic.name
    for topic in topics()
    if topic.name in NAMES
    for texts in topic.subtopics.values()
}


@pytest.fixture(autouse=True)
def _with_few_pages(monkeypatch):
    monkeypatch.setattr("classificoogle.methods.semantic.fitting._FEWEST_TO_CASCADE", 20)
    monkeypatch.setattr("classificoogle.methods.semantic.fitting._WORTH_KEEPING", 0)


@pytest.fixture
def as_multilingual(monkeypatch):
    monkeypatch.setattr("classificoogle.methods.encoders.encoder._MULTILINGUAL_VOCABULARY", 0)


def settings_of(**options):
    return fit([*PAGES], [*PAGES.values()], method="semantic", **options).info.settings


@pytest.mark.usefixtures("as_multilingual")
def test_a_multilingual_model_has_a_fast_part_though_it_has_no_word_vectors():
    assert "share_embedded" in settings_of()


def test_there_is_no_fast_part_while_a_category_has_only_its_name():
    assert "share_embedded" in settings_of(categories=NAMES)
    assert "share_embedded" not in settings_of(categories=[*NAMES, "Cooking"])


@pytest.mark.usefixtures("as_multilingual")
def test_a_multilingual_tree_of_names_judges_an_answer_with_those_below_it():
    games = ["Football", "Tennis", "Golf", "Cricket"]
    model = fit([], categories=["Sports", *(f"Sports > {game}" for game in games), *NAMES[1:]])
    results = [model.classify(text=text) for text in PAGES]
    judged = [each for each in results if each.uncertain_because in (None, "close_call")]
    assert judged
    assert [not each.uncertain for each in judged] == [
        model.score_of(each, each.category) >= 0.6 for each in judged
    ]
