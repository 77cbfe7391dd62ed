import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classificoogle import fit
from classificoogle.domain.page import Page
from tests.support.service import problem, running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

PLACES = [
    Page("<title>Day one</title><p>We left Tromsø with soup on deck.", id="in text"),
    Page("<title>Tromsø</title><p>We left with a boat on the tide.", url="https://example.org/t"),
]
ON_THE_SPOT = {"plain": ("Music", None, "page"), "wrong": ("Sailing", "Music", "page")}


@pytest.fixture(scope="module")
def service(module_engine):
    stock(module_engine, "topics", topic_pages(8) + PLACES, "centroid")
    fresh = [topic_page("plain", WORDS["Music"]), topic_page("wrong", WORDS["Sailing"], "Music")]
    stock(module_engine, "fresh", fresh)
    with running_service() as service:
        yield service


def search(service, q, **parameters):
    response = service.get("/search", params={"q": q, **parameters})
    assert response.status_code == 200, response.text
    return response.json()


def test_a_title_outranks_the_text_and_every_result_has_a_category(service):
    first, second = search(service, "TROMSØ")["results"]
    assert (first["url"], first["title"]) == ("https://example.org/t", "Tromsø")
    assert (first["category"], first["basis"], first["label"]) == ("Sailing", "page", None)
    assert first["model"]["name"] == "topics"
    assert 0 < first["confidence"] <= 1
    assert (second["url"], second["id"]) == (None, "in text")
    assert "Tromsø with soup" in second["snippet"]


def test_pages_of_ten_hold_each_match_once(service):
    pages = [search(service, "notes", page=page) for page in (1, 2, 3, 4)]
    assert [len(page["results"]) for page in pages] == [10, 10, 4, 0]
    assert [page["more"] for page in pages] == [True, True, False, False]
    assert len({result["id"] for page in pages for result in page["results"]}) == pages[0]["total"]


def test_a_filter_keeps_one_category_and_all_counts(service):
    answer = search(service, "notes", category="Music")
    assert [result["category"] for result in answer["results"]] == ["Music"] * 8
    assert answer["categories"] == [{"category": name, "count": 8} for name in sorted(WORDS)]
    assert (answer["total"], answer["notes"]) == (8, [])


def fresh_pages(service, **parameters):
    answer = search(service, "notes", corpus="fresh", **parameters)
    assert "Train a model" in answer["notes"][0]
    return {r["id"]: (r["category"], r["label"], r["basis"]) for r in answer["results"]}


def test_an_untrained_corpus_shows_no_other_corpus_categories(service):
    assert fresh_pages(service) == {
        "plain": (None, None, None),
        "wrong": ("Music", "Music", "label"),
    }


def test_a_named_model_classifies_an_untrained_corpus_on_the_spot(service):
    assert fresh_pages(service, model="topics") == ON_THE_SPOT


def test_so_does_a_served_file_that_was_fitted_without_a_corpus(service, tmp_path):
    pages = topic_pages(8)
    model = fit([page.html for page in pages], [page.label for page in pages], method="centroid")
    model.save(tmp_path / "fitted.model")
    with running_service(tmp_path / "fitted.model") as with_file:
        assert fresh_pages(with_file) == ON_THE_SPOT


def test_a_page_past_the_end_says_where_the_end_is(service):
    answer = search(service, "notes", category="Music", page=1000)
    assert (answer["results"], answer["total"], answer["page"]) == ([], 8, 1000)
    assert (len(answer["categories"]), answer["more"]) == (3, False)


def test_a_correction_wins_at_once(service):
    service.post("/feedback", json={"id": "in text", "category": "Travel"}).raise_for_status()
    [result] = search(service, "Tromsø", category="Travel")["results"]
    assert (result["basis"], result["confidence"], result["model"]) == ("correction", 1, None)


def test_a_browser_gets_json_too(service):
    accept = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
    assert service.get("/search?q=notes", headers=accept).json() == search(service, "notes")


def test_what_is_missing_is_named(service):
    assert problem(service.get("/search?q=a&corpus=absent")) == (404, "corpus_not_found")
    assert problem(service.get("/search?q=a&source=web")) == (409, "no_provider")


@settings(max_examples=30)
@given(st.text(max_size=40) | st.text('"*?:()[]{}~^\\/+-!&|<> a', max_size=20))
def test_a_query_is_words_and_never_syntax(service, text):
    assert search(service, f"zebra {text}", category=text or None)["results"] == []


def test_a_renamed_category_and_a_deleted_model_show_in_no_answer(service, module_engine):
    stock(module_engine, "changing", topic_pages(3) + PLACES, "centroid")
    for corpus in ("changing", "fresh"):
        service.post(f"/corpora/{corpus}/relabel", json={"old": "Music", "new": "Songs"})
    page = service.get("/corpora/changing/page", params={"id": "in text", "model": "changing"})
    assert page.json()["renamed"] == {"Music": "Songs"}
    assert fresh_pages(service, model="topics")["plain"] == ("Songs", None, "page")

    service.request("DELETE", "/models/changing").raise_for_status()
    answer = search(service, "", corpus="changing", category="Sailing")
    assert [(each["basis"], each["model"]) for each in answer["results"]] == [("label", None)] * 3
    assert [each["count"] for each in answer["categories"]] == [3, 3, 3]
    waiting = service.get("/corpora/changing/review").json()["pages"]
    assert [each["category"] for each in waiting] == [None, None]
