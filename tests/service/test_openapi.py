"""The running service against its own description."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from tests.support.corpora import STARTER
from tests.support.service import ROBOT, running_service
from tests.support.sites import Sites

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def proxy():
    """All fetches end here. With private URLs allowed, no name is even looked up."""
    with Sites() as sites:
        yield sites.add({"*": ROBOT})


@pytest.fixture(scope="module")
def service(module_engine, cli, proxy):
    cli("load", "topics", STARTER, "--variants=1")
    cli("train", "topics", "--method=centroid")
    env = {"CLASSIFICOOGLE_PROXY": proxy.url()}
    with running_service("topics", "--allow-private-urls", env=env) as running:
        running.post("/classify", json={"url": proxy.url("/first")})
        assert proxy.paths() == [proxy.url("/first")], "a fetch went past the proxy"
        yield running


@pytest.fixture(scope="module")
def schema(service):
    schema = schemathesis.openapi.from_url(f"{service.url}/openapi.json")
    schema.validate()
    return schema


def test_real_answers_match_the_description(service, schema):
    job = service.finished(service.post("/models", json={"corpus": "topics", "index": "1"}))
    page = service.get("/corpora/topics/review").json()["pages"][0]["id"]
    options = {"explain": True, "include_text": True}
    wanted = {"precision": {"category": "Linux", "precision": 0.9}}
    cases = {
        "POST /classify": {"body": {"html": ROBOT, **options}},
        "POST /classify/batch": {"body": {"pages": [{"html": ROBOT}, {"html": ""}], **options}},
        "GET /models/{model}": {"path_parameters": {"model": "topics"}},
        "POST /models/{name}/activate": {
            "path_parameters": {"name": "topics"},
            "body": {"version": job["version"]},
        },
        "POST /test": {"body": {"models": ["topics", "topics"], "corpus": "topics", **wanted}},
        "POST /models/{name}/rollback": {"path_parameters": {"name": "topics"}},
        "POST /models/{name}/prune": {"path_parameters": {"name": "topics"}, "body": {"keep": 5}},
        "GET /jobs/{job}": {"path_parameters": {"job": job["id"]}},
        "POST /jobs/{job}/cancel": {"path_parameters": {"job": job["id"]}},
        "GET /corpora/{name}": {"path_parameters": {"name": "topics"}},
        "GET /corpora/{name}/page": {"path_parameters": {"name": "topics"}, "query": {"id": page}},
        "GET /corpora/{name}/review": {"path_parameters": {"name": "topics"}},
        "POST /feedback": {"body": {"id": page, "category": "Linux"}},
        "POST /corpora/{name}/relabel": {
            "path_parameters": {"name": "topics"},
            "body": {"old": "Mac", "new": "Apple > Mac"},
        },
        "GET /search": {"query": {"q": "robot"}},
    }
    for found in schema.get_all_operations():
        operation = found.ok()
        if (
            not operation.path.endswith(("/retrain", "/import"))
            and operation.label != "POST /models"
        ):
            parts = cases.pop(operation.label, {})
            case = operation.Case(
                **parts, media_type="application/json" if "body" in parts else None
            )
            assert case.call_and_validate(checks=CHECKS).status_code == 200, operation.label
    assert not cases


@pytest.mark.parametrize("examples", [8, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("mode", list(GenerationMode))
def test_no_request_makes_it_fail_or_hang(schema, mode, examples):
    for found in schema.get_all_operations():
        operation = found.ok()
        if operation.method.upper() == "POST" or operation.path_parameters or operation.query:
            fuzz(operation, mode, examples)


def fuzz(operation, mode, examples):
    @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode), st.booleans())
    def run(case, aim_at_real_corpus):
        # Made-up names alone would end at a 404.
        may_aim = not operation.path.endswith("/retrain")  # Each would start a training.
        if aim_at_real_corpus and may_aim and "name" in (case.path_parameters or {}):
            case.path_parameters["name"] = "topics"
        case.call_and_validate(checks=CHECKS, timeout=120)

    run()
