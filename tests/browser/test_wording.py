"""Messages name the controls on the screen, and typed names lose their list marks."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, choose_file, fits_a_phone
from tests.support.corpora import ROOT
from tests.support.messages import TYPED_LISTS, strings
from tests.support.service import running_service

SCRIPTS = ROOT / "service/web/static/js"
FOR_PROGRAMS = re.compile(
    r"options? `|`(classificoogle (?!engine)|(train|load|crawl|relabel|evaluate|multilingual)`)"
)
# The files and messages that no page leads to.
NEVER_ON_A_PAGE = (
    "classificoogle/api/",
    "classificoogle/engine/external/",
    "classificoogle/methods/encoders/",
    "classificoogle/methods/linear/score_model.py",
    "classificoogle/methods/registry.py",
    "classificoogle/workflows/classifying/",
    "classificoogle/workflows/evaluating.py",
    "classificoogle/workflows/teaching/fitting.py",
    "indexer/sources/records/url_labels.py",
    "service/hosting/",
    "* has no columns to take scores from",
    "* says where a page is",
    "Give the option `indicator_column` without",
    "These pages have scores, so the option `categories`",
)


@pytest.fixture(scope="module")
def service(module_engine):
    with running_service() as service:
        yield service


def call(page, module, function, values):
    """The function of the pages' own script, on each value."""
    script = "([url, name, all]) => import(url).then((it) => all.map((each) => it[name](each)))"
    return page.evaluate(script, [f"/static/js/common/{module}.js", function, list(values)])


def test_the_pages_can_word_every_message_that_names_an_option_or_a_command(page, service):
    messages = [
        text.strip()
        for path, text in strings()
        if FOR_PROGRAMS.search(text)
        and not any(each.startswith(NEVER_ON_A_PAGE) for each in (path, text))
    ]
    assert len(messages) > 30
    page.goto(f"{service.url}/ui/corpora")
    worded = call(page, "wording", "forPages", messages)
    assert [each for each in worded if FOR_PROGRAMS.search(each)] == []

    plain = "St. Louis -- the `best` of $1. It stays."
    assert call(page, "wording", "forPages", [plain]) == [plain]
    assert call(page, "names", "descriptionsIn", TYPED_LISTS) == list(TYPED_LISTS.values())


def test_each_control_that_a_message_names_is_on_a_page():
    wording = SCRIPTS / "common/wording.js"
    named = set(re.findall("“([^$”]+)”", re.sub(r'" \+\s+"', "", wording.read_text())))
    others = "".join(path.read_text() for path in SCRIPTS.rglob("*.js") if path != wording)
    assert len(named) > 15
    assert [name for name in named if f'"{name}' not in others] == []


def test_a_preview_offers_to_split_lists_and_a_refusal_names_its_field(page, service):
    page.goto(f"{service.url}/ui/corpora?add=")
    rows = [f"Words on subject {n},{'Food; Travel' if n == 20 else 'Food'}" for n in range(30)]
    choose_file(page, "lists.csv", "\n".join(["text,category", *rows]).encode())
    expect(button(page, "Split them at “;”")).to_be_visible()
    assert fits_a_phone(page)
    button(page, "Split them at “;”").click()
    expect(page.get_by_label("Between several categories")).to_have_value(";")
    expect(button(page, "Split them at “;”")).to_have_count(0)
    button(page, "Add the pages").click()
    page.get_by_role("link", name="Open lists").click()

    button(page, "Rename or merge Travel").click()
    page.get_by_label("New name").fill("• Trips")
    expect(page.get_by_label("New name")).to_have_value("Trips")

    page.goto(f"{service.url}/ui/classify")
    page.get_by_label("Model").select_option("Categories that I type…")
    page.locator("#content").fill("Some words to classify")
    for typed, field in (("x" * 501, "A name"), (f"Tea: {'x' * 2001}", "A description")):
        page.get_by_label("Your categories").fill(f"Food\n{typed}")
        button(page, "Classify").click()
        expect(page.get_by_role("alert")).to_contain_text(f"{field} in “Your categories” may have")

    refused = service.post("/jobs/none/accept", json={"groups": [{"group": 0, "name": ""}]}).json()
    assert call(page, "wording", "refusal", [refused["errors"]]) == ["A group’s name is empty."]
