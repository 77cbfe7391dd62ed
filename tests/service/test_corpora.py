from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from classificoogle.jobs.record import Job
from classificoogle.jobs.store import JobStore
from tests.support.corpora import STARTER, write_jsonl
from tests.support.pages import loaded, topic_pages
from tests.support.service import LINUX, ROBOT, problem, running_service, wait_for

URL = "https://pages.example/arm?a=1&b=2"
EXTRA = [{"id": "a/b c", "url": URL, "html": ROBOT, "category": "Mac"}]


@pytest.fixture(scope="module")
def extra(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("pages") / "extra.jsonl", EXTRA)


@pytest.fixture(scope="module")
def service(module_engine, cli, extra):
    cli("load", "another", extra, "--variants=none")
    cli("load", "topics", STARTER, extra, "--variants=1")
    cli("train", "topics", "--method=centroid", "--name=mine")
    with running_service("mine") as running:
        yield running


def stored(service, known_as, corpus="topics"):
    return service.get(f"/corpora/{corpus}/page", params={"id": known_as})


def queue(service, name):
    return service.get(f"/corpora/topics/review?queue={name}&size=100").json()


def test_corpora_are_listed_and_the_default_is_the_models(service):
    listed = service.get("/corpora").json()
    assert [corpus["name"] for corpus in listed["corpora"]] == ["another", "topics"]
    assert listed["default"] == "topics"
    assert service.get("/corpora/another").json()["categories"] == {"Mac": 1}
    assert problem(service.get("/corpora/nothing")) == (404, "corpus_not_found")
    assert problem(service.get("/corpora/*")) == (400, "bad_name")


def test_a_stored_page_is_found_by_id_or_url(service):
    page = stored(service, "a/b c").json()
    assert (page["title"], page["html"], page["category"]) == ("Build a robot arm", ROBOT, "Mac")
    assert page["text"].startswith("Servo motors")
    assert stored(service, URL).json() == page
    assert problem(stored(service, "nothing")) == (404, "page_not_found")


def test_a_wrong_label_is_suspected_corrected_and_withdrawn(service, cli, extra):
    def suspects():
        return {page["id"]: page["category"] for page in queue(service, "suspect")["pages"]}

    assert suspects()["a/b c"] == "Robotics"
    answer = service.post("/feedback", json={"url": URL, "category": "Robotics"}).json()
    assert (answer["corpus"], answer["id"], answer["label"]) == ("topics", "a/b c", "Robotics")
    assert "a/b c" not in suspects()
    assert stored(service, URL, "another").json()["label"] == "Mac"

    cli("load", "topics", extra)
    assert stored(service, URL).json()["correction"] == "Robotics"
    assert (
        service.post("/feedback", json={"id": "a/b c", "category": None}).json()["label"] == "Mac"
    )


def test_an_accepted_page_leaves_the_queue_and_counts_in_the_next_training(service):
    before = queue(service, "uncertain")
    first = before["pages"][0]
    assert (first["label"], before["total"]) == (None, len(list(STARTER.glob("*.html"))))
    assert service.post("/feedback", json={"id": first["id"], "category": "<Café>"}).ok
    assert queue(service, "uncertain")["total"] == before["total"] - 1

    new = {"url": "https://pages.example/new", "text": "Espresso and cake", "category": "<Café>"}
    assert service.post("/feedback", json=new).json()["id"] == new["url"]
    training = service.post("/models", json={"corpus": "topics", "index": "1", "name": "next"})
    assert service.finished(training)["state"] == "done"
    assert service.get("/models/next").json()["pages"]["<Café>"] == 2


def test_content_beside_a_stored_url_corrects_that_page(service):
    body = {"corpus": "another", "url": URL, "html": LINUX, "category": "Mac"}
    assert service.post("/feedback", json=body).json()["id"] == "a/b c"
    assert service.get("/corpora/another").json()["pages"] == 1


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"id": "a/b c"}, (400, "bad_request")),
        ({"category": "Mac"}, (400, "bad_request")),
        ({"html": ROBOT, "category": None}, (400, "bad_request")),
        ({"html": ROBOT, "text": "robot", "category": "Mac"}, (400, "bad_request")),
        ({"id": "a/b c", "category": " "}, (422, "bad_record")),
        ({"url": "https://pages.example/unknown", "category": "Mac"}, (404, "page_not_found")),
        ({"corpus": "nothing", "id": "a", "category": "Mac"}, (404, "corpus_not_found")),
        ({"html": "<script>app()</script>", "category": "Mac"}, (422, "no_text")),
    ],
)
def test_bad_feedback(service, body, expected):
    assert problem(service.post("/feedback", json=body)) == expected


def test_a_corpus_is_tidied_and_deleted(service, module_engine):
    first, *_ = pages = topic_pages(2)
    copy = replace(first, id="copy", url="https://copy.example/")
    loaded(module_engine, [*pages, copy], name="tidy")

    def aside(**query):
        return service.get("/corpora/tidy/aside", params=query).json()["pages"]

    def restore(**body):
        return service.post("/corpora/tidy/restore", json=body)

    [found] = aside()
    assert (found["reason"], {found["id"], found["duplicate_of"]}) == (
        "duplicate",
        {"copy", first.id},
    )
    assert aside(reason="no_text") == []
    assert (restore(ids=[found["id"]]).json(), aside()) == ({"pages": 1}, [])
    assert (restore(reason="duplicate", undo=True).json(), aside()) == ({"pages": 1}, [found])
    assert problem(restore(ids=["nothing"])) == (404, "page_not_found")

    jobs = JobStore(module_engine)
    background = jobs.create(Job("refold_pages", "tidy"))
    with ThreadPoolExecutor() as pool:
        deleting = pool.submit(service.request, "DELETE", "/corpora/tidy")
        wait_for(lambda: jobs.is_cancelled(background))
        assert service.get("/corpora/tidy").ok
        jobs.renew(replace(background, state="failed"))
    assert deleting.result().json()["pages"] == 7
    assert problem(service.request("DELETE", "/corpora/tidy")) == (404, "corpus_not_found")
    assert not module_engine.client.indices.get_alias(index=f"{module_engine.prefix}-*-tidy")
