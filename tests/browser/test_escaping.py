"""Markup stays text. The `page` fixture also fails a test in which the policy had to step in."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import Error, expect

from classificoogle.domain.page import Page, as_html
from tests.support import providers
from tests.support.browser import button, fits_a_phone, heading, results
from tests.support.service import running_service
from tests.support.sites import Sites
from tests.support.topics import WORDS, stock, topic_pages

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
CATEGORY = f"{MARKUP}{'a/b&c=d#' * 12}"
URLS = ["javascript:alert(3)", "JaVa\tScript:alert(4)", "data:text/html,<script>alert(5)</script>"]


@pytest.fixture(scope="module")
def service(module_engine):
    words = dict(zip([CATEGORY, "__proto__", "constructor"], WORDS.values(), strict=True))
    hostile = Page(as_html(MARKUP, f"{MARKUP} {WORDS['Cooking']}"), url=URLS[0], id=MARKUP)
    stock(module_engine, "topics", [*topic_pages(words=words), hostile], "centroid")
    with Sites() as sites:
        urls = [*URLS, sites.add().url(f"/{MARKUP}")]
        found = {MARKUP: [(url, MARKUP, f"{MARKUP} onion soup") for url in urls]}
        provider = providers.searxng(sites, found, unresponsive=[[MARKUP, MARKUP]])
        with running_service(env={"CLASSIFICOOGLE_SEARXNG_URL": provider.url("")}) as service:
            yield service


def assert_inert(page):
    assert page.locator("main img, main script").count() == 0
    assert set(page.evaluate("[...document.links].map(link => link.protocol)")) == {"http:"}
    assert fits_a_phone(page)


def test_in_corpus_results_and_the_stored_page(page, service):
    page.goto(f"{service.url}/?{urlencode({'q': MARKUP})}")
    expect(page.get_by_label("Search for")).to_have_value(MARKUP)
    expect(results(page).locator(".snippet")).to_contain_text(MARKUP)
    expect(results(page).locator(".address")).to_have_text(URLS[0])
    page.get_by_role("link", name=f"{CATEGORY} 1").click()
    expect(page.locator("#filters [aria-current]")).to_contain_text(CATEGORY)
    expect(results(page).locator(".chip")).to_have_text(CATEGORY)
    assert_inert(page)

    page.get_by_role("link", name=MARKUP, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(heading(page, CATEGORY)).to_be_visible()
    assert_inert(page)


def test_in_web_results(page, service):
    page.goto(f"{service.url}/?{urlencode({'q': MARKUP, 'source': 'web'})}")
    expect(results(page).locator(".chip")).to_have_text([CATEGORY] * 4)
    expect(results(page).get_by_role("heading")).to_have_text([MARKUP] * 4)
    expect(results(page).get_by_role("link")).to_have_count(1)
    expect(page.locator("#notes")).to_contain_text(MARKUP)
    assert_inert(page)


def test_in_messages(page, service):
    page.goto(f"{service.url}/?{urlencode({'q': f'zebra {MARKUP}'})}")
    expect(heading(page, f"Nothing found for “zebra {MARKUP}”")).to_be_visible()
    assert_inert(page)
    page.goto(f"{service.url}/ui/page?{urlencode({'corpus': 'topics', 'id': '<img src=x>'})}")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>")
    assert_inert(page)


def test_in_review_models_and_classify(page, service):
    page.goto(f"{service.url}/ui/review")
    expect(heading(page, MARKUP)).to_be_visible()
    expect(button(page, f"{CATEGORY} suggested")).to_be_visible()
    assert_inert(page)

    page.goto(f"{service.url}/ui/models")
    rows = page.get_by_role("region", name="Categories").get_by_role("rowheader")
    expect(rows).to_have_text([CATEGORY, "__proto__", "constructor"])
    expect(page.locator(".matrix .right")).to_have_text(["6"] * 3)
    assert_inert(page)

    page.goto(f"{service.url}/ui/classify")
    page.get_by_label("Web addresses").fill(MARKUP + as_html(MARKUP, "onion soup"))
    button(page, "Classify").click()
    expect(heading(page, MARKUP)).to_be_visible()
    assert_inert(page)


def test_the_browser_itself_refuses_markup_from_a_string(browser, service):
    with browser.new_page() as page:
        page.goto(service.url)
        with pytest.raises(Error, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>bold</b>'")
