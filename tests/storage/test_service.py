"""The service may hold credentials for buckets, and never uses them on a caller's word."""

import re
from urllib.parse import quote

import pytest

from tests.support import buckets
from tests.support.cli import run_cli
from tests.support.corpora import STARTER
from tests.support.service import ROBOT, running_service, starter_model
from tests.support.sites import Sites

URL = "s3://bucket/a.model"
# The names of parameters that may stand for something to open.
NAMES_A_PLACE = re.compile(r"model|file|encoder|source|upload|corpus|categories|rubric|url|^name$")


@pytest.fixture(scope="module")
def store():
    """In the place of an S3 server, to count the requests that it gets."""
    pytest.importorskip("s3fs", reason="needs the s3 extra")
    with Sites() as sites, buckets.using(buckets.settings((site := sites.add()).url(""))):
        run_cli("classify", URL, "-", check=False)
        assert site.requests, "a command would not have been seen"
        site.requests.clear()
        yield site


@pytest.fixture(scope="module")
def service(store, module_engine, tmp_path_factory):
    starter_model("topics", "v1").save(model := tmp_path_factory.mktemp("model") / "a.model")
    run_cli("load", "topics", STARTER, "--variants=1")
    run_cli("import", "model", model)
    with running_service() as running:
        yield running


def upload(service, content):
    headers = {"Content-Type": "application/octet-stream"}
    stored = service.post("/uploads", params={"name": URL}, data=content, headers=headers)
    return stored.json()["id"]


def test_no_parameter_of_any_route_opens_a_url(service, store):
    described, tried = service.get("/openapi.json").json(), set()
    usual = {"corpus": "topics", "model": "topics", "models": ["topics"], "html": ROBOT}
    usual["upload"] = upload(service, b"text\nrobots\n")

    def send(method, route, name, values, query=None, body=None):
        path = re.sub(r"{(\w+)}", lambda part: quote(values.get(part[1], "topics"), ""), route)
        response = service.request(method, path, params=query, json=body)
        assert response.status_code < 500, (route, name, response.text)
        is_text = name in ("url", "name", "categories") or route.endswith("/preview")
        assert response.status_code >= 400 or is_text, (route, name)
        tried.add(name)

    for route, operations in described["paths"].items():
        for method, operation in operations.items():
            for parameter in operation.get("parameters", ()):
                if NAMES_A_PLACE.search(name := parameter["name"]):
                    query = {name: URL} if parameter["in"] == "query" else None
                    send(method, route, name, usual | ({} if query else {name: URL}), query)
            content = operation.get("requestBody", {}).get("content", {})
            for schema in re.findall(r"schemas/(\w+)", str(content.get("application/json"))):
                fields = described["components"]["schemas"][schema]
                needed = {*fields.get("required", ()), "html", "upload"} & {*fields["properties"]}
                body = {name: usual[name] for name in needed if name in usual}
                for name in filter(NAMES_A_PLACE.search, fields["properties"]):
                    given = [URL] if name == "models" else URL
                    send(method, route, name, usual, body=body | {name: given})
    assert tried >= {"model", "models", "encoder", "upload", "corpus", "categories", "url"}
    assert not store.requests


def test_a_url_to_fetch_or_in_an_upload_is_no_link(service, store):
    assert service.post("/classify", json={"url": URL}).json()["code"] == "bad_url"
    body = {"upload": upload(service, f"url\n{URL}\n".encode())}
    job = service.finished(service.post("/classify/list", json=body))
    assert [failure["code"] for failure in job["result"]["failures"]] == ["bad_url"]
    assert not store.requests
