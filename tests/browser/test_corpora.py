import json
import re
import threading

import pytest
from playwright.sync_api import expect

from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from tests.support.browser import button, choose_file, figure, fits_a_phone, heading, link
from tests.support.engine_proxy import EngineProxy
from tests.support.service import running_service
from tests.support.topics import stock, topic_pages


@pytest.fixture(scope="module")
def service(module_engine):
    with running_service(env={"CLASSIFICOOGLE_UPLOAD_MB": "2"}) as service:
        yield service


def test_rename_merge_restore_and_delete(page, service, module_engine):
    pages = topic_pages()
    copy = Page(pages[0].html, id="copy", labels=pages[0].labels)
    stock(module_engine, "shelf", [*pages, copy])
    page.goto(f"{service.url}/ui/corpora")
    expect(link(page, "shelf")).to_be_visible()
    assert fits_a_phone(page)
    link(page, "shelf").click()
    for old, new, action in (("Music", "Leisure", "Rename"), ("Sailing", "leisure", "Merge")):
        button(page, f"Rename or merge {old}").click()
        page.keyboard.type(new)
        button(page, action).click()
        notice = page.locator("#outcome p").filter(
            has_text=re.compile(f"{old}.*Leisure, on 6 pages")
        )
        expect(notice).to_be_focused()
    expect(figure(page, "Categories")).to_have_text("2")
    assert service.get("/corpora/shelf").json()["categories"]["Leisure"] == 12

    page.goto(f"{service.url}/ui/corpora?add=other")
    choose_file(page, "more.csv", b"text,category\nA violin sonata,Music\n")
    page.get_by_label("Corpus", exact=True).fill("shelf")
    page.keyboard.press("Tab")
    expect(page.locator("td.remark")).to_have_text(["Leisure"])
    page.go_back()

    page.get_by_text("duplicate: 1 page").click()
    expect(button(page, "Restore")).to_be_visible()
    assert fits_a_phone(page)
    button(page, "Restore").click()
    expect(heading(page, "Set aside")).to_be_hidden()
    assert service.get("/corpora/shelf").json()["set_aside"] == {}
    button(page, "Undo").click()
    expect(heading(page, "Set aside")).to_be_visible()

    button(page, "Delete…").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its 19 pages")
    page.keyboard.press("Enter")  # The safe button has the focus.
    assert service.get("/corpora/shelf").status_code == 200
    button(page, "Delete…").click()
    button(page, "Delete").click()
    expect(heading(page, "Corpora")).to_be_visible()
    assert service.get("/corpora/shelf").status_code == 404


def test_a_file_that_cannot_be_used_says_why_and_a_failed_job_is_listed(page, service):
    page.goto(f"{service.url}/ui/corpora?add=")
    choose_file(page, "big.csv", b"x" * (2**21 + 1))
    expect(page.get_by_role("alert")).to_contain_text("A file may have 2 MB")
    page.set_viewport_size({"width": 360, "height": 560})
    choose_file(page, "empty.csv", b"")
    expect(page.get_by_role("alert").get_by_text("The file is empty")).to_be_in_viewport()

    rows = "".join(f"Some words on subject {number},Shelf {number % 2}\n" for number in range(30))
    choose_file(page, "<b>notes.csv", f"Wording,Kind\n{rows}".encode() + b" " * 2**20)
    expect(page.get_by_role("alert")).to_contain_text("Choose the columns")
    expect(page.get_by_role("alert")).not_to_contain_text("option")
    assert fits_a_phone(page)
    page.get_by_label("The first row holds the headings").check()
    page.get_by_label("Column Wording").select_option("Text")
    expect(page.get_by_role("alert")).to_have_count(0)
    button(page, "Add the pages").click()
    expect(heading(page, "Adding <b>notes.csv to b-notes")).to_be_visible()
    expect(figure(page, "Stored")).to_have_text("30")

    failed = service.finished(service.post("/models", json={"corpus": "b-notes"}))
    link(page, "Corpora").click()
    job = page.get_by_role("region", name="Jobs").get_by_role("row", name="Training b-notes")
    expect(job).to_contain_text("failed")
    assert fits_a_phone(page)
    job.get_by_role("link").click()
    expect(page.get_by_role("alert")).to_contain_text(failed["error"]["message"][:30])
    assert fits_a_phone(page)


def test_a_preview_is_of_what_is_pasted_now_and_keeps_every_choice(page, service):
    page.goto(f"{service.url}/ui/corpora?add=")
    links, cells = page.get_by_label("Links, one on each line"), page.locator(".rows td.used")
    links.fill("1. Acme Ltd http://a.test\n2. b.test c.test")
    button(page, "Use these links").click()
    expect(cells).to_have_text(["http://a.test", "b.test", "c.test"])
    links.fill("Where\tShelf\tNote\nhttp://a.test\tA; B\tfirst\nhttp://b.test\tC\tsecond")
    expect(button(page, "Add the pages")).to_have_count(0)

    button(page, "Use these links").click()
    page.get_by_label("Column Shelf").select_option("Link")
    expect(page.get_by_role("alert")).to_contain_text("Two columns are marked “Link”")
    slow = []
    page.route("**/preview", lambda route: slow.append(route))
    page.get_by_label("Column Shelf").select_option("Category")
    page.get_by_label("Column Note").select_option("Id")
    page.get_by_text("More ways to read it").click()
    page.unroute("**/preview")
    page.get_by_label("Between several categories").fill(";")
    with page.expect_request("**/preview") as asked:
        page.keyboard.press("Enter")
    wanted = {"url": "#1", "category": "#2", "id": "#3", "category_separator": ";"}
    assert wanted.items() <= asked.value.post_data_json["columns"].items()
    expect(page.locator(".rows td.remark")).to_have_text(["A; B", "C"])
    assert service.get("/corpora/pasted").status_code == 404

    links.fill("title\ttext\tAnswer\tBaking\tGarden\nRye\tHow?\tKnead it\t1\t1")
    button(page, "Use these links").click()
    expect(page.get_by_label("Column title")).to_have_value("title")
    with page.expect_request("**/preview") as asked:
        page.get_by_label("Column Answer").select_option("Text")
    wanted = {"title": "#1", "text": ["#2", "#3"], "indicators": ["#4", "#5"], "category": None}
    assert wanted.items() <= asked.value.post_data_json["columns"].items()
    expect(page.locator(".rows td.remark")).to_have_text(["Baking; Garden"])


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("/?corpus=nope", "No such corpus"),
        ("/ui/review?corpus=nope", "No such corpus"),
        ("/ui/corpus?corpus=nope", "No such corpus"),
        ("/ui/page?corpus=nope&id=1", "No such corpus"),
        ("/ui/models?model=nope", "No such model"),
        ("/ui/classify?model=nope", "No such model"),
        ("/ui/job?job=nope", "No such job"),
        ("/ui/no/where", "There is no such page"),
    ],
)
def test_an_unknown_name_opens_nothing_else(page, service, path, title):
    page.goto(service.url + path)
    expect(heading(page, title)).to_be_visible()
    assert fits_a_phone(page)


def test_changing_one_key_keeps_the_labels_that_only_later_records_have(page, service):
    records = [{"text": f"Note number {n}", "ref": f"r{n}"} for n in range(60)]
    records.append({"text": "Knead the rye", "ref": "last", "category": "Baking"})
    page.goto(f"{service.url}/ui/corpora?add=")
    choose_file(page, "sparse.jsonl", "\n".join(map(json.dumps, records)).encode())
    page.get_by_label("Column ref").select_option("Id")
    button(page, "Add the pages").click()
    expect(figure(page, "Stored")).to_have_text("61")
    assert service.get("/corpora/sparse/page", params={"id": "last"}).json()["label"] == "Baking"


def test_choosing_the_text_keeps_the_link_that_was_found(page, service):
    record = {"website": "https://bakery.test/", "description": "We bake rye", "category": "A"}
    page.goto(f"{service.url}/ui/corpora?add=")
    choose_file(page, "firms.jsonl", json.dumps(record).encode())
    page.get_by_label("Column description").select_option("Text")
    button(page, "Add the pages").click()
    expect(figure(page, "Stored")).to_have_text("1")
    stored = service.get("/corpora/firms/page", params={"id": record["website"]}).json()
    assert stored["url"] == record["website"]


@pytest.mark.slow
def test_a_long_renaming_is_followed_as_a_job(page, engine):
    songs = [Page(text=f"Song {n}", id=str(n), labels=Labels("Music")) for n in range(1001)]
    stock(engine, "pages", songs)
    released = threading.Event()

    def hold_up_writes(request):
        if request.is_bulk:
            released.wait(120)
        return proxy.forward(request)

    with EngineProxy(engine.cluster) as proxy, running_service(env=proxy.env) as service:
        proxy.answer = hold_up_writes
        page.goto(f"{service.url}/ui/corpus?corpus=pages")
        button(page, "Rename or merge Music").click()
        page.keyboard.type("Leisure")
        page.keyboard.press("Enter")
        expect(page.get_by_role("progressbar")).to_be_visible(timeout=60_000)
        released.set()
        expect(page.get_by_text("Relabelled 1,001 pages as Leisure.")).to_be_visible(timeout=60_000)
        page.goto("about:blank")
