"""The web pages behind deploy/nginx.conf, for a service that was given no token."""

import threading

import pytest
from playwright.sync_api import expect

from classificoogle.runtime import settings
from classificoogle.service.web.pages import PATHS
from tests.support import providers
from tests.support.browser import (
    button,
    choose_file,
    downloaded,
    figure,
    heading,
    link,
    results,
    strict_tab,
)
from tests.support.nginx import example_nginx
from tests.support.service import running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

SAILING = topic_page("A day at sea", WORDS["Sailing"]).html


@pytest.fixture(scope="module")
def service(module_engine, searxng):
    stock(module_engine, "topics", topic_pages(), "centroid")
    with running_service("--allow-private-urls", env=searxng) as service:
        yield service


@pytest.fixture
def page(browser):
    with strict_tab(browser, ignore_https_errors=True) as page:
        yield page


def give_token(page):
    expect(page.get_by_role("dialog")).to_be_visible(timeout=30_000)
    page.get_by_role("dialog").get_by_label("Token").fill((settings.home() / "token").read_text())
    button(page, "Continue").click()


def test_every_page_works_once_the_token_is_given(page, service, sites, web_results):
    arrived = threading.Event()
    site = sites.add({"/": SAILING, "/late": providers.held(SAILING, arrived.is_set)})
    web_results["sea"] = [(site.url("/late"), "Sea", "")]
    answers = []
    with example_nginx(service, "/tools/classificoogle") as proxied:
        page.goto(proxied.url)  # Without the closing slash.
        give_token(page)
        expect(results(page)).to_have_count(10)
        page.on("response", lambda answer: answers.append((answer.url, answer.status)))
        results(page).first.get_by_role("link", name="Why?").click()
        expect(heading(page, "Scores")).to_be_visible()

        page.goto(f"{proxied.url}/?source=web&q=sea")
        expect(results(page)).to_contain_text("classifying…")
        arrived.set()
        expect(results(page)).to_contain_text("Sailing")
        link(page, "Why?").click()
        expect(heading(page, "Sailing")).to_be_visible()

        link(page, "Classify").click()
        choose_file(page, "links.csv", f"url\n{site.url()}\n".encode())
        button(page, "Classify the list").click()
        expect(figure(page, "Rows")).to_have_text("1")
        assert b"Sailing" in downloaded(page, "Download CSV")[1]

        link(page, "Models").click()
        assert downloaded(page, "Download")[1] == service.get("/models/topics/file").content
        link(page, "Corpora").click()
        link(page, "topics").first.click()
        expect(heading(page, "topics")).to_be_visible()
        with page.expect_response("**/corpora/topics/review"):
            link(page, "Review").first.click()
        page.goto(f"{proxied.url}/ui/label?corpus=topics")
        expect(page.get_by_text("CLASSIFICOOGLE_LLM_URL=")).to_be_visible()

        visited = {url.removeprefix(proxied.url).partition("?")[0] for url, _ in answers}
        assert visited >= set(PATHS.values())
        assert [each for each in answers if each[1] >= 400 or proxied.url not in each[0]] == []
        page.goto(f"{proxied.url}/no/such/page")
        link(page, "Go to the first page").click()
        expect(results(page)).to_have_count(10)


def test_a_service_under_another_path_of_the_host_is_not_sent_the_token(page, service):
    with example_nginx(service, "/one") as proxied:
        page.goto(proxied.url)
        give_token(page)
        expect(results(page)).to_have_count(10)
        page.route(
            "**/two/**",
            lambda route: route.continue_(url=route.request.url.replace("/two/", "/one/")),
        )
        page.goto(proxied.url.replace("/one", "/two/"))
        expect(page.get_by_role("dialog")).to_be_visible()
