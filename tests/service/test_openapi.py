"""The running service against its own description."""

import json
import re
import secrets

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from tests.support.corpora import ROOT, STARTER
from tests.support.pages import topic_pages
from tests.support.service import ROBOT, running_service, wait_for
from tests.support.sites import Sites
from tests.support.teacher import LoopbackTeacher

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
# Of the corpus and its model. Hypothesis takes strings from the source, and must not find this one.
NAME = f"t{secrets.token_hex(8)}"
FILE = "application/octet-stream"


@pytest.fixture(scope="module")
def proxy():
    """All fetches end here. With private URLs allowed, no name is even looked up."""
    with Sites() as sites:
        yield sites.add({"*": ROBOT})


@pytest.fixture(scope="module")
def service(module_engine, cli, proxy):
    cli("load", NAME, STARTER, "--variants=1")
    cli("train", NAME, "--method=centroid")
    env = {"CLASSIFICOOGLE_PROXY": proxy.url()}
    with (
        LoopbackTeacher(lambda _: "One") as teacher,
        running_service("--allow-private-urls", env=env | teacher.settings) as running,
    ):
        running.post("/classify", json={"url": proxy.url("/first")})
        assert proxy.paths() == [proxy.url("/first")], "a fetch went past the proxy"
        yield running


@pytest.fixture(scope="module")
def schema(service):
    schema = schemathesis.openapi.from_url(f"{service.url}/openapi.json")
    schema.validate()
    return schema


class Walk:
    """Calls routes with requests that must succeed, and checks each answer."""

    def __init__(self, service, schema):
        self.operations = {each.ok().label: each.ok() for each in schema.get_all_operations()}
        self.called = set()
        self.service = service

    def __call__(self, label, body=None, query=None, **path):
        """The answer; of a route that starts a job, the job once it has ended."""
        kind = FILE if isinstance(body, bytes) else "application/json"
        sent = {} if body is None else {"body": body, "media_type": kind}
        case = self.operations[label].Case(path_parameters=path, query=query, **sent)
        response = case.call_and_validate(checks=CHECKS)
        assert response.status_code < 300, response.text
        self.called.add(label)
        if response.status_code == 202:
            job = response.json()["id"]
            wait_for(lambda: self.service.get(f"/jobs/{job}").json()["state"] != "running")
            return self("GET /jobs/{job}", job=job)
        is_json = response.headers["content-type"] == ["application/json"]
        return response.json() if is_json else response.content


def walk_models(call):
    options = {"explain": True, "include_text": True}
    call("POST /classify", {"html": ROBOT, **options})
    call("POST /classify/batch", {"pages": [{"html": ROBOT}, {"html": ""}], **options})
    job = call("POST /models", {"corpus": NAME, "index": "1"})
    call("POST /jobs/{job}/cancel", job=job["id"])
    call("POST /models/{name}/retrain", {}, name=NAME)
    call("GET /models/{model}", model=NAME)
    call("POST /models/{name}/activate", {"version": job["version"]}, name=NAME)
    wanted = {"category": "Linux", "precision": 0.9}
    pages = [{"html": ROBOT, "category": "Robotics"}, {"text": "kernel", "category": "Linux"}]
    call("POST /test", {"models": [NAME, NAME], "pages": pages, "precision": wanted})
    call("POST /models/{name}/rollback", name=NAME)
    call("POST /models/{name}/prune", {"keep": 5}, name=NAME)
    call("POST /models/{name}/import", call("GET /models/{model}/file", model=NAME), name="copy")
    call("POST /models/{name}/default", name=NAME)
    call("DELETE /models/{model}", model="copy")


def walk_corpus(call):
    call("GET /corpora/{name}", name=NAME)
    call("GET /corpora/{name}/review", name=NAME)
    page = call("POST /corpora/{name}/review", {"reviewer": "ann"}, name=NAME)["pages"][0]["id"]
    call("GET /corpora/{name}/page", query={"id": page}, name=NAME)
    answered = call("POST /feedback", {"id": page, "category": "Linux"})
    call("GET /corpora/{name}/learning", name=NAME)
    call("POST /feedback/undo", {"id": page, "revision": answered["revision"]})
    call("POST /corpora/{name}/relabel", {"old": "Mac", "new": "Apple > Mac"}, name=NAME)
    call("GET /search", query={"q": "robot"})


def walk_jobs(call):
    """From an upload to a labelled sheet, in a corpus of its own."""
    pages = [{"html": page.html} for page in topic_pages()]
    lines = "\n".join(map(json.dumps, [*pages, {"html": "<title>404 Not Found</title>"}, {}]))
    upload = call("POST /uploads", lines.encode(), {"name": "pages.jsonl"})["id"]
    call("POST /uploads/{upload}/preview", {}, upload=upload)
    call("POST /corpora/{name}/pages", {"upload": upload}, name="new")
    [aside] = call("GET /corpora/{name}/aside", name="new")["pages"]
    call("POST /corpora/{name}/restore", {"ids": [aside["id"]]}, name="new")
    found = call("POST /corpora/{name}/discover", {"groups": 3, "encoder": "none"}, name="new")
    call("POST /jobs/{job}/groups", {"groups": [{"group": 0, "name": "One"}]}, job=found["id"])
    call("POST /jobs/{job}/accept", {"groups": [{"group": 0, "name": "One"}]}, job=found["id"])
    call("GET /jobs/{job}/accept", job=found["id"])
    question = {"categories": {"One": "", "Two": ""}, "pages": 3}
    call("POST /corpora/{name}/label/preview", question, name="new")
    assert call("POST /corpora/{name}/label", question, name="new")["result"]["asked"] == 3
    call("GET /corpora/{name}/label", name="new")
    call("DELETE /corpora/{name}/label", name="new")

    started = call.service.post("/classify/list", json={"upload": upload})
    with call.service.jobs_paused():
        call.service.post(f"{started.headers['Location']}/cancel")
    job = call("POST /jobs/{job}/retry", job=call.service.finished(started)["id"])
    assert call("GET /jobs/{job}/rows", job=job["id"])["rows"]
    assert [call("GET /jobs/{job}/files/{file}", job=job["id"], file=f) for f in job["files"]]
    call("POST /classify/list", {"corpus": "new"})
    call("POST /corpora/{name}/export", name="new")
    call("GET /jobs", query={"kind": "all"})
    call("DELETE /jobs/{job}", job=job["id"])
    call("DELETE /uploads/{upload}", upload=upload)
    call("DELETE /corpora/{name}", name="new")


def test_real_answers_match_the_description(service, schema):
    call = Walk(service, schema)
    for walk in (walk_models, walk_corpus, walk_jobs):
        walk(call)
    for label in sorted(call.operations.keys() - call.called):
        assert re.fullmatch("GET [^{]+", label), f"no walk calls {label}"
        call(label)


def test_the_manual_lists_every_route(schema):
    def plain(route):
        return re.sub(r"/(\{\w+\}|[A-Z@]+)", "/*", route)

    text = (ROOT / "docs/api.md").read_text()
    listed = set(map(plain, re.findall(r"`((?:GET|POST|DELETE) /[^`?]+)", text)))
    assert listed - {"GET /openapi.json"} == {
        plain(each.ok().label) for each in schema.get_all_operations()
    } - {"GET /openapi.json"}


@pytest.mark.long
@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_request_makes_it_fail_or_hang(service, schema, mode):
    jobs = service.get("/jobs?kind=all").json()
    for found in schema.get_all_operations():
        operation = found.ok()
        if operation.body or operation.query:
            fuzz(operation, mode, examples=50)
        elif operation.path_parameters:
            fuzz(operation, mode, examples=10)
    assert service.get("/jobs?kind=all").json() == jobs
    assert (
        service.get(f"/corpora/{NAME}").json()["model"] == service.get("/models").json()["default"]
    )


def fuzz(operation, mode, examples):
    is_harmless = (
        operation.method != "delete" and "202" not in operation.definition.raw["responses"]
    )

    @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode), st.booleans())
    def run(case, aim_at_real_one):
        # Made-up names alone would end at a 404.
        if aim_at_real_one and is_harmless:
            for variable in {"name", "model"} & set(case.path_parameters or ()):
                case.path_parameters[variable] = NAME
        if operation.label == "POST /models" and isinstance(case.body, dict):
            case.body.pop("categories", None)  # With names, any corpus would start a training.
        case.call_and_validate(checks=CHECKS, timeout=120)

    run()
