import re

import pytest
from playwright.sync_api import expect

from classificoogle import fit
from classificoogle.domain.labels import Labels, label_of
from classificoogle.domain.page import Page, as_html
from tests.support.browser import button, fits_a_phone, heading, results
from tests.support.jobs import download, start_list, upload
from tests.support.service import running_service
from tests.support.taxonomies import TREE, columns, mixed_records, text_of, tree_records, with_ids
from tests.support.topics import stock

GOLF, HOCKEY, CAKE = "Sports > Golf", "Sports > Hockey", "Food > Cake"
BOTH = text_of(TREE[GOLF], TREE[CAKE], seed=-1, words=80)
RECORDS = mixed_records(words=TREE)


@pytest.fixture(scope="module")
def service(module_engine):
    pages = [
        Page(
            as_html(each["id"], each["text"]),
            id=each["id"],
            labels=Labels(label_of(each["category"])),
        )
        for each in RECORDS
    ]
    stock(module_engine, "tree", [*pages, Page(as_html("Clubhouse", BOTH), id="new")], "linear")
    with running_service("tree") as service:
        yield service


def label(service, page_id):
    return service.get("/corpora/tree/page", params={"id": page_id}).json()["label"]


def test_filters_fold_by_level_and_count_a_page_once(page, service):
    sports = 1 + sum("Sports" in str(each["category"]) for each in RECORDS)
    answer = service.get("/search", params={"category": "Sports"}).json()
    assert answer["total"] == sports
    assert {"category": "Sports", "count": sports} in answer["branches"]
    assert service.get("/search", params={"category": "Sport"}).json()["total"] == 0

    page.goto(service.url)
    filters = page.locator("#filters a")
    expect(filters).to_have_count(3)
    filters.filter(has_text="Sports").click()
    expect(page.locator("#summary")).to_have_text(f"{sports} pages in tree")
    expect(filters).to_have_count(5)
    filters.filter(has_text="Golf").click()
    expect(page.locator("#filters [aria-current]")).to_contain_text("Golf")
    expect(results(page).filter(has_text=GOLF)).to_have_count(10)
    assert fits_a_phone(page)


def test_any_category_shows_its_evidence(page, service):
    page.goto(f"{service.url}/ui/classify")
    page.locator("#content").fill(BOTH)
    button(page, "Classify").click()
    expect(page.get_by_text("And also")).to_be_visible()
    for name in (CAKE, GOLF):
        button(page, name).click()
        expect(page.get_by_text(f"added most to the score of {name}")).to_be_visible()
        first = page.get_by_role("list", name="Evidence").locator("bdi").first
        assert first.inner_text() in TREE[name].split()


def test_review_and_the_stored_page_give_several_categories(page, service):
    page.goto(f"{service.url}/ui/review")
    expect(heading(page, "Which categories apply?")).to_be_visible()
    ticked = page.locator("#choices [aria-pressed=true]")
    expect(ticked).to_have_count(2)
    ticked.filter(has_text=CAKE).click()
    page.keyboard.type("/Travel\n")
    expect(ticked).to_have_text([re.compile(GOLF), re.compile("Travel")])
    assert fits_a_phone(page)
    assert label(service, "new") is None
    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.get_by_text("1 answer awaits training")).to_be_visible()
    assert label(service, "new") == [GOLF, "Travel"]
    expect(page.locator("#learning li")).to_contain_text("micro-F1")

    page.goto(f"{service.url}/ui/page?corpus=tree&id=new")
    button(page, "Remove Travel").click()
    expect(page.locator("#label .chip")).to_have_text([GOLF])
    page.locator("#category").fill(HOCKEY)
    button(page, "Add").click()
    expect(page.locator("#label .chip")).to_have_text([GOLF, HOCKEY])
    assert label(service, "new") == [GOLF, HOCKEY]


def test_the_model_shows_micro_f1_on_each_level(page, service):
    page.goto(f"{service.url}/ui/models")
    expect(page.locator(".figures dt")).to_contain_text(["Micro-F1", "Micro-F1, level 1"])


def test_the_routes_take_lists_and_relabel(service):
    given = [{"text": BOTH, "category": [GOLF, CAKE]}]
    card = service.post("/test", json={"models": ["tree"], "pages": given}).json()
    assert card["models"][0]["micro_f1"] == 1
    assert service.post("/feedback", json={"id": "p1", "category": []}).status_code == 400
    assert service.post("/feedback", json={"id": "p1", "category": [" "]}).status_code >= 400
    assert service.post("/classify", json={"text": BOTH, "evidence_for": "X"}).status_code == 400
    done = service.post("/corpora/tree/relabel", json={"old": "Food", "new": "Meals"}).json()
    assert done["pages"] == sum("Food" in str(each["category"]) for each in RECORDS)
    assert "Meals > Cake" in done["corpus"]["categories"]
    unknown = service.post("/corpora/tree/relabel", json={"old": "Moths", "new": "Meals"})
    assert (unknown.status_code, unknown.json()["code"]) == (404, "category_not_found")


def test_ids_are_served_and_shown_in_a_list(page, module_engine, tmp_path):
    with_ids(fit(*columns(tree_records()), method="linear", name="coded")).save(
        tmp_path / "a.model"
    )
    with running_service(str(tmp_path / "a.model")) as service:
        assert service.post("/classify", json={"text": TREE[HOCKEY]}).json()["category_id"] == "007"
        assert service.get("/models/coded").json()["ids"][HOCKEY] == "007"
        given = upload(service, f"text\n{TREE[HOCKEY]}\n{TREE[CAKE]}\n", "pages.csv")
        job = service.finished(start_list(service, model="coded", upload=given))
        assert ",007,007,007," in download(service, job, "labelled.csv").text

        page.goto(f"{service.url}/ui/job?job={job['id']}&show=all")
        shown = page.get_by_role("region", name="Rows").locator("tbody span.row bdi")
        expect(shown).to_have_text([HOCKEY, "007", CAKE])
