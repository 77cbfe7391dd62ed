import itertools
import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from classificoogle.engine.models import ModelStore
from tests.support.browser import button, delayed, downloaded, fits_a_phone, heading, link, results
from tests.support.relay import Relay
from tests.support.service import running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

# As if there were more versions than their list has room for.
SHORT_LISTS = """
    document.adoptedStyleSheets = [new CSSStyleSheet()];
    document.adoptedStyleSheets[0].replaceSync(".versions { max-height: 8rem }");
"""


@pytest.fixture
def relay(engine):
    with Relay(engine.cluster.url) as relay:
        yield relay


def test_from_nothing_to_a_first_model(page, engine):
    with running_service() as service:
        for view, missing in (("models", "model"), ("review", "corpus")):
            page.goto(f"{service.url}/ui/{view}")
            expect(heading(page, f"There is no {missing} yet")).to_be_visible()
            assert fits_a_phone(page)

        stock(engine, "lonely", topic_pages()[:3])
        stock(engine, "topics", topic_pages())
        page.goto(f"{service.url}/?corpus=topics&q=violin")
        expect(results(page).first).to_contain_text("Musicits label")

        link(page, "Models").click()
        button(page, "Train a model").click()
        expect(page.get_by_label("Method").locator(":checked")).to_have_text("automatic")
        with page.expect_request(lambda request: request.method == "POST") as sent:
            button(page, "Start training").click()
        assert "method" not in sent.value.post_data_json
        expect(page.get_by_role("alert")).to_contain_text("at least two categories")

        button(page, "Train a model").click()
        page.get_by_role("dialog").get_by_label("Corpus").select_option("topics")
        page.get_by_role("dialog").get_by_label("Method").select_option("centroid")
        page.get_by_label("Index variant").select_option("simple")
        with delayed(page, "**/jobs/*"):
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


def test_neither_a_stale_tab_nor_a_double_click_goes_back_twice(page, engine):
    store, versions = ModelStore(engine), []
    for _ in range(4):
        stock(engine, "topics", topic_pages(), "centroid")
        versions.append(store.active()["topics"])
    with running_service() as service:
        page.goto(f"{service.url}/ui/models")
        expect(button(page, "Roll back")).to_be_visible()
        service.post("/models/topics/rollback")
        with page.expect_response("**/rollback*"):
            button(page, "Roll back").click()
        assert store.active()["topics"] == versions[2]
        expect(page.get_by_role("alert")).to_contain_text("has changed meanwhile")
        expect(page.locator("#model code").first).to_have_text(versions[2])

        button(page, "Roll back").click()
        expect(page.locator("#model code").first).to_have_text(versions[1])
        button(page, "Roll back").dispatch_event("click", {"detail": 2})
        expect(button(page, "Roll back")).not_to_have_attribute("aria-disabled", "true")
        assert store.active()["topics"] == versions[1]

        page.add_init_script(SHORT_LISTS)
        page.goto(f"{service.url}/ui/models?model=topics@{versions[3]}")
        button(page, "Compare…").click()
        expect(page.get_by_label("With")).to_have_value(f"topics@{versions[1]}")
        expect(page.locator(".versions .tag")).to_be_in_viewport(ratio=1)
        page.goto(f"{service.url}/ui/models?model=topics@{versions[0]}")
        expect(page.locator(".versions [aria-current]")).to_be_in_viewport(ratio=0.5)


def test_training_a_model_again_keeps_its_method_and_variant(page, engine, cli):
    stock(engine, "topics", topic_pages(), "linear")
    cli("train", "topics", "--name=mine", "--method=kmeans", "--index=4")
    with running_service() as service:
        service.post("/classify", json={"text": "zzyzx qwxyz", "model": "topics"})
        page.goto(f"{service.url}/ui/models?model=topics")
        shares = page.get_by_role("region", name="Uncertain pages")
        expect(shares.get_by_role("row", name="unknown words")).to_contain_text("100.0%")
        page.set_viewport_size({"width": 380, "height": 640})
        assert shares.evaluate("table => table.scrollWidth <= table.clientWidth")
        expect(page.locator(".versions").last).to_contain_text("accuracy 100.0%")
        button(page, "Train a model").click()
        page.get_by_label("Name", exact=True).fill("mine")
        button(page, "Start training").click()
        expect(page.locator("#jobs")).to_contain_text("trained and serving")
        model = service.get("/models/mine").json()
        assert (model["method"], model["settings"].get("index")) == ("kmeans", "4")


def test_no_model_is_tagged_as_the_default_while_there_is_none(page, engine):
    for name in ("one", "two"):
        stock(engine, name, topic_pages(), "centroid")
    with running_service() as service:
        page.goto(f"{service.url}/ui/models")
        expect(heading(page, "two")).to_be_visible()
        assert service.post("/classify", json={"text": "violin"}).json()["code"] == "model_required"
        tag = page.locator("#model-list .tag", has_text="default")
        expect(tag).to_have_count(0)
        button(page, "Make it the default").click()
        expect(tag).to_have_count(1)


def test_a_version_stops_serving_on_the_page_when_anothers_training_ends(page, engine):
    stock(engine, "topics", topic_pages(), "centroid")
    with running_service() as service:
        page.goto(f"{service.url}/ui/models")
        button(page, "Train a model").click()
        with delayed(page, "**/jobs/*"):
            button(page, "Start training").click()
            expect(page.get_by_role("progressbar")).to_be_visible()
            page.locator(".versions a").click()  # Turning to it keeps the new one from being shown.
            expect(page.locator("#model")).to_be_focused()
        expect(button(page, "Switch to this version")).to_be_visible()
        expect(page.locator("#model .tag", has_text="serving")).to_have_count(0)


def test_a_model_is_downloaded_uploaded_compared_made_the_default_and_deleted(page, engine):
    stock(engine, "topics", topic_pages(), "centroid")
    fresh = [topic_page(f"Fresh {name}", words, name) for name, words in WORDS.items()]
    stock(engine, "fresh", fresh)
    with running_service() as service:
        stock(engine, "other", topic_pages(3), "centroid")
        page.goto(f"{service.url}/ui/models")
        name, content = downloaded(page, "Download")
        button(page, "Upload a model…").click()
        page.get_by_label("Model file").set_input_files(
            {"name": name, "mimeType": "", "buffer": content}
        )
        expect(page.get_by_label("Name", exact=True)).to_have_value("topics-2")
        with delayed(page, "**/import*"):
            button(page, "Upload").click()
            expect(button(page, "Cancel")).to_be_disabled()
            for _ in range(2):
                page.keyboard.press("Escape")
            expect(page.get_by_role("dialog")).to_be_visible()
        expect(page.locator("#model h2").first).to_have_text("topics-2")

        button(page, "Train a model").click()
        expect(page.get_by_label("Name", exact=True)).to_have_value("topics-2")
        page.get_by_role("dialog").get_by_label("Corpus").select_option("other")
        expect(page.get_by_label("Name", exact=True)).to_have_value("other-2")
        page.get_by_role("dialog").get_by_label("Corpus").select_option("fresh")
        expect(page.get_by_label("Name", exact=True)).to_have_value("fresh")
        page.get_by_label("Name", exact=True).fill("topics")
        expect(page.get_by_text("topics was not trained on fresh")).to_be_visible()
        button(page, "Cancel").click()

        button(page, "Compare…").click()
        page.get_by_label("On the corpus").select_option("fresh")
        button(page, "Compare").click()
        verdict = page.get_by_text("3 pages do not show that one is better")
        expect(verdict).to_be_visible()
        page.locator(".versions a").first.click()
        expect(verdict).to_have_count(0)
        link(page, "Corpora").click()
        expect(heading(page, "Corpora")).to_be_visible()
        page.go_back()
        page.go_back()
        expect(verdict).to_be_visible()
        assert fits_a_phone(page)

        def answering():
            return service.post("/classify", json={"text": "violin"}).json()["model"]["name"]

        assert answering() == "topics"
        button(page, "Make it the default").click()
        expect(button(page, "Make it the default")).to_have_count(0)
        assert answering() == "topics-2"
        button(page, "Delete…").click()
        button(page, "Delete").click()
        expect(heading(page, "topics-2")).to_have_count(0)
        assert service.get("/models/topics-2").status_code == 404


def test_a_pinned_service_says_so_and_long_names_stay_apart_in_the_matrix(page, engine):
    words = {f"Hobbies and other leisure activities, {name}": text for name, text in WORDS.items()}
    stock(engine, "topics", topic_pages(words=words), "centroid")
    with running_service(f"topics@{ModelStore(engine).active()['topics']}") as service:
        page.goto(f"{service.url}/ui/models")
        matrix = page.get_by_role("region", name="Confusion matrix")
        expect(matrix.get_by_role("columnheader")).to_have_text(["1", "2", "3"])
        names = matrix.get_by_role("rowheader").locator("span")
        expect(names).to_have_text([f"{name} {at}" for at, name in enumerate(sorted(words), 1)])
        assert fits_a_phone(page)
        assert names.evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")

        button(page, "Train a model").click()
        button(page, "Start training").click()
        expect(page.locator("#jobs")).to_contain_text("goes on serving that")
        expect(page.locator(".versions li")).to_have_count(2)


def test_hundreds_of_categories_stay_usable(page, engine):
    codes = ["".join(letters) for letters in itertools.product("bcdfgh", repeat=3)]
    endings = ("ax", "ox", "ux", "ix", "az", "oz", "uz", "iz")
    words = {f"Topic {code}": " ".join(f"{code}{end}" for end in endings) for code in codes}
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

        page.set_viewport_size({"width": 320, "height": 640})
        page.goto(f"{service.url}/?category=Topic+hhg")
        expect(page.locator("#filters [aria-current]")).to_be_in_viewport()
        assert fits_a_phone(page)

        page.goto(f"{service.url}/ui/corpus?corpus=many")
        expect(rows).to_have_count(15)
        assert fits_a_phone(page)
        page.get_by_label("Find a category").fill("hhh")
        expect(rows).to_have_text(["Topic hhh"])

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
