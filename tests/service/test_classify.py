import http.client
import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from classificoogle import load_model
from classificoogle.reading.limits import MAX_PAGE_BYTES
from classificoogle.service.http.bodies import MAX_BODY_BYTES
from classificoogle.service.routes.batches import BATCH_FETCHES
from classificoogle.service.schemas.common import MAX_BATCH_PAGES
from classificoogle.service.serving.state import MOST_WAITING
from tests.support.corpora import records
from tests.support.service import LINUX, ROBOT, problem, running_service, starter_model, wait_for
from tests.support.sites import PDF, Reply, Sites, redirect, stall

HTML = {"Content-Type": "text/html"}
JSON = {"Content-Type": "application/json"}
BOT_WALL = "<title>Just a moment...</title><p>Checking your browser before accessing the site.</p>"


@pytest.fixture(scope="module")
def service(model_file, tmp_path_factory):
    other = tmp_path_factory.mktemp("models") / "other.model"
    starter_model("other", "v7").save(other)
    with running_service(model_file, other, "--allow-private-urls") as running:
        yield running


def test_the_answer_is_that_of_the_python_api(service, model_file):
    options = {"top": 3, "explain": True, "strictness": 0.9}
    expected = load_model(model_file).classify(ROBOT, **options).to_dict()
    answer = service.post("/classify", json={"html": ROBOT, "id": "a", **options}).json()
    assert answer == expected | {"id": "a"}
    assert (answer["category"], len(answer["scores"])) == ("Robotics", 3)
    assert answer["model"] == {"name": "topics", "version": "v1"}
    assert answer["evidence"][0]["term"] == "robot"


@pytest.mark.parametrize(
    "form",
    [
        {"data": ROBOT, "headers": HTML},
        {"data": ROBOT},
        {"data": ROBOT, "headers": {"Content-Type": "text/plain;charset=UTF-8"}},
        {"data": ROBOT.encode("utf-16"), "headers": HTML},
        {"data": [ROBOT[:30].encode(), ROBOT[30:].encode()], "headers": HTML},
        {"data": b"\xef\xbb\xbf" + json.dumps({"html": ROBOT}).encode(), "headers": JSON},
        {"json": {"html": ROBOT + "\ud83d", "category": "ignored"}},
        {"files": {"file": ("page.html", ROBOT)}},
        {"files": {"html": (None, ROBOT)}},
    ],
)
def test_every_form_of_a_page_gets_the_same_answer(service, form):
    if isinstance(form.get("data"), list):
        form = {**form, "data": iter(form["data"])}  # Sent in chunks.
    expected = service.post("/classify", json={"html": ROBOT, "top": 2}).json()
    assert service.post("/classify?top=2", **form).json() == expected


def test_a_second_value_for_a_parameter_or_a_field_is_refused(service):
    twice = [("html", (None, ROBOT)), ("html", (None, LINUX))]
    for answer in (
        service.post("/classify?model=topics&model=other", data=ROBOT, headers=HTML),
        service.post("/classify", files=twice),
        service.get("/search?q=robots&q=linux"),
    ):
        assert (answer.status_code, "takes one value" in answer.text) == (400, True)


def test_plain_text_is_not_read_as_markup(service):
    text = "Robots: a <b is less than> servo"
    raw = {"data": text, "headers": {"Content-Type": "text/plain"}}
    for form in ({"json": {"text": text}}, raw):
        assert service.post("/classify?include_text=1", **form).json()["page"]["text"] == text


def test_the_charset_of_a_body_or_an_upload_wins_over_meta(service):
    page = "<meta charset=utf-8><title>Робот</title>robot".encode("koi8-r")
    kind = "text/html; charset=koi8-r"
    raw = service.post("/classify?include_text=true", data=page, headers={"Content-Type": kind})
    upload = service.post("/classify", files={"file": ("a", page, kind)}, data={"include_text": 1})
    assert raw.json()["page"]["title"] == upload.json()["page"]["title"] == "Робот"


@pytest.mark.parametrize("reference", ["other", "other@v7"])
def test_a_request_names_another_model(service, reference):
    answer = service.post("/classify", json={"html": ROBOT, "model": reference}).json()
    assert answer["model"] == {"name": "other", "version": "v7"}


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ({"json": {}}, (400, "bad_request")),
        ({"json": [ROBOT]}, (400, "bad_request")),
        ({"json": {"html": ROBOT, "text": "robot"}}, (400, "bad_request")),
        ({"json": {"html": 7}}, (400, "bad_request")),
        ({"json": {"html": ROBOT, "top": 0}}, (400, "bad_request")),
        ({"json": {"html": ROBOT, "strictness": 2}}, (400, "bad_request")),
        ({"json": {"html": ROBOT, "model": "../topics.model"}}, (400, "bad_request")),
        ({"data": '{"html": ', "headers": JSON}, (400, "bad_request")),
        ({"data": "[" * 100_000, "headers": JSON}, (400, "bad_request")),
        ({"data": b'{"html": "\xff"}', "headers": JSON}, (400, "bad_request")),
        ({"data": "x", "headers": {"Content-Type": "multipart/form-data"}}, (400, "bad_request")),
        ({"files": [("file", ROBOT), ("file", LINUX)]}, (400, "bad_request")),
        ({"json": {"html": ROBOT, "model": "topics@v2"}}, (404, "model_not_found")),
        ({"data": "a" * (MAX_PAGE_BYTES + 1), "headers": HTML}, (413, "too_large")),
        ({"data": "[" + "[]," * 2_000_000 + "[]]", "headers": JSON}, (413, "too_large")),
        ({"files": {f"field{n}": (None, "x") for n in range(50)}}, (413, "too_large")),
        ({"files": {"file": ("a", ROBOT, "text/html", {"X": "a" * 9000})}}, (413, "too_large")),
        ({"files": {"file": ("a", ROBOT, "text/html", {"X": "a" * 99_000})}}, (413, "too_large")),
        ({"json": {"html": ROBOT, "url": "a" * (MAX_PAGE_BYTES + 1)}}, (413, "too_large")),
        ({"json": {"url": "http://127.0.0.1/" + "a" * 9000}}, (413, "too_large")),
        ({"json": {"url": "http://127.0.0.1/", "id": "a" * 9000}}, (413, "too_large")),
        ({"data": '{"url": "kits.example"}'}, (415, "unsupported_media_type")),
        ({"data": {"html": ROBOT}}, (415, "unsupported_media_type")),
        ({"data": "x", "headers": {"Content-Encoding": "gzip"}}, (415, "unsupported_media_type")),
        ({"json": {"html": "<script>app()</script>"}}, (422, "no_text")),
        ({"data": "", "headers": HTML}, (422, "no_text")),
        ({"files": {"file": ("page.html", PDF, "text/html")}}, (422, "not_html")),
        ({"json": {"url": "javascript:alert(1)"}}, (422, "bad_url")),
    ],
)
def test_bad_input_gets_its_code(service, form, expected):
    assert problem(service.post("/classify", **form)) == expected


def test_null_leaves_an_option_unset(service):
    unset = dict.fromkeys(("model", "top", "explain", "include_text", "strictness", "text", "url"))
    answer = service.post("/classify", json={"html": ROBOT, **unset}).json()
    assert (answer["category"], "evidence" in answer) == ("Robotics", False)


@pytest.mark.parametrize(("counted", "pages"), [(True, 2), (None, 2), (False, 0)])
def test_a_page_is_counted_unless_the_request_says_not(service, counted, pages):
    before, page = service.metric("pages_total"), {"html": ROBOT}
    assert service.post("/classify", json={**page, "counted": counted}).ok
    assert service.post("/classify/batch", json={"pages": [page], "counted": counted}).ok
    assert service.metric("pages_total") == before + pages


def test_halves_of_characters_in_json_are_replaced_and_the_rest_is_kept(service):
    parts = ["\ud83d ", " \ude00", "😀", "\\", "\\ud83d", '"', "é", "robot "]
    text = "".join(random.Random(22).choices(parts, k=300))
    got = service.post("/classify", json={"id": text, "html": ROBOT})
    assert got.json()["id"] == text.replace("\ud83d", "\ufffd").replace("\ude00", "\ufffd")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32-be"])
def test_json_in_another_encoding_is_refused_by_its_name(service, encoding):
    got = service.post("/classify", data=json.dumps({"html": ROBOT}).encode(encoding), headers=JSON)
    assert (problem(got), encoding in got.json()["detail"]) == ((400, "bad_request"), True)


def test_commas_in_a_page_do_not_count_as_json_values(service):
    answer = service.post("/classify", json={"text": 'robot, "servo": [\\' * 100_000})
    assert answer.json()["category"] == "Robotics"


def test_a_body_over_the_limit_is_refused_before_it_is_sent(service):
    with service.connect() as connection:
        head = f"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MAX_BODY_BYTES + 1}"
        connection.sendall(f"{head}\r\n\r\n".encode())
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert (response.status, json.load(response)["code"]) == (413, "too_large")


def test_a_chunked_body_over_the_limit_is_refused_and_not_cut(service):
    chunks = (b'{"text": "robot"}', *[b" " * 2**20] * (MAX_BODY_BYTES // 2**20))
    assert problem(service.post("/classify", data=iter(chunks), headers=JSON)) == (413, "too_large")


@pytest.mark.slow
def test_the_largest_real_page_passes_in_every_form(service):
    html = max((record["html"] for record in records("wcxb")), key=len)
    forms = ({"json": {"html": html}}, {"data": html.encode()}, {"files": {"file": html.encode()}})
    answers = [service.post("/classify", **form).json() for form in forms]
    batch = service.post("/classify/batch", json={"pages": [{"html": html}] * 5}).json()
    assert "category" in answers[0]
    assert answers + batch["results"] == [answers[0]] * 8


def test_a_url_alone_is_fetched_and_beside_html_is_not(service, sites):
    site = sites.add({"/old": redirect("/new"), "/new": ROBOT})
    context = service.post("/classify", json={"url": site.url("/old"), "html": LINUX}).json()
    assert (context["category"], context["url"], site.paths()) == ("Linux", site.url("/old"), [])
    before = service.metric("requests_total", route="/classify")
    fetched = service.post("/classify", json={"url": site.url("/old")}).json()
    assert (fetched["category"], fetched["url"]) == ("Robotics", site.url("/new"))
    assert site.paths() == ["/old", "/new"]
    assert service.metric("requests_total", route="/classify") == before + 1


@pytest.mark.parametrize(
    ("reply", "code"),
    [(Reply(status=500), "http_error"), (Reply(PDF), "not_html"), (BOT_WALL, "bot_wall")],
)
def test_a_fetch_that_brings_no_page_gets_its_code(service, sites, reply, code):
    url = sites.add({"/": reply}).url()
    assert problem(service.post("/classify", json={"url": url})) == (422, code)


def test_private_addresses_are_not_fetched_unless_allowed(model_file, sites):
    site = sites.add({"/": ROBOT})
    with running_service(model_file) as service:
        refused = service.post("/classify", json={"url": site.url()})
    assert (problem(refused), site.requests) == ((422, "private_address"), [])


def test_a_batch_keeps_its_order_and_a_bad_page_fails_alone(service, sites):
    site = sites.add({"/slow": Reply(ROBOT, delay=0.2), "/wall": BOT_WALL})
    pages = [
        {"id": "slow", "url": site.url("/slow")},
        {"id": 2, "html": LINUX, "top": 1, "model": "other"},
        {"id": "empty", "html": ""},
        {"id": "wall", "url": site.url("/wall")},
        {"id": "typo", "html": 5},
        {"id": "unknown", "html": ROBOT, "model": "nope"},
        "not a page",
    ]
    results = service.post("/classify/batch", json={"pages": pages, "top": 2}).json()["results"]
    assert [(r["id"], r.get("category") or r["error"]["code"]) for r in results] == [
        ("slow", "Robotics"),
        (2, "Linux"),
        ("empty", "no_text"),
        ("wall", "bot_wall"),
        ("typo", "bad_request"),
        ("unknown", "model_not_found"),
        (None, "bad_request"),
    ]
    assert [(len(r["scores"]), r["model"]["name"]) for r in results[:2]] == [
        (2, "topics"),
        (1, "other"),
    ]
    assert (results[2].keys(), results[2]["error"].keys()) == ({"id", "error"}, {"code", "message"})


def test_a_batch_fetches_side_by_side_within_a_window(service, sites):
    site = sites.add({"*": ROBOT}, delay=1)
    pages = [{"url": site.url(f"/{n}")} for n in range(BATCH_FETCHES + 8)]
    results = service.post("/classify/batch", json={"pages": pages}).json()["results"]
    assert [result["url"] for result in results] == [page["url"] for page in pages]
    assert BATCH_FETCHES // 2 < site.most_at_once <= BATCH_FETCHES


def test_a_batch_as_a_whole_can_be_wrong(service):
    def send(**body):
        return service.post("/classify/batch", json=body)

    assert send(pages=[]).json() == {"results": []}
    full = [{"text": "robot", "id": place} for place in range(MAX_BATCH_PAGES)]
    before, results = service.metric("pages_total"), send(pages=full, top=1).json()["results"]
    assert [result["id"] for result in results] == list(range(MAX_BATCH_PAGES))
    assert service.metric("pages_total") == before + MAX_BATCH_PAGES
    assert problem(send(pages=[*full, {}])) == (413, "too_large")
    assert problem(send(html=ROBOT)) == (400, "bad_request")
    assert problem(send(pages=full[:1], model="nope")) == (404, "model_not_found")


def test_stalled_fetches_leave_threads_for_html(service):
    statuses, lock = [], threading.Lock()

    def fetch(url):
        outcome = problem(service.post("/classify", json={"url": url}))
        with lock:
            statuses.append(outcome)

    beyond = 60
    with ThreadPoolExecutor(MOST_WAITING + beyond) as pool, Sites() as sites:
        site = sites.add({"/": stall()})
        for _ in range(MOST_WAITING + beyond):
            pool.submit(fetch, site.url())
        wait_for(lambda: len(statuses) >= beyond and len(site.requests) >= MOST_WAITING)
        assert service.post("/classify", json={"html": ROBOT}).json()["category"] == "Robotics"
        assert service.metric("waiting_requests") == MOST_WAITING
        assert statuses == [(503, "busy")] * beyond
    assert service.metric("waiting_requests") == 0
