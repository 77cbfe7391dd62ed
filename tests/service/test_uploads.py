"""From an upload to a corpus or a labelled sheet, over HTTP."""

import csv
import gzip
import io
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import openpyxl
import pytest

from classificoogle.context import Context
from classificoogle.methods.general_topics import general_topics
from classificoogle.methods.registry import Choices
from classificoogle.runtime import settings
from classificoogle.workflows.sheets import general_model
from tests.support.jobs import add, download, rows, start_list, upload
from tests.support.pages import loaded, topic_html, topic_pages, trained
from tests.support.service import problem, running_service, wait_for
from tests.support.sites import Reply, Sites, page
from tests.support.sources import warc_response, write_workbook, zipped

ROBOTS, BAKING, SAILING = (topic_html(topic, 100) for topic in ("Robots", "Baking", "Sailing"))
OURS = ["category", "confidence", "uncertain", "final_url", "error", "uncertain_because"]
OURS += ["categories", "reliable_category"]
OURS += ["category_2", "confidence_2", "category_3", "confidence_3", "page_title", "error_message"]


@pytest.fixture(scope="module")
def service(module_engine):
    trained(loaded(module_engine, topic_pages()), "linear", "topics")
    env = {"CLASSIFICOOGLE_UPLOAD_MB": "2"}
    with running_service("--allow-private-urls", env=env) as running:
        yield running


@pytest.fixture(scope="module")
def sites():
    with Sites() as running:
        yield running


def preview(service, upload_id, **body):
    return service.post(f"/uploads/{upload_id}/preview", json=body)


def roles(shown):
    return {column["name"]: column["role"] for column in shown["columns"] if column["role"]}


def csv_rows(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def counts(reasons):
    return {reason["code"]: reason["count"] for reason in reasons}


def jsonl(*records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("name", "content", "kind", "found", "categories"),
    [
        (
            "a.csv",
            "Website;Label\r\na.example;Robots",
            "CSV links",
            {"Website": "url", "Label": "category"},
            ["Robots"],
        ),
        (
            "a.jsonl.gz",
            gzip.compress(b'{"text": "Rye", "label": "Baking"}'),
            "JSON Lines pages",
            {"text": "text", "label": "category"},
            ["Baking"],
        ),
        ("a.warc", warc_response("https://a.example/", ROBOTS.encode()), "WARC pages", {}, [""]),
        (
            "a.zip",
            zipped({"Baking/a.html": BAKING, "Robots/b.html": ROBOTS}),
            "zip pages",
            {},
            ["Baking", "Robots"],
        ),
    ],
    ids=["csv", "jsonl", "warc", "zip"],
)
def test_a_preview_says_how_a_file_is_read(service, name, content, kind, found, categories):
    shown = preview(service, upload(service, content, name)).json()

    assert (f"{shown['format']} {shown['holds']}", shown["problem"]) == (kind, None)
    assert roles(shown) == found
    assert [row["category"] for row in shown["rows"]] == categories


def test_shards_with_titles_several_texts_and_indicators_are_loaded(service):
    shard = "title,q,a,Baking,Robots\n{},How?,{},1,{}\n"
    shards = {"a.csv": shard.format("Rye", "Knead", 0), "b.csv": shard.format("Arms", "Stir", 1)}
    sent, columns = upload(service, zipped(shards), "a.zip"), {"text": ["q", "a"]}

    shown = preview(service, sent, columns=columns).json()
    job = add(service, "shards", sent, columns=columns | {"indicators": ["#4", "#5"]})

    assert list(roles(shown).values()) == ["title", "text", "text", "indicator", "indicator"]
    assert [row["category"] for row in shown["rows"]] == ["Baking", "Baking; Robots"]
    assert job["result"]["stored"] == 2
    assert service.get("/corpora/shards").json()["categories"] == {"Baking": 2, "Robots": 1}


def test_a_preview_says_what_cannot_be_read(service):
    [image] = preview(service, upload(service, b"\x89PNG\r\n\x1a\n\0\0", "a.png")).json()["rows"]

    assert "image" in image["problem"]
    assert problem(preview(service, upload(service, "url\n", "a.csv"))) == (422, "empty_source")


def test_a_workbook_is_crawled_with_the_sheet_and_columns_that_the_user_chooses(
    service, sites, tmp_path
):
    site = sites.add({"/a": ROBOTS, "/b": BAKING})
    leads = [["Old site", "New site", "Trade"]]
    leads += [
        [site.url("/old"), site.url(path), trade] for path, trade in (("/a", "R"), ("/b", "B"))
    ]
    leads += [[site.url("/old"), site.url("/gone"), "B"], [site.url("/old"), "@ask Ann", "B"]]
    book = write_workbook(tmp_path / "a.xlsx", [["url"], [site.url("/other")]], Leads=leads)
    sent = upload(service, book.read_bytes(), "leads.xlsx")

    unsure = preview(service, sent).json()
    assert (unsure["problem"]["code"], unsure["sheets"]) == ("bad_columns", ["Sheet", "Leads"])
    unsure = preview(service, sent, columns={"sheet": "Leads"}).json()
    assert unsure["problem"]["code"] == "bad_columns"
    choices = {column["name"]: column["choice"] for column in unsure["columns"]}
    columns = {"sheet": "Leads", "url": choices["New site"], "category": choices["Trade"]}
    sure = preview(service, sent, columns=columns).json()
    assert (sure["problem"], roles(sure)) == (None, {"New site": "url", "Trade": "category"})
    assert [bool(row["problem"]) for row in sure["rows"]] == [False, False, False, True]
    assert site.paths() == []

    job = add(service, "leads", sent, columns=columns)

    assert (job["state"], job["source"], job["result"]["stored"]) == ("done", "leads.xlsx", 2)
    assert counts(job["result"]["skipped"]) == {"bad_url": 1, "http_error": 1}
    assert service.get("/corpora/leads").json()["categories"] == {"B": 1, "R": 1}
    assert [list(row.values())[:3] for row in csv_rows(download(service, job, "skipped.csv"))] == [
        ["leads.xlsx:5", "'@ask Ann", "bad_url"],
        ["leads.xlsx:4", site.url("/gone"), "http_error"],
    ]
    wait_for(lambda: not (settings.files() / "jobs" / job["id"] / "work").exists())


def test_pages_are_loaded_from_each_format_and_no_name_leaves_its_folder(service, module_engine):
    loaded(module_engine, [], name="mixed")
    home = settings.home()
    before = set(home.parent.glob("*"))
    members = {
        "../../../../../Baking/a.html": BAKING,
        "/Robots/b.html": ROBOTS,
        "/Robots/c.png": "x",
    }
    files = {
        "../../../../../pages.zip": zipped(members),
        "C:\\crawls\\..\\a.warc": warc_response("https://a.example/", SAILING.encode()),
        "/a\n\0.jsonl": jsonl({"text": "Rye and spelt", "category": "Baking"}) + "\n{broken",
    }

    jobs = [add(service, "mixed", upload(service, body, name)) for name, body in files.items()]

    assert [job["source"] for job in jobs] == ["pages.zip", "a.warc", "a .jsonl"]
    assert [(job["result"]["stored"], counts(job["result"]["skipped"])) for job in jobs] == [
        (2, {"not_html": 1}),
        (1, {}),
        (1, {"bad_record": 1}),
    ]
    assert [job["files"] for job in jobs] == [["skipped.csv"], [], ["skipped.csv"]]
    assert jobs[2]["result"]["notes"] == [
        "Read 2 records from a .jsonl: text from 'text'; category from 'category'."
    ]
    corpus = service.get("/corpora/mixed").json()
    assert (corpus["categories"], corpus["unlabelled"]) == ({"Baking": 2, "Robots": 1}, 1)
    assert set(home.parent.glob("*")) == before
    assert not [path for path in home.rglob("*") if path.suffix in (".html", ".zip", ".warc")]
    for name in ("..%2F..%2Fuploads", "..", "work", ".rows.jsonl", "skipped.csv%00"):
        assert download(service, jobs[0], name).status_code == 404
    assert problem(preview(service, "%2E%2E%2Ejobs")) == (404, "upload_not_found")


def test_adding_a_list_again_fetches_the_links_that_had_failed(service, sites):
    site = sites.add({"/": [Reply(status=403), ROBOTS]})
    refused = add(service, "again", upload(service, site.url()))
    assert refused["error"]["code"] == "no_pages"
    job = service.finished(service.post(f"/jobs/{refused['id']}/retry"))
    assert (job["result"]["stored"], job["can_retry"]) == (1, False)


def test_an_empty_list_cannot_be_retried(service):
    job = service.finished(start_list(service, upload=upload(service, "url\n", "a.csv")))
    assert (job["error"]["code"], job["can_retry"]) == ("empty_source", False)


def test_a_list_without_a_usable_row_fails_and_says_why(service):
    sent = upload(service, "url,category\nnot a link,A\nnor this,B", "a.csv")

    job = add(service, "nothing", sent)

    assert (job["error"]["code"], counts(job["result"]["skipped"])) == ("no_pages", {"bad_url": 2})
    assert not job["can_retry"]
    assert len(csv_rows(download(service, job, "skipped.csv"))) == 2
    assert problem(service.get("/corpora/nothing")) == (404, "corpus_not_found")
    assert job["id"] in [each["id"] for each in service.get("/jobs?kind=all").json()["jobs"]]
    assert job["id"] not in [each["id"] for each in service.get("/jobs").json()["jobs"]]


def test_a_sheet_comes_back_with_its_own_columns_and_readable_scores(service, sites, tmp_path):
    site = sites.add({"/r": ROBOTS, "/b": BAKING, "/odd": page("Zebras", "Quokkas and zebras")})
    notes = {"/r": "=1+1", "/odd": 7, "/gone": "Café", "/b": "+cmd"}
    table = "Note,Website,category\n" + "".join(
        f"{n},{site.url(p)},mine\n" for p, n in notes.items()
    )
    sent = upload(service, table, "Meine Läden.csv")

    started = start_list(service, upload=sent)
    assert service.request("DELETE", f"/uploads/{sent}").ok
    job = service.finished(started)

    result = job["result"]
    assert (result["rows"], result["uncertain"], counts(result["failures"])) == (
        4,
        1,
        {"http_error": 1},
    )
    assert sum(each["count"] for each in result["categories"]) == 3
    assert [(row["row"], row["title"]) for row in rows(service, job, show="uncertain")] == [
        (3, "Zebras")
    ]
    assert [row["error"]["code"] for row in rows(service, job, show="failed")] == ["http_error"]
    assert rows(service, job, category="Baking")[-1]["row"] == 5
    assert [row["row"] for row in rows(service, job, offset=1, size=2)] == [3, 4]

    answer = download(service, job, "labelled.xlsx")
    assert quote("Meine Läden-labelled.xlsx") in answer.headers["Content-Disposition"]
    sheet = openpyxl.load_workbook(io.BytesIO(answer.content)).active
    header, first, *_ = sheet.values
    assert header[:5] == ("Note", "Website", "category", "Predicted category", "Confidence")
    assert first[:4] == ("=1+1", site.url("/r"), "mine", "Robots")
    assert sheet.cell(4, 8).value == "The page was not found (404)"
    assert "f" not in {cell.data_type for row in sheet.rows for cell in row}
    plain = csv_rows(download(service, job, "labelled.csv"))
    assert list(plain[0]) == ["Note", "Website", "input_category", *OURS]
    assert {plain[0]["category_2"], plain[0]["category_3"]} == {"Baking", "Sailing"}
    assert [row["Note"] for row in plain] == ["'=1+1", "7", "Café", "'+cmd"]

    assert service.request("DELETE", f"/jobs/{job['id']}").ok
    assert problem(download(service, job, "labelled.csv")) == (404, "job_not_found")
    assert not (settings.files() / "jobs" / job["id"]).exists()
    assert problem(start_list(service, upload=sent)) == (404, "upload_not_found")


def test_pasted_links_are_judged_by_a_few_pages_of_their_site(service, sites):
    splash = sites.add({"/": '<title>Welcome</title><a href="/in">Enter</a>', "/in": SAILING})
    sent = upload(service, f" {splash.url()} \n\n{sites.add({'/': BAKING}).url()}\n")
    assert preview(service, sent).json()["holds"] == "links"

    job = service.finished(start_list(service, upload=sent, site_pages=3))

    found = [(row["category"], row["uncertain_because"]) for row in rows(service, job)]
    assert found == [("Sailing", None), ("Baking", None)]
    assert problem(service.post(f"/jobs/{job['id']}/retry")) == (409, "job_state")


def test_the_pages_of_a_zip_keep_their_file_names(service):
    for name in ("old.html", "Brød.html"):
        members = {f"site/Baking/{name}": BAKING, "site/Robots/2/arm.html": ROBOTS}
        add(service, "saved", upload(service, zipped(members), "saved.zip"))
    files = ["Baking/Brød.html", "Robots/2/arm.html"]

    found = service.get("/search", params={"corpus": "saved", "q": ""}).json()["results"]
    job = service.finished(start_list(service, corpus="saved"))

    for pages in (found, rows(service, job), csv_rows(download(service, job, "labelled.csv"))):
        assert sorted(page["file"] for page in pages) == files


def test_a_corpus_comes_out_with_its_predictions_and_corrections(service):
    service.post("/feedback", json={"corpus": "pages", "id": "Robots-0", "category": "Toys"})

    job = service.finished(start_list(service, corpus="pages", model=None))

    by_id = {row["id"]: row for row in csv_rows(download(service, job, "labelled.csv"))}
    names = ("loaded_as", "correction", "category", "final_category")
    assert [by_id["Robots-0"][name] for name in names] == ["Robots", "Toys", "Robots", "Toys"]
    assert len(by_id) == service.get("/corpora/pages").json()["pages"]
    assert "trained on this corpus" in job["result"]["notes"][0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({}, (400, "bad_request")),
        ({"corpus": "pages", "upload": "a"}, (400, "bad_request")),
        ({"corpus": "pages", "sitepages": 3}, (400, "bad_request")),
        ({"corpus": "none"}, (404, "corpus_not_found")),
        ({"corpus": "pages", "model": "none"}, (404, "model_not_found")),
        ({"corpus": "pages", "categories": "general"}, (400, "bad_request")),
        (
            {"corpus": "pages", "categories": {"a": "", "b": ""}, "model": None},
            (400, "bad_request"),
        ),
    ],
)
def test_a_wrong_request_starts_no_job(service, body, expected):
    def job_ids():
        return [job["id"] for job in service.get("/jobs?kind=all").json()["jobs"]]

    before = job_ids()

    assert problem(start_list(service, **body)) == expected
    assert job_ids() == before


def test_a_file_that_is_too_large_or_no_file_is_refused_and_not_kept(service):
    before = set(settings.files().glob("uploads/*"))
    chunks = (bytes(1 << 20) for _ in range(40))

    assert problem(service.post("/uploads", data=bytes(40 << 20))) == (413, "too_large")
    assert problem(service.post("/uploads", data=chunks)) == (413, "too_large")
    assert problem(service.post("/uploads", data=b"")) == (422, "empty_source")
    assert problem(service.post("/uploads", files={"file": "a"})) == (415, "unsupported_media_type")
    assert set(settings.files().glob("uploads/*")) == before


def test_large_uploads_at_once_are_all_stored_whole(service):
    contents = [bytes([n]) * 1_500_000 for n in range(20)]
    with ThreadPoolExecutor(len(contents)) as pool:
        stored = list(pool.map(lambda data: service.post("/uploads", data=data).json(), contents))
    for sent, content in zip(stored, contents, strict=True):
        assert (settings.files() / "uploads" / sent["id"] / "content").read_bytes() == content


def test_typed_categories_make_a_model_once(service):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    texts = ["Knead the dough and bake the loaf in a hot oven.", "The striker scored a late goal."]
    body = {"upload": upload(service, jsonl(*({"text": text} for text in texts)))}
    body |= {"model": "typed", "categories": {"Cooking": "", "Football": "goals and leagues"}}

    first, second = map(service.finished, [start_list(service, **body) for _ in range(2)])

    found = [(row["title"], row["category"]) for row in rows(service, first)]
    assert found == list(zip(texts, body["categories"], strict=True))
    assert "names alone" in first["result"]["notes"][0]
    assert second["result"] == first["result"]
    assert "the corpus pages" in start_list(service, **body | {"model": "pages"}).json()["detail"]


def test_the_general_topics_leave_another_model_its_name(engine):
    trained(loaded(engine, topic_pages()), "centroid", "general")
    choices = Choices(descriptions=general_topics())
    assert general_model(Context(), choices).model == "general-2"


def test_a_service_with_a_token_and_the_usual_rules(service, sites):
    old, new = upload(service, "a"), upload(service, (site := sites.add({"/": ROBOTS})).url())
    os.utime(settings.files() / "uploads" / old, (0, time.time() - 8 * 86_400))
    bearer = {"Authorization": "Bearer secret"}
    with running_service(env={"CLASSIFICOOGLE_TOKEN": "secret"}) as guarded:
        assert problem(guarded.post("/uploads", data=bytes(40 << 20))) == (401, "token_required")
        for path, body in (("/classify/list", {"model": "topics"}), ("/corpora/pages/pages", {})):
            started = guarded.post(path, json={"upload": new, **body}, headers=bearer)
            result = guarded.finished(started, headers=bearer)["result"]
            assert counts(result.get("failures") or result["skipped"]) == {"private_address": 1}
        assert site.requests == []
        assert problem(preview(service, old)) == (404, "upload_not_found")


@pytest.mark.parametrize(
    ("last_row", "name"),
    [
        ("A new vote,World", "Politics"),
        ("A new film,Showbiz", "World"),
        ("The old vote,Politics", "World"),
    ],
)
def test_a_name_that_was_given_away_is_previewed_as_it_is_loaded(service, last_row, name):
    corpus = last_row.partition(",")[2].lower()
    first = "text,category\nThe old vote,Politics\nThe old film,Showbiz\n"
    add(service, corpus, upload(service, first, "first.csv"))
    for old, new in [("Politics", "World"), ("Showbiz", "Politics")]:
        service.post(f"/corpora/{corpus}/relabel", json={"old": old, "new": new})
    rows = "".join(f"Story number {number},Politics\n" for number in range(60))
    later = upload(service, f"text,category\n{rows}{last_row}\n", "later.csv")

    shown = preview(service, later, corpus=corpus).json()["rows"]
    add(service, corpus, later)

    assert {row["category"] for row in shown} == {name}
    assert service.get(f"/corpora/{corpus}").json()["categories"][name] > 60
