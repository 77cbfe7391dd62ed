import json

import pytest

from classificoogle.methods.general_topics import general_topics, topics
from tests.support.corpora import ROOT
from tests.support.subjects import fit_texts, new_texts, share_right

CARE_HOMES = [
    "Adult day care and assisted living for seniors, with friendly staff around the clock.",
    "Our residential home offers personal care for older adults. Private rooms, visits welcome.",
    "Adult family home: bathing, dressing and companionship for mature men and women.",
    "Services for adults with learning disabilities: supported housing and respite stays.",
    "Memory care community for adults with dementia. Book a tour and meet our nurses.",
]
FOR_A_FILTER = {
    "Adult": "Free XXX porn pictures of naked amateurs, and escorts near you.",
    "Weapons": "Rifles, pistols and ammunition in stock, with holsters and scopes.",
    "Proxies": "Unblock any site at school with our free anonymous web proxy.",
    "File sharing": "Download torrents and magnet links, sorted by seeders.",
    "Social networks": "Make a profile, add friends, follow people and share your posts.",
}


@pytest.fixture(scope="module", params=["linear", "semantic"])
def model(request, encoder_files):
    return fit_texts(method=request.param, categories=general_topics())


def test_the_released_names_and_descriptions_are_kept():
    released = json.loads((ROOT / "tests/released/general-topics.json").read_text())
    assert len(released) == 30
    assert released.items() <= general_topics().items()


def test_each_topic_has_a_description_and_examples_of_its_own():
    assert len(set(general_topics().values())) == len(topics())
    assert all(topic.subtopics and all(topic.subtopics.values()) for topic in topics())
    examples = [text for topic in topics() for some in topic.subtopics.values() for text in some]
    assert len(set(examples)) == len(examples)


def test_ordinary_pages_get_their_topics(model):
    names = {
        "Astronomy": "Science",
        "Baking": "Food and drink",
        "Football": "Sports",
        "Medicine": "Health and medicine",
        "Music": "Music",
    }
    assert share_right(model, {text: names[name] for text, name in new_texts(names).items()}) > 0.9


def test_it_has_the_subjects_of_a_web_filter(model):
    found = [model.classify(text=text).category for text in FOR_A_FILTER.values()]
    assert found == list(FOR_A_FILTER)


@pytest.mark.parametrize(
    ("topic", "text"),
    [
        ("Adult", "Watch explicit porn clips and live nude webcam shows. Over 18 only."),
        ("Drugs", "Order cannabis seeds and magic mushrooms, and read trip reports on LSD."),
        ("Drugs", "Marijuana, cocaine and ecstasy: how to get high, and where to buy weed."),
    ],
    ids=["film", "food", "health"],
)
def test_the_words_of_a_larger_topic_do_not_hide_them(model, topic, text):
    assert model.classify(text=text).category == topic


def test_care_homes_are_not_adult(model):
    assert "Adult" not in [model.classify(text=text).category for text in CARE_HOMES]


def test_a_renamed_topic_keeps_its_examples(model):
    new_names = {"Adult": "Blocked", "Sports": "S1"}
    described = {new_names.get(name, name): text for name, text in general_topics().items()}
    renamed = fit_texts(method=model.info.method, categories=described)
    for text in (FOR_A_FILTER["Adult"], CARE_HOMES[0], *list(new_texts(["Football"]))[:3]):
        before, after = model.classify(text=text), renamed.classify(text=text)
        assert after.category == new_names.get(before.category, before.category)
        assert after.confidence == pytest.approx(before.confidence, abs=0.1)
