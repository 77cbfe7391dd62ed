import pytest
from playwright.sync_api import expect

from tests.support.browser import LOOPBACK_NAME, button, heading, results
from tests.support.service import running_service, wait_for
from tests.support.topics import WORDS, stock, topic_page, topic_pages

TOKEN = "open-sesame"


@pytest.fixture(scope="module", autouse=True)
def _corpus(module_engine):
    unlabelled = [topic_page(f"Unknown {number}", WORDS["Music"]) for number in range(3)]
    stock(module_engine, "topics", topic_pages() + unlabelled, "centroid")


def give(page, token):
    expect(page.get_by_role("dialog").get_by_label("Token")).to_be_focused()
    page.keyboard.type(f"{token}\n")


def test_the_first_change_asks_for_the_token_and_no_later_one_does(page):
    env = {"CLASSIFICOOGLE_TOKEN": TOKEN, "CLASSIFICOOGLE_TOKEN_SCOPE": "changes"}
    with running_service(env=env) as service:
        page.goto(f"{service.url}/ui/review")
        button(page, "Cancel").click()
        button(page, "Try again").click()
        give(page, "wrong-1")
        expect(page.get_by_text("That token was not accepted.")).to_be_visible()
        give(page, TOKEN)
        button(page, "Music suggested").click()
        expect(page.get_by_text("1 answer awaits training")).to_be_visible()

        page.reload()
        button(page, "Music suggested").click()
        expect(page.get_by_text("2 answers await training")).to_be_visible()
        assert service.get("/corpora/topics").json()["corrected"] == 2
        assert TOKEN not in service.log()

        expect(page.get_by_text("1 page left")).to_be_visible()
        with page.expect_event("load"):
            button(page, "Forget token").click()
        button(page, "Cancel").click()
        expect(button(page, "Try again")).to_be_visible()
        expect(page.get_by_role("dialog")).to_have_count(0)
        asking = {"json": {"reviewer": "bob"}, "headers": {"Authorization": f"Bearer {TOKEN}"}}
        wait_for(lambda: service.post("/corpora/topics/review", **asking).json()["pages"])


def test_a_token_for_every_route_is_asked_for_once_and_can_be_forgotten(page):
    with running_service(env={"CLASSIFICOOGLE_TOKEN": TOKEN}) as service:
        page.goto(f"{service.url}/?q=boat")
        give(page, TOKEN)
        expect(results(page).first).to_contain_text("Sailing")
        page.get_by_role("link", name="Models").click()
        expect(heading(page, "Confusion matrix")).to_be_visible()

        button(page, "Forget token").click()
        button(page, "Cancel").click()
        expect(button(page, "Try again")).to_be_visible()
        expect(heading(page, "Confusion matrix")).to_have_count(0)


def test_the_holder_of_the_token_may_use_any_host_name(browser):
    with (
        running_service(env={"CLASSIFICOOGLE_TOKEN": TOKEN}) as service,
        browser.new_page() as page,
    ):
        assert page.goto(f"{service.url.replace('127.0.0.1', LOOPBACK_NAME)}/?q=boat").ok
        give(page, TOKEN)
        expect(results(page).first).to_contain_text("Sailing")
