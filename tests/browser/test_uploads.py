"""From an empty engine to a file for a colleague, with nothing but the browser."""

import csv
import io
import re
import threading
import zipfile

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    button,
    choose_file,
    delayed,
    downloaded,
    figure,
    fits_a_phone,
    heading,
    link,
)
from tests.support.providers import held
from tests.support.service import running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

TOKEN = "open sesame"


@pytest.fixture
def service(engine):
    with running_service("--allow-private-urls") as service:
        yield service


def workbook(**sheets):
    book, saved = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


def rows_of(content):
    head, *rows = openpyxl.load_workbook(io.BytesIO(content)).active.values
    return [dict(zip(head, row, strict=True)) for row in rows]


def links_by_category(sites, each, prefix="page"):
    """Each on a site of its own, so that no crawl pauses."""
    pages = [
        (topic_page(f"{prefix} {n} {name[0]}", text), name)
        for name, text in WORDS.items()
        for n in range(each)
    ]
    return [(sites.add({"/": page.html}).url(), name) for page, name in pages]


def train_linear(page):
    button(page, "Train a model").click()
    page.get_by_label("Method").select_option("linear")
    button(page, "Start training").click()
    expect(page.locator("#result")).to_contain_text("trained and serving")


def test_a_labelled_sheet_teaches_a_model_that_labels_another(page, engine, sites):
    examples = [[url, name, "x"] for url, name in links_by_category(sites, 4)]
    examples.append([sites.add().url("/gone"), "Music", "x"])
    teaching = workbook(
        Old=[["url"], [sites.dead_url()]], New=[["Where", "Shelf", "Note"], *examples]
    )
    wanted = links_by_category(sites, 1, "other")
    prospects = [["Firm", "Website", "Staff"], *([n, url, 7] for url, n in wanted)]
    prospects.append(["Closed", sites.add().url("/gone"), 0])
    prospects.append(["Odd", sites.add({"/": topic_page("Zoo", "zebra okapi gnu").html}).url(), 1])
    locked = {"CLASSIFICOOGLE_TOKEN": TOKEN, "CLASSIFICOOGLE_TOKEN_SCOPE": "all"}
    with running_service("--allow-private-urls", env=locked) as service:
        page.goto(service.url)
        page.get_by_role("dialog").get_by_label("Token").fill(TOKEN)
        button(page, "Continue").click()
        expect(heading(page, "Sort web pages into categories")).to_be_visible()
        assert fits_a_phone(page)

        link(page, "Add labelled pages").click()
        choose_file(page, "Our Shelves.xlsx", teaching)
        page.get_by_label("Sheet").select_option("New")
        expect(page.get_by_label("Column Where")).to_have_value("url")
        page.get_by_label("Column Shelf").select_option("Category")
        rows = page.get_by_role("region", name="First rows").get_by_role("row")
        expect(rows.nth(1).get_by_role("cell")).to_have_text([*examples[0], "Cooking"])
        expect(page.get_by_label("Corpus", exact=True)).to_have_value("our-shelves")
        assert fits_a_phone(page)
        button(page, "Add the pages").click()
        expect(figure(page, "Stored")).to_have_text("12")
        expect(page.get_by_role("region", name="Skipped")).to_contain_text("404")
        assert b"/gone" in downloaded(page, "Download the list")[1]
        assert fits_a_phone(page)

        train_linear(page)
        link(page, "Classify a list").click()
        choose_file(page, "Prospects für Mai.xlsx", workbook(Sheet=prospects))
        expect(page.get_by_label("Column Website")).to_have_value("url")
        assert fits_a_phone(page)
        button(page, "Classify the list").click()
        expect(figure(page, "Rows")).to_have_text("5")
        expect(figure(page, "No answer")).to_have_text("1")
        reasons = page.get_by_role("region", name="No answer").locator("tbody th")
        expect(reasons).to_have_text(["site answered with an error"])
        listed = page.get_by_role("region", name="Rows").locator("tbody tr")
        expect(listed).to_have_text([re.compile("Zoo.*uncertain")])
        assert fits_a_phone(page)
        button(page, "All").click()
        page.reload()
        expect(listed).to_have_count(5)

        name, content = downloaded(page, "Download xlsx")
        assert name == "Prospects für Mai-labelled.xlsx"
        rows = rows_of(content)
        assert list(rows[0])[:3] == prospects[0]
        assert [(row["Category"], row["Staff"]) for row in rows[:3]] == [(n, 7) for n in WORDS]
        assert all(0 < row["Confidence"] <= 1 for row in rows[:3])
        assert rows[3]["Category"] is None
        text = downloaded(page, "Download CSV")[1].decode("utf-8-sig")
        assert [row["Firm"] for row in csv.DictReader(io.StringIO(text))] == [
            *WORDS,
            "Closed",
            "Odd",
        ]


@pytest.mark.slow
def test_unlabelled_pages_are_grouped_named_reviewed_and_downloaded(page, service):
    words = WORDS | {"Taxes": "invoice ledger audit deduction refund payroll receipt levy"}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for each in topic_pages(14, words):
            zipped.writestr(f"{each.id}.html", each.html)
    page.goto(f"{service.url}/ui/corpora")
    choose_file(page, "saved.zip", archive.getvalue())
    button(page, "Add the pages").click()
    button(page, "Find groups").click()
    page.get_by_label("Number of groups").fill("4")
    assert fits_a_phone(page)
    button(page, "Start").click()

    def group(word):
        cards = page.get_by_role("list", name="Groups").locator("> li")
        return cards.filter(has=page.get_by_role("link", name=word))

    for word, name in (("soup", "Kitchen"), ("boat", "Pastimes"), ("violin", "pastimes")):
        group(word).get_by_role("combobox").fill(name)
    group("invoice").get_by_role("checkbox").uncheck()
    page.reload()
    expect(page.get_by_text("2 categories, 30 pages to label")).to_be_visible()
    assert fits_a_phone(page)
    group("invoice").get_by_role("checkbox").check()
    button(page, "Accept the groups").click()
    expect(page.get_by_text("40 pages labelled")).to_be_visible()
    page.go_back()
    group("invoice").get_by_role("checkbox").uncheck()
    button(page, "Accept the groups").click()
    expect(page.get_by_text("30 pages labelled")).to_be_visible()
    counts = service.get("/corpora/saved").json()["categories"]
    assert {name.title(): pages for name, pages in counts.items()} == {
        "Pastimes": 20,
        "Kitchen": 10,
    }

    train_linear(page)
    link(page, "Review pages").click()
    reviewed = page.get_by_role("article").get_by_role("heading").inner_text()
    page.keyboard.type("/Kitchen\n")
    expect(page.get_by_text("1 answer awaits training")).to_be_visible()

    page.goto(f"{service.url}/ui/corpus?corpus=saved")
    button(page, "Download…").click()
    button(page, "Make the spreadsheet").click()
    rows = {row["title"]: row for row in rows_of(downloaded(page, "Download xlsx")[1])}
    assert len(rows) == 56
    assert [sum(bool(row[name]) for row in rows.values()) for name in ("loaded_as", "group")] == [
        0,
        30,
    ]
    assert [title for title, row in rows.items() if row["correction"]] == [reviewed]
    assert {row["Category"] for title, row in rows.items() if "soup" in title} == {"Kitchen"}


@pytest.mark.slow
@pytest.mark.usefixtures("encoder_files")
def test_a_new_installation_labels_pasted_links_by_topics_or_by_typed_names(page, service, sites):
    urls = [url for url, _ in links_by_category(sites, 1)]
    page.goto(service.url)
    link(page, "Label a list").click()
    page.get_by_text("See the topics, a model-written list").click()
    expect(page.locator("#names")).to_contain_text("Sports")
    page.get_by_label("Web addresses").fill("\n".join(urls))
    button(page, "Classify").click()
    button(page, "Classify the list").click()
    expect(page.get_by_text("made from category names alone")).to_be_visible()
    found = [row["Category"] for row in rows_of(downloaded(page, "Download xlsx")[1])]
    assert "Food" in found[0]
    assert "Music" in found[2]

    link(page, "Classify").click()
    expect(page.get_by_label("Model")).to_have_value("general")
    expect(page.get_by_role("region", name="Lists")).to_contain_text("done")
    page.get_by_label("Model").select_option(label="Categories that I type…")
    page.get_by_label("Your categories").fill("Boats: sailing and ships\nRecipes\n")
    page.get_by_label("Web addresses").fill(urls[1])
    assert fits_a_phone(page)
    button(page, "Classify").click()
    expect(heading(page, "Boats")).to_be_visible()
    expect(page.get_by_label("Model")).to_have_value("my-categories")
    # The user's own categories take over from the general topics.
    answer = service.post("/classify", json={"text": "violin"}).json()
    assert answer["model"]["name"] == "my-categories"
    assert service.get("/corpora").json()["corpora"] == []


@pytest.mark.slow
def test_general_topics_are_made_once_and_are_never_a_model_of_the_users(page, engine):
    stock(engine, "general", topic_pages(), "centroid")
    with running_service() as service:
        page.goto(f"{service.url}/ui/classify")
        chooser = page.get_by_label("Model")
        page.get_by_label("Web addresses").fill(WORDS["Cooking"])
        chooser.select_option(label="General topics")
        with delayed(page, "**/jobs/*"):
            button(page, "Classify").click()
            expect(page.get_by_role("progressbar", name="Training general-2")).to_be_visible()
            chooser.select_option("general")
            expect(heading(page, "Cooking")).to_be_visible()
        expect(chooser.locator("option[value=general-2]")).to_be_attached()
        expect(chooser).to_have_value("general")

        chooser.select_option(label="General topics")
        button(page, "Classify").click()
        expect(page.get_by_role("link", name="general-2@")).to_be_visible()
        assert len(service.get("/models").json()["models"]) == 2


def test_a_crawl_outlives_its_tab_and_can_be_cancelled_and_taken_up(
    page, other_page, service, sites
):
    released = threading.Event()
    slow = sites.add({"/": held(topic_page("Slow", WORDS["Music"]).html, released.is_set)})
    urls = [slow.url(), *(url for url, _ in links_by_category(sites, 1))]
    other_page.goto(f"{service.url}/ui/corpora")
    other_page.get_by_label("Links, one on each line").fill(" ".join(urls))
    button(other_page, "Use these links").click()
    button(other_page, "Add the pages").click()
    expect(
        other_page.get_by_role("progressbar", name="Adding pasted.txt to pasted")
    ).to_be_visible()
    assert fits_a_phone(other_page)
    other_page.close()

    page.goto(f"{service.url}/ui/corpora")
    link(page, "Adding pasted.txt to pasted").click()
    button(page, "Cancel").click()
    expect(page.get_by_text("It was cancelled.")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("region", name="Jobs")).to_contain_text("cancelled")
    released.set()
    page.go_forward()
    button(page, "Go on").click()
    expect(figure(page, "Stored")).to_have_text("4")

    button(page, "Delete…").click()
    button(page, "Delete").click()
    expect(page.get_by_role("region", name="Corpora").get_by_role("row").last).to_contain_text("4")
    assert service.get("/jobs?kind=all").json()["jobs"] == []
