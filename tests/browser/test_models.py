import itertools
import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from classificoogle.engine.models import ModelStore
from tests.support.browser import button, fits_a_phone, heading, results
from tests.support.relay import Relay
from tests.support.service import running_service
from tests.support.topics import stock, topic_page, topic_pages


@pytest.fixture
def relay(engine):
    with Relay(engine.cluster.url) as relay:
        yield relay


def test_from_nothing_to_a_first_model(page, engine):
    with running_service() as service:
        for path in ("/", "/ui/models", "/ui/review"):
            page.goto(service.url + path)
            expect(heading(page, "There is no corpus yet")).to_be_visible()

        stock(engine, "lonely", topic_pages()[:3])
        stock(engine, "topics", topic_pages())
        page.goto(f"{service.url}/?corpus=topics&q=violin")
        expect(results(page).first).to_contain_text("Musicits label")

        page.get_by_role("link", name="Classify", exact=True).click()
        expect(heading(page, "There is no model yet")).to_be_visible()
        page.get_by_role("link", name="Train a model").click()
        button(page, "Start training").click()
        expect(page.get_by_role("alert")).to_contain_text("at least two categories")

        button(page, "Train a model").click()
        page.get_by_role("dialog").get_by_label("Corpus").select_option("topics")
        page.get_by_role("dialog").get_by_label("Method").select_option("centroid")
        page.get_by_label("Index variant").select_option("simple")
        button(page, "Start training").click()
        expect(page.get_by_role("progressbar")).to_be_visible()
        matrix = page.get_by_role("region", name="Confusion matrix")
        expect(matrix.get_by_role("row").last.get_by_role("cell")).to_have_text(["", "", "6"])
        assert service.get("/models/topics").json()["settings"]["index"] == "simple"


def test_a_worse_version_is_held_back_and_a_rollback_returns_to_what_served(page, engine):
    pages = topic_pages(12)
    stock(engine, "topics", pages, "centroid")
    first, rng = ModelStore(engine).active(), random.Random(0)
    scrambled = [replace(each, labels=rng.choice(pages).labels) for each in pages]
    stock(engine, "topics", scrambled)
    with running_service() as service:
        page.goto(f"{service.url}/ui/models")
        button(page, "Retrain").click()
        expect(page.locator("#jobs")).to_contain_text("held back. It is clearly worse")
        expect(page.locator("#model")).to_contain_text("It is clearly worse")
        assert ModelStore(engine).active() == first
        button(page, "Switch to this version").click()
        button(page, "Roll back").click()
        history = page.get_by_role("region", name="History").get_by_role("row")
        expect(history.nth(1)).to_contain_text("rolled back to")
        assert ModelStore(engine).active() == first
        assert fits_a_phone(page)


def test_hundreds_of_categories_stay_usable(page, engine):
    codes = ["".join(letters) for letters in itertools.product("bcdfgh", repeat=3)]
    words = {
        f"Topic {code}": " ".join(f"{code}{end}" for end in ("ax", "ox", "ux")) for code in codes
    }
    mistake = topic_page("Misfiled", words["Topic hhh"], "Topic ggg")
    stock(engine, "many", [*topic_pages(3, words), mistake], "centroid")
    with running_service() as service:
        page.goto(f"{service.url}/ui/models")
        rows = page.get_by_role("region", name="Categories").get_by_role("rowheader")
        matrix = page.get_by_role("region", name="Confusion matrix")
        expect(rows).to_have_count(25)
        expect(matrix.get_by_role("rowheader")).to_have_count(20)
        expect(matrix.get_by_title("1 of 4 Topic ggg pages were called Topic hhh")).to_be_visible()
        button(page, "Show 100 more of 191").click()
        expect(rows).to_have_count(125)
        assert fits_a_phone(page)

        page.get_by_label("Find a category").fill("GGG")
        expect(rows).to_have_text(["Topic ggg"])
        expect(matrix.get_by_role("rowheader")).to_have_text(["Topic ggg", "Topic hhh"])

        page.goto(service.url)
        page.get_by_label("Find a category").fill("hhh")
        expect(page.locator("#filters a")).to_have_text(["All", "Topic hhh 4"])


def test_while_the_engine_is_down_models_show_and_search_can_be_tried_again(page, engine, relay):
    stock(engine, "topics", topic_pages(), "centroid")
    with running_service(env={"CLASSIFICOOGLE_ES_URL": relay.url}) as service:
        relay.broken = True
        page.goto(f"{service.url}/ui/models")
        expect(page.get_by_role("alert")).to_contain_text("Training and switching must wait")
        expect(heading(page, "Confusion matrix")).to_be_visible()

        page.goto(f"{service.url}/?q=violin")
        expect(heading(page, "The engine is not answering")).to_be_visible()
        relay.broken = False
        button(page, "Try again").click()
        expect(results(page).first).to_contain_text("Music")
    page.keyboard.type("/boat\n")
    expect(heading(page, "The service is not answering")).to_be_visible()
