"""The names that people type: none is lost, replaced unseen, or made a twin of another."""

from collections import Counter
from dataclasses import replace
from io import BytesIO

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from classificoogle.domain.labels import Labels
from tests.support.browser import button, downloaded
from tests.support.pages import unlabelled
from tests.support.service import running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

SOON = {"timeout": 15_000}


@pytest.fixture(scope="module")
def service(module_engine):
    with running_service() as service:
        yield service


def categories(service, corpus):
    return service.get(f"/corpora/{corpus}").json()["categories"]


def discovered(service, corpus):
    """The address of a new discovery's page."""
    started = service.post(f"/corpora/{corpus}/discover", json={"groups": 3, "encoder": "none"})
    return f"{service.url}/ui/job?job={service.finished(started)['id']}"


def group(page, word):
    cards = page.get_by_role("list", name="Groups").locator("> li")
    return cards.filter(has=page.get_by_role("link", name=word))


def name_field(page, word):
    return group(page, word).get_by_role("combobox")


def accept(page, pages):
    button(page, "Accept the groups").click()
    expect(page.get_by_text(f"{pages} pages labelled")).to_be_visible()


def test_accepted_names_are_everyone_s_and_outlast_a_stale_tab(
    page, other_page, service, module_engine
):
    stock(module_engine, "groups", unlabelled(topic_pages()))
    address, second = discovered(service, "groups"), discovered(service, "groups")
    other_page.goto(address)
    name_field(other_page, "boat").fill("Boats")
    page.goto(address)
    name_field(page, "soup").fill(" ")
    button(page, "Accept the groups").click()
    expect(group(page, "soup").locator(":invalid")).to_be_focused()
    name_field(page, "soup").fill("Kitchen")
    name_field(page, "boat").fill("Sea")
    group(page, "violin").get_by_role("checkbox").uncheck()
    file_name, content = downloaded(page, "Download xlsx")
    header, *rows = load_workbook(BytesIO(content)).active.values
    assert (file_name, header) == ("groups-groups.xlsx", ("id", "url", "title", "category"))
    names = Counter((row[2].split()[0], row[3]) for row in rows)
    assert names == {("soup", "Kitchen"): 6, ("boat", "Sea"): 6, ("violin", None): 6}
    accept(page, 12)

    button(other_page, "Accept the groups").click()
    expect(other_page.get_by_text("accepted or renamed meanwhile")).to_be_visible(**SOON)
    assert categories(service, "groups") == {"Kitchen": 6, "Sea": 6}
    expect(name_field(other_page, "soup")).to_have_value("Kitchen")
    expect(group(other_page, "boat")).to_contain_text("Now accepted as Sea")
    accept(other_page, 12)
    assert categories(service, "groups") == {"Kitchen": 6, "Boats": 6}

    service.post("/corpora/groups/relabel", json={"old": "Kitchen", "new": "Home Cooking"})
    page.goto(address)
    expect(name_field(page, "soup")).to_have_value("Home Cooking")
    expect(name_field(page, "boat")).to_have_value("Boats")
    expect(group(page, "violin").get_by_role("checkbox")).not_to_be_checked()

    page.goto(second)
    expect(group(page, "soup")).to_contain_text("have other labels by now")
    expect(page.get_by_text("6 pages to label")).to_be_visible()
    name_field(page, "violin").fill("home  cooking")
    accept(page, 6)
    assert categories(service, "groups") == {"Home Cooking": 12, "Boats": 6}


def test_typed_names_outlast_a_look_at_the_general_topics(page, service, module_engine):
    stock(module_engine, "named", unlabelled(topic_pages(2)))
    page.goto(f"{service.url}/ui/corpus?corpus=named")
    button(page, "Name the categories").click()
    page.get_by_label("Your categories").fill("Boats")
    page.get_by_label("Not all pages are in English").check()
    button(page, "Make the model").click()
    expect(page.get_by_role("alert")).to_contain_text("at least two categories")
    page.get_by_label("Start from").select_option("general")
    expect(page.get_by_role("alert")).to_have_count(0, **SOON)
    assert page.get_by_label("Not all pages are in English").is_checked()
    page.get_by_label("Start from").select_option("")
    assert page.get_by_label("Your categories").input_value() == "Boats"


def test_accept_takes_a_category_that_is_typed_but_not_entered(page, service, module_engine):
    waiting = [topic_page(f"Unknown {number}", WORDS["Music"]) for number in range(4)]
    stock(module_engine, "typed", [*waiting, topic_page("Soup", WORDS["Cooking"], "Cooking")])
    page.goto(f"{service.url}/ui/review?corpus=typed")
    page.get_by_label("A page may have several").check()
    typed, save = page.get_by_label("Another category"), page.locator("#save")
    page.locator("#choices").get_by_role("button", name="Cooking").click()
    typed.fill("Jazz")
    save.click()
    expect(page.get_by_text("3 pages left")).to_be_visible()
    assert categories(service, "typed") == {"Cooking": 2, "Jazz": 1}

    typed.fill("Not this page")
    page.locator("#skip").click()
    expect(page.get_by_text("2 pages left")).to_be_visible()
    expect(save).to_be_disabled()
    typed.fill("Folk")
    save.click()
    expect(page.get_by_text("1 page left")).to_be_visible()
    assert categories(service, "typed") == {"Cooking": 2, "Jazz": 1, "Folk": 1}


def test_an_answer_that_is_entered_too_early_does_not_join_the_next(page, service, module_engine):
    stock(module_engine, "early", unlabelled(topic_pages(2)))
    page.goto(f"{service.url}/ui/review?corpus=early")
    expect(page.get_by_text("6 pages left")).to_be_visible()
    saving = []
    page.route("**/feedback", lambda route: saving.append(route), times=1)
    page.keyboard.type("/Jazz\nFolk\n")
    page.wait_for_timeout(0 if saving else 2000)
    saving.pop().continue_()
    expect(page.get_by_text("5 pages left")).to_be_visible()
    expect(page.get_by_label("Another category")).to_have_value("Folk")
    page.keyboard.type("Rock\n")
    expect(page.get_by_text("4 pages left")).to_be_visible()
    assert categories(service, "early") == {"Jazz": 1, "Rock": 1}


def test_a_stored_page_keeps_what_is_typed_when_a_category_is_removed(page, service, module_engine):
    stored = topic_page("Soup", WORDS["Cooking"])
    stock(module_engine, "stored", [replace(stored, labels=Labels(("Cooking", "Winter")))])
    page.goto(f"{service.url}/ui/page?corpus=stored&id=Soup")
    page.get_by_label("The right category").fill("Autumn")
    button(page, "Remove Winter").click()
    expect(page.get_by_text("Saved. It counts")).to_be_visible()
    assert page.get_by_label("The right category").input_value() == "Autumn"
    button(page, "Add").click()
    expect(button(page, "Remove Autumn")).to_be_visible()
    expect(page.get_by_label("The right category")).to_have_value("")


def test_a_second_reviewer_s_spelling_makes_no_twin(page, other_page, service, module_engine):
    stock(module_engine, "twins", unlabelled(topic_pages(4)))
    for each in (page, other_page):
        each.goto(f"{service.url}/ui/review?corpus=twins")
        expect(each.get_by_text("no model suggests one yet")).to_be_visible()
    for each, name in ((page, "Drug Rehab"), (other_page, "drug rehab")):
        each.keyboard.type(f"/{name}\n")
        expect(each.locator("#decided")).to_contain_text("Last: ")
    assert categories(service, "twins") == {"Drug Rehab": 2}
    expect(other_page.locator("#decided")).to_contain_text("Drug Rehab")
