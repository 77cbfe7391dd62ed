"""`uncertain` and its reasons, on the starter pages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import classificoogle
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.indexer.sources import read_pages
from classificoogle.methods.registry import Choices
from classificoogle.reading.junk.detection import DESCRIPTIONS
from classificoogle.workflows.fitting import fit_records
from tests.support.corpora import ROOT, STARTER
from tests.support.pages import topic_html, topic_pages

APPLE_PIE = (
    "<title>Apple pie</title><h1>Apple pie</h1><p>Peel and slice the apples, toss them with sugar "
    "and cinnamon, and pile them into the pastry. Brush the lid with egg. Bake the apple pie for "
    "forty minutes, until it is golden, and serve it warm with custard."
)
FOOTBALL = (
    "<title>United hold on for a draw</title><p>The home side took the lead before half time with "
    "a header from a corner, but the visitors levelled from the penalty spot. The manager said "
    "that his players had defended well, and that the team would need more next week."
)
ROBOT = "<title>Build a robot arm</title><p>Servo motors, sensors and a gripper.</p>"
REASONS = {"close_call", "off_topic", "unknown_words", "too_little_text", *DESCRIPTIONS}


@pytest.fixture(scope="module")
def models():
    return {
        method: fit_records(Context(), read_pages(STARTER), Choices(method), "starter")[0]
        for method in ("linear", "centroid")
    }


@pytest.fixture(params=["linear", "centroid"])
def model(request, models):
    return models[request.param]


@pytest.mark.parametrize("page", [APPLE_PIE, FOOTBALL], ids=["apple pie", "football"])
def test_a_page_on_another_subject_is_uncertain(model, page):
    assert model.classify(page).uncertain_because in ("off_topic", "unknown_words")
    assert not model.classify(page, strictness=0).uncertain


@pytest.mark.parametrize("word", ["apple", "robot", "Linux Linux Linux"])
def test_one_known_word_is_not_enough(model, word):
    assert model.classify(text=word).uncertain_because == "too_little_text"


@pytest.mark.parametrize("method", ["linear", "centroid", "kmeans"])
def test_nor_is_it_for_a_model_of_a_few_unlike_pages(method):
    texts = {
        "Baking": ["Sift the flour over a wide bowl", "Knead that dough until smooth and elastic"],
        "Robots": ["Servo motors turn every joint quickly", "A lidar maps rooms within seconds"],
    }
    pages = [Page(text=text, labels=Labels(name)) for name in texts for text in texts[name]]
    model, _ = fit_records(Context(), pages, Choices(method), "m")
    assert model.classify(text="flour").uncertain


def test_a_short_page_on_a_known_subject_is_certain(model):
    result = model.classify(ROBOT)
    assert (result.category, result.uncertain, result.uncertain_because) == (
        "Robotics",
        False,
        None,
    )


def test_two_subjects_at_once_are_a_close_call(model):
    pages = {name: sorted((STARTER / name).glob("*.html")) for name in ("Linux", "Robotics")}
    mixed = (
        a.read_text() + b.read_text().partition("<body")[2]
        for a in pages["Linux"]
        for b in pages["Robotics"]
    )
    reasons = {model.classify(page, strictness=0.7).uncertain_because for page in mixed}
    assert "close_call" in reasons


def test_evidence_is_a_few_words_that_the_model_knows(models):
    terms = [
        each.term.lower() for each in models["linear"].classify(APPLE_PIE, explain=True).evidence
    ]
    assert terms[0] == "apple"
    assert not {"the", "and", "with", "custard"} & set(terms)
    for path in STARTER.glob("Linux/*.html"):
        assert 0 < len(models["linear"].classify(path.read_bytes(), explain=True).evidence) <= 12


@given(
    st.lists(st.sampled_from(f"{APPLE_PIE} {FOOTBALL} {ROBOT}".split()), min_size=3, max_size=60)
)
def test_every_flag_has_a_reason_and_stays_when_stricter(model, words):
    results = [model.classify(text=" ".join(words), strictness=step / 10) for step in range(11)]
    assert all(each.uncertain == (each.uncertain_because in REASONS) for each in results)
    flags = [each.uncertain for each in results]
    assert flags == sorted(flags)


def test_the_web_pages_can_say_every_reason():
    script = (ROOT / "service/web/static/js/common/reasons.js").read_text()
    assert [reason for reason in REASONS if f"  {reason}: [" not in script] == []


def test_junk_that_is_a_category_is_not_flagged():
    def parked(number):
        return f"<title>site{number}.example is for sale</title><p>Buy this domain, offer {number}."

    junk = [Page(parked(n), labels=Labels("Parked"), restored=True) for n in range(6)]
    model, _ = fit_records(Context(), [*topic_pages(), *junk], Choices(), "m")
    result = model.classify(parked(9))
    assert (result.category, result.uncertain) == ("Parked", False)
    assert model.classify("<h1>404 Not Found</h1>").uncertain_because == "error_page"


def test_a_large_category_is_not_flagged_for_being_large():
    pages = [(topic_html("Baking", n), "Baking") for n in range(200)]
    pages += [(topic_html("Robots", n), "Robots") for n in range(10)]
    model = classificoogle.fit(*zip(*pages, strict=True))
    results = model.classify_many([topic_html("Baking", n) for n in range(200, 300)])
    assert sum(each.uncertain for each in results) <= 10
