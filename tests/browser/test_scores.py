"""A sheet of scores becomes a model that serves, in the browser and through the routes."""

import re

import pytest
import schemathesis
from playwright.sync_api import expect

from tests.support.browser import button, choose_file, figure, fits_a_phone, heading, link, results
from tests.support.scored_pages import as_csv, scored_rows, scored_text
from tests.support.service import problem, running_service

SHEET = as_csv([{"label": row.pop("grade")} | row for row in scored_rows()]).encode()
UNSEEN = scored_rows(11, 100)


@pytest.fixture(scope="module")
def service(module_engine):
    with running_service() as service:
        yield service


def add(service, corpus, rows, **columns):
    upload = service.post(
        "/uploads?name=pages.csv",
        data=as_csv(rows),
        headers={"Content-Type": "application/octet-stream"},
    )
    request = {"upload": upload.json()["id"], "columns": columns}
    return service.finished(service.post(f"/corpora/{corpus}/pages", json=request))


def check_routes(service):
    schema = schemathesis.openapi.from_url(f"{service.url}/openapi.json")

    def answer(method, path, body=None, query=None, **variables):
        sent = {"body": body, "media_type": "application/json"} if body else {}
        case = schema[path][method].Case(path_parameters=variables, query=query, **sent)
        response = case.call()
        assert response.status_code == 200, response.text
        case.operation.validate_response(response)
        return response.json()

    pages = [{"text": row["text"]} for row in (UNSEEN[0], UNSEEN[-1])]
    worst, best = answer("POST", "/classify/batch", {"model": "edu", "pages": pages})["results"]
    assert worst["score"] < 1 < 4 < best["score"]
    assert answer("POST", "/classify", pages[0]) == worst
    assert worst["category"] is None
    assert answer("GET", "/models/{model}", model="edu")["score_range"] == [0, 5]
    assert answer("GET", "/corpora/{name}", name="edu")["scores"]["pages"] == 30
    assert answer("GET", "/search", query={"corpus": "edu"})["results"][0]["given_score"] > 4
    labelled = [{"text": row["text"], "score": row["grade"]} for row in UNSEEN]
    card = answer("POST", "/test", {"models": ["edu", "edu"], "pages": labelled, "min_score": 2.2})
    assert [cut["positives"] for cut in card["models"][0]["cuts"]] == [6]

    for refused in (
        service.post("/feedback", json={"corpus": "edu", "text": "words", "category": "A"}),
        service.post("/corpora/edu/relabel", json={"old": "1", "new": "2"}),
        service.post("/corpora/edu/discover", json={}),
        service.get("/corpora/edu/review"),
    ):
        assert problem(refused) == (422, "categories_only")


def test_a_sheet_of_scores_teaches_a_model(page, service):
    page.goto(f"{service.url}/ui/corpora")
    choose_file(page, "edu.csv", SHEET)
    expect(page.get_by_role("alert")).to_contain_text("look like scores")
    rows = page.get_by_role("region", name="First rows").get_by_role("row")
    button(page, "These numbers are categories").click()
    expect(page.get_by_label("Column label")).to_have_value("category")
    page.get_by_label("Column label").select_option("Score")
    expect(rows.nth(1).get_by_role("cell").last).to_have_text("0")
    button(page, "Add the pages").click()
    expect(figure(page, "Stored")).to_have_text("30")
    button(page, "Train a model").click()
    button(page, "Start training").click()
    link(page, "See how it does").click()
    expect(figure(page, "Rank correlation")).to_contain_text("0.9")
    assert fits_a_phone(page)
    check_routes(service)

    assert service.finished(service.post("/models/edu/retrain", json={}))["version"]
    assert add(service, "unseen", UNSEEN, score="grade")["result"]["stored"] == 11
    page.reload()
    button(page, "Compare…").click()
    page.get_by_label("On the corpus").select_option("unseen")
    page.get_by_label("Measure precision and recall at the score").fill("2.2")
    button(page, "Compare").click()
    expect(page.get_by_role("region", name="Cuts").locator("tbody tr")).to_have_count(2)

    page.goto(f"{service.url}/ui/corpus?corpus=edu")
    expect(figure(page, "Scores")).to_have_text("0 to 5")
    page.get_by_role("main").get_by_role("link", name="Search").click()
    expect(results(page).first).to_contain_text(re.compile(r"score [45].*labelled [45]"))
    link(page, "Why?").first.click()
    expect(page.get_by_text("Labelled with the score")).to_be_visible()
    expect(heading(page, "Evidence")).to_be_visible()
    page.goto(f"{service.url}/ui/review?corpus=edu")
    expect(heading(page, "This corpus holds scores")).to_be_visible()

    page.goto(f"{service.url}/ui/classify")
    page.locator("#content").fill(scored_text(2.5, "new"))
    button(page, "Classify").click()
    expect(page.locator(".answer")).to_contain_text("Score 2")
    expect(page.locator("mark.lowers").first).to_have_text(re.compile("[a-z]+"))
    assert fits_a_phone(page)
    choose_file(page, "list.csv", as_csv(UNSEEN).encode())
    button(page, "Classify the list").click()
    expect(figure(page, "Scores")).to_contain_text(" to ")
    expect(page.get_by_role("columnheader", name="Score")).to_be_visible()
