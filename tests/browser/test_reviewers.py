"""Two people at once, and what must not happen under a reviewer's hands."""

import csv
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from classificoogle.domain.labels import Labels
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from tests.support.browser import button, delayed, downloaded, fits_a_phone, heading
from tests.support.service import running_service, wait_for
from tests.support.topics import WORDS, stock, topic_page, topic_pages


@pytest.fixture(scope="module")
def service(module_engine):
    with running_service(workers=2) as service:
        yield service


def unlabelled(count):
    return [topic_page(f"Unknown {number}", WORDS["Music"]) for number in range(count)]


def title(page):
    return page.get_by_role("article").get_by_role("heading")


def answer(page, keys):
    """The title of the page that was answered."""
    answered = title(page).inner_text()
    page.keyboard.type(keys)
    expect(page.locator("#decided")).to_contain_text(f"Last: {answered} ")
    expect(page.locator("#case")).to_have_attribute("aria-busy", "false")
    return answered


def label(service, corpus, page_id):
    return service.get(f"/corpora/{corpus}/page", params={"id": page_id}).json()["label"]


def test_two_reviewers_get_different_pages_with_no_model(page, other_page, service, module_engine):
    stock(module_engine, "shared", unlabelled(8))
    for each in (page, other_page):
        each.goto(f"{service.url}/ui/review?corpus=shared")
        expect(each.get_by_text("no model suggests one yet")).to_be_visible()
    assert fits_a_phone(page)
    theirs = [answer(other_page, "/Theirs\n") for _ in range(3)]
    expect(other_page.get_by_text("Other reviewers have 5 pages")).to_be_visible()
    mine = [answer(page, "/Mine\n") for _ in range(2)]
    assert len({*mine, *theirs}) == 5

    page.goto("about:blank")  # Leaving frees the rest.
    asking = {"reviewer": "observer", "size": 0}
    wait_for(lambda: not service.post("/corpora/shared/review", json=asking).json()["with_others"])
    button(other_page, "Look again").click()
    expect(other_page.get_by_text("3 pages left")).to_be_visible()

    page.goto(f"{service.url}/ui/corpus?corpus=shared")
    button(page, "Download…").click()
    button(page, "Make the spreadsheet").click()
    rows = csv.DictReader(downloaded(page, "Download CSV")[1].decode().splitlines())
    given = {row["id"]: row["final_category"] for row in rows if row["correction"]}
    assert given == dict.fromkeys(mine, "Mine") | dict.fromkeys(theirs, "Theirs")


def choices(page):
    return page.locator("#choices bdi")


def test_reviewers_share_categories_keys_and_the_model(page, other_page, service, module_engine):
    stock(
        module_engine, "pair", unlabelled(6) + [replace(p, labels=Labels()) for p in topic_pages()]
    )
    page.goto(f"{service.url}/ui/review?corpus=pair&queue=suspect")
    expect(heading(page, "No training has checked the labels yet")).to_be_visible()
    button(page, "Unlabelled pages").click()
    other_page.goto(f"{service.url}/ui/review?corpus=pair")
    expect(title(other_page)).to_be_visible()
    for name in ("Zither", "Anchor", "Zither", "Anchor"):
        answer(page, f"/{name}\n")
    other_page.keyboard.press("s")
    page.get_by_label("A page may have several").check()
    page.reload()
    for each in (page, other_page):
        expect(choices(each)).to_have_text(["Zither", "Anchor"])
    expect(heading(page, "Which categories apply?")).to_be_visible()

    service.finished(service.post("/models", json={"corpus": "pair", "method": "centroid"}))
    other_page.keyboard.press("s")
    expect(other_page.get_by_text("The model’s best guess is")).to_be_visible()
    expect(other_page.locator("#learning")).to_contain_text("give about 20 more answers")
    expect(other_page.locator("#learning li")).to_contain_text("4 labels serving")
    button(page, "Undo").click()
    expect(page.get_by_text("1 undone answer awaits training")).to_be_visible()
    expect(page.get_by_text("The model’s best guess is")).to_be_visible()


def test_a_save_whose_reply_is_lost_says_so_in_sight_and_counts_once(page, service, module_engine):
    stock(module_engine, "lossy", unlabelled(2))
    page.set_viewport_size({"width": 360, "height": 560})
    page.goto(f"{service.url}/ui/review?corpus=lossy")
    first = title(page).inner_text()
    page.route("**/feedback", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.type("/Music\n")
    expect(page.get_by_role("alert")).to_contain_text("Perhaps not saved")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert answer(page, "\n") == first
    expect(page.get_by_role("alert")).to_have_count(0)
    button(page, "Undo").click()
    expect(title(page)).to_have_text(first)
    assert label(service, "lossy", first) is None


def test_neither_an_answer_nor_undo_erases_another_person_s(
    page, other_page, service, module_engine
):
    stock(module_engine, "clash", unlabelled(3))

    def correct_elsewhere(page_id):
        other_page.goto(f"{service.url}/ui/page?corpus=clash&id={page_id}")
        other_page.get_by_label("The right category").fill("Theirs")
        button(other_page, "Correct").click()
        expect(other_page.get_by_text("Corrected to Theirs")).to_be_visible()

    page.goto(f"{service.url}/ui/review?corpus=clash")
    first = title(page).inner_text()
    correct_elsewhere(first)
    page.keyboard.type("/Mine\n")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Not saved .* earlier .*Theirs"))
    expect(title(page)).not_to_have_text(first)

    second = answer(page, "/Mine\n")
    correct_elsewhere(second)
    button(page, "Undo").click()
    expect(page.get_by_role("alert")).to_contain_text("Not undone")
    assert [label(service, "clash", each) for each in (first, second)] == ["Theirs"] * 2

    service.post("/feedback", json={"corpus": "clash", "id": second, "category": "Third"})
    button(other_page, "Withdraw").click()
    expect(other_page.get_by_text("Corrected to Third")).to_be_visible()


def test_typing_survives_a_save_a_training_and_the_last_page(page, service, module_engine):
    stock(module_engine, "typing", topic_pages() + unlabelled(2), "centroid")
    page.goto(f"{service.url}/ui/review?corpus=typing")
    first = answer(page, "/Lone\n")
    assert service.get("/models/typing").json()["classified"]["pages"] == 0
    page.reload()
    expect(page.get_by_text("1 answer awaits training")).to_be_visible()
    expect(button(page, "Undo")).to_be_visible()

    looked_at, field = title(page).inner_text(), page.get_by_label("Another category")
    button(page, "Retrain typing").dblclick()
    page.keyboard.type("/M")
    expect(page.locator("#jobs")).to_contain_text("Lone")  # One page cannot be learnt from.
    curve = page.get_by_role("list", name="Accuracy of each training").get_by_role("listitem")
    expect(curve).to_have_count(2)
    assert fits_a_phone(page)
    expect(title(page)).to_have_text(looked_at)
    page.keyboard.type("usic")
    expect(field).to_have_value("Music")

    page.keyboard.press("Enter")
    expect(heading(page, "No unlabelled pages are waiting")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.locator("#case")).to_have_attribute("aria-busy", "false")
    page.keyboard.type("u")
    assert page.locator("#case").get_attribute("aria-busy") == "false"
    assert label(service, "typing", looked_at) == "Music"
    page.keyboard.press("Escape")
    page.keyboard.press("u")
    expect(title(page)).to_have_text(looked_at)
    assert [label(service, "typing", each) for each in (first, looked_at)] == ["Lone", None]

    button(page, "Undo").click()  # An answer from before the reload
    expect(title(page)).to_have_text(first)
    page.reload()
    answer(page, "/Music\n")
    expect(page.get_by_text("1 page left")).to_be_visible()


def test_answers_never_retrain_the_model_of_another_corpus(page, service, module_engine):
    stock(module_engine, "shop", topic_pages(), "centroid")
    stock(module_engine, "archive", topic_pages(3) + unlabelled(2))
    Corpus.open(module_engine, "archive").configure(model="shop")
    before = ModelStore(module_engine).active()["shop"]
    page.goto(f"{service.url}/ui/review?corpus=archive")
    answer(page, "/Music\n")
    button(page, "Train a model").click()
    expect(page.get_by_role("dialog")).to_contain_text("classifies archive in the place of shop")
    page.get_by_label("Method").select_option("centroid")
    button(page, "Start training").click()
    expect(page.locator("#jobs")).to_contain_text("A new version of archive is trained")
    assert ModelStore(module_engine).active()["shop"] == before


def test_keys_and_retraining_are_for_the_corpus_that_was_chosen_last(page, service, module_engine):
    for name in ("attic", "shed"):
        stock(module_engine, name, topic_pages() + unlabelled(3), "centroid")
    page.goto(f"{service.url}/ui/review?corpus=shed")
    answer(page, "/Music\n")
    with delayed(page, "**/jobs/*"):
        button(page, "Retrain shed").click()
        expect(page.get_by_role("progressbar", name="Training shed")).to_be_visible()
        page.get_by_label("Corpus").focus()
        page.get_by_label("Corpus").select_option("attic")
        expect(page.get_by_text("3 pages left")).to_be_visible()
        page.keyboard.press("s")
        expect(page.get_by_text("2 pages left")).to_be_visible()
        answer(page, "/Music\n")
        button(page, "Retrain attic").click()
        expect(page.get_by_role("progressbar")).to_have_count(2)
    expect(page.get_by_role("link", name="See how it does")).to_have_count(2)


def test_an_answer_is_shown_as_it_was_stored_and_is_sent_once(page, service, module_engine):
    stock(module_engine, "merged", topic_pages() + unlabelled(2))
    service.post("/corpora/merged/relabel", json={"old": "Music", "new": "Sailing"})
    page.goto(f"{service.url}/ui/review?corpus=merged")
    answered = answer(page, "/Music\n")
    expect(page.locator("#decided .chip")).to_have_text("Sailing")

    page.goto(f"{service.url}/ui/page?corpus=merged&id={answered}")
    sent = []
    page.on("request", lambda request: request.url.endswith("/feedback") and sent.append(request))
    page.locator("#category").fill("Cooking")
    with delayed(page, "**/feedback"):
        button(page, "Correct").dblclick()
    expect(page.get_by_text("Saved. It counts")).to_be_visible()
    assert len(sent) == 1


def test_typing_the_name_of_a_corpus_presses_no_shortcut(page, service, module_engine):
    stock(module_engine, "before", unlabelled(2))
    stock(module_engine, "vases", unlabelled(3))
    page.goto(f"{service.url}/ui/review?corpus=before")
    expect(page.get_by_text("2 pages left")).to_be_visible()
    page.get_by_label("Corpus").press_sequentially("vases")
    expect(page.get_by_label("Corpus")).to_be_focused()
    expect(page.get_by_text("3 pages left")).to_be_visible()
