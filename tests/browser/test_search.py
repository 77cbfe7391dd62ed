import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import fits_a_phone, heading, results
from tests.support.providers import held
from tests.support.service import running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

SAILING = topic_page("A day at sea", WORDS["Sailing"]).html
COOKING_WORDS = ("Onion soup", "A recipe with garlic and butter.")


@pytest.fixture(scope="module")
def service(module_engine, searxng):
    linked = topic_page("Regatta", WORDS["Sailing"], url="https://example.org/regatta")
    stock(module_engine, "topics", [*topic_pages(), linked], "linear")
    stock(
        module_engine, "another", topic_pages(3, {"A": "alpha beta", "B": "gamma eta"}), "centroid"
    )
    stock(module_engine, "untrained", [topic_page("Αθήνα Свёкла בחיפה ٢٥ والعدس", WORDS["Music"])])
    with running_service("topics", "another", "--allow-private-urls", env=searxng) as service:
        yield service


def test_search_filter_turn_the_page_and_go_back(page, service):
    page.goto(service.url)
    expect(heading(page, "19 pages in topics")).to_be_visible()
    page.keyboard.type("notes\n")  # The field has the focus.
    expect(heading(page, "19 results in topics")).to_be_visible()
    expect(results(page)).to_have_text([re.compile(r"(Cooking|Sailing|Music).+% confident")] * 10)
    expect(results(page).first.locator("mark")).to_have_text("notes")

    page.get_by_role("link", name="Next").click()
    expect(results(page)).to_have_count(9)
    page.get_by_role("link", name="Sailing 7").click()
    expect(results(page).locator(".chip")).to_have_text(["Sailing"] * 7)
    page.reload()
    expect(results(page)).to_have_count(7)
    page.go_back()
    expect(results(page)).to_have_count(9)
    assert fits_a_phone(page)

    page.keyboard.type("/zebra\n")
    expect(heading(page, "Nothing found for “zebra”")).to_be_visible()


def test_back_returns_to_the_place_and_a_page_past_the_end_leads_to_the_last(page, service):
    page.set_viewport_size({"width": 360, "height": 500})
    page.goto(f"{service.url}/?q=notes")
    results(page).last.get_by_role("link", name="Why?").click()
    expect(heading(page, "Scores")).to_be_visible()
    page.go_back()
    expect(results(page).last).to_be_in_viewport()

    page.goto(f"{service.url}/?q=notes&page=9")
    page.get_by_role("link", name="Go to the last page").click()
    expect(results(page)).to_have_count(9)


def test_why_asks_the_model_of_the_result_and_an_untrained_corpus_has_none(page, service):
    page.goto(f"{service.url}/?corpus=another")
    results(page).first.get_by_role("link", name="Why?").click()
    expect(page.get_by_role("link", name=re.compile("^another@"))).to_be_visible()

    page.goto(f"{service.url}/?corpus=untrained&q=ΑΘΗΝΑ свекла חיפה 25 العدس")
    marks = results(page).get_by_role("heading").locator("mark")
    expect(marks).to_have_text(["Αθήνα", "Свёкла", "בחיפה", "والعدس"])
    expect(results(page)).to_contain_text("no category")
    results(page).get_by_role("link", name="Open").click()
    expect(heading(page, "Text")).to_be_visible()
    expect(page.locator("#categories option, .answer")).to_have_count(0)


def test_why_has_the_names_of_the_list_after_a_merge(page, service):
    service.post("/corpora/another/relabel", json={"old": "A", "new": "B"}).raise_for_status()
    page.goto(f"{service.url}/?corpus=another&q=alpha")
    expect(results(page).first.locator(".chip")).to_have_text("B")
    results(page).first.get_by_role("link", name="Why?").click()
    expect(page.locator("h2.answer")).to_have_text("B")
    bars = page.get_by_role("list", name="Scores").get_by_role("listitem")
    expect(bars).to_have_text([re.compile(r"^B[\d.]+learnt as A$"), re.compile(r"^B[\d.]+$")])
    bars.last.get_by_role("button").click()
    expect(page.get_by_text("No word on this page speaks for B")).to_be_visible()
    bars.first.get_by_role("button").click()
    expect(page.get_by_role("list", name="Evidence")).to_contain_text("alpha")


def test_a_result_links_to_its_url_or_else_to_its_stored_text(page, service):
    page.goto(f"{service.url}/?q=regatta")
    link = page.get_by_role("link", name="Regatta")
    expect(link).to_have_attribute("href", "https://example.org/regatta")

    page.goto(f"{service.url}/?q=violin")
    results(page).first.get_by_role("link").first.click()
    expect(heading(page, "Music")).to_be_visible()
    expect(page.get_by_role("region", name="Text of the page")).to_contain_text("notes")
    assert fits_a_phone(page)


def test_web_results_show_at_once_and_fill_in_around_one_that_hangs(
    page, service, sites, web_results
):
    others, hanging = threading.Event(), threading.Event()
    routes = {f"/{n}": held(SAILING, others.is_set) for n in range(1, 9)}
    site = sites.add({"/0": held(SAILING, hanging.is_set), **routes})
    web_results["sea"] = [
        (site.url(f"/{n}"), *COOKING_WORDS) for n in range(10)
    ]  # The last is a 404.

    page.goto(service.url)
    page.get_by_label("Look in").select_option(label="The web")
    page.get_by_label("Search for").fill("sea")
    page.get_by_label("Search for").press("Enter")
    expect(results(page).last).to_contain_text(re.compile("Cooking.*from title and snippet"))
    expect(page.get_by_text("classifying…")).to_have_count(9)

    others.set()
    expect(heading(page, "10 results from the web, 1 still to classify")).to_be_visible()
    expect(results(page).first).to_contain_text("classifying…")
    page.get_by_role("link", name="Sailing 8").click()
    expect(results(page)).to_have_count(8)

    hanging.set()  # The filter did not start the search anew.
    expect(results(page)).to_have_count(9)
    expect(page.get_by_role("link", name="Sailing 9")).to_be_focused()
    assert len(site.requests) == 10

    results(page).first.get_by_role("link", name="Why?").click()
    expect(heading(page, "Sailing")).to_be_visible()


def test_a_slow_search_does_not_overwrite_the_next(page, service, sites, web_results):
    late = threading.Event()
    web_results["first"] = [(sites.add({"/": held(SAILING, late.is_set)}).url(), "First", "")]
    web_results["second"] = [(sites.dead_url(), *COOKING_WORDS)]
    page.goto(f"{service.url}/?source=web&q=first")
    expect(results(page)).to_contain_text("classifying…")
    with page.expect_event("requestfailed", lambda request: "q=first" in request.url):
        page.keyboard.type("/second\n")
    late.set()
    expect(results(page)).to_have_text(re.compile("Onion soup.*Cooking"))
