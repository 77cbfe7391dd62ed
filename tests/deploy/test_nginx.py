"""The service behind real nginx."""

import json
import threading
from urllib.parse import urljoin

import pytest

from classificoogle.runtime import settings
from tests.support import providers
from tests.support.nginx import bare_nginx, example_nginx
from tests.support.service import problem, running_service
from tests.support.topics import WORDS, stock, topic_page, topic_pages

TOKEN = "correct-horse"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def service(module_engine, searxng):
    stock(module_engine, "topics", topic_pages(), "centroid")
    env = searxng | {"CLASSIFICOOGLE_TOKEN": TOKEN, "CLASSIFICOOGLE_UPLOAD_MB": "80"}
    with running_service("--allow-private-urls", env=env) as service:
        yield service


@pytest.fixture(scope="module", params=["", "/tools/classificoogle"])
def proxied(service, request):
    with example_nginx(service, request.param) as proxied:
        yield proxied


@pytest.mark.parametrize("nginx", [bare_nginx, example_nginx])
def test_a_proxy_does_not_open_a_service_that_was_given_no_token(service, nginx):
    with running_service() as tokenless, nginx(tokenless) as proxied:
        for path in ("/search", "/models/topics/file", "/metrics"):
            assert problem(proxied.get(path)) == (401, "token_required")
        assert problem(proxied.request("DELETE", "/corpora/topics")) == (401, "token_required")
        assert problem(proxied.post("/classify", json={"text": "boat"})) == (401, "token_required")
        made = {"Authorization": f"Bearer {(settings.home() / 'token').read_text().strip()}"}
        assert proxied.get("/search", headers=made).json() == tokenless.get("/search").json()


def test_location_and_the_openapi_document_lead_back_through_the_proxy(proxied):
    started = proxied.post("/classify/list", json={"corpus": "topics"}, headers=BEARER)
    job = f"/jobs/{started.json()['id']}"
    assert urljoin(started.url, started.headers["Location"]) == proxied.url + job
    assert proxied.get(job, headers=BEARER).ok
    document = proxied.get("/openapi.json", headers=BEARER)
    server = document.json().get("servers", [{"url": "/"}])[0]
    assert urljoin(document.url, server["url"]).rstrip("/") == proxied.url


@pytest.mark.parametrize("prefix", ["//other.example", "https://other.example", "/a b", "/a?b"])
def test_a_prefix_that_is_no_path_is_ignored(service, prefix):
    document = service.get("/openapi.json", headers=BEARER | {"X-Forwarded-Prefix": prefix})
    assert document.json()["servers"] == [{"url": "/"}]


def test_a_large_upload_passes_and_the_service_s_own_refusals_come_back(proxied):
    content = bytes(70 << 20)
    for body in (content, iter([content])):  # With a length, and in chunks.
        stored = proxied.post("/uploads", data=body, headers=BEARER).json()
        assert stored["size"] == len(content)
        assert proxied.request("DELETE", f"/uploads/{stored['id']}", headers=BEARER).ok
    assert problem(proxied.post("/uploads", data=content)) == (401, "token_required")
    too_large = proxied.post("/uploads", data=bytes(81 << 20), headers=BEARER)
    assert problem(too_large) == (413, "too_large")


def test_search_results_come_before_their_pages_do(proxied, sites, web_results):
    arrived, query = threading.Event(), f"port{proxied.url.split(':')[2][:5]}"
    html = topic_page("A day at sea", WORDS["Sailing"]).html
    web_results[query] = [(sites.add({"/": providers.held(html, arrived.is_set)}).url(), "Sea", "")]
    headers = BEARER | {"Accept": "application/x-ndjson"}
    asked = {"q": query, "source": "web"}
    with proxied.get("/search", params=asked, headers=headers, stream=True, timeout=30) as answer:
        lines = map(json.loads, answer.iter_lines(chunk_size=None))
        assert next(lines)["results"][0]["category"] is None
        arrived.set()
        assert next(lines)["result"]["category"] == "Sailing"
