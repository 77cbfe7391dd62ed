import pytest

from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.store import Corpus
from tests.support.corpora import STARTER, write_jsonl
from tests.support.service import ROBOT, problem, running_service, wait_for


@pytest.fixture(scope="module")
def service(module_engine, cli):
    cli("load", "topics", STARTER, "--variants=1")
    cli("train", "topics", "--method=centroid")
    with running_service("topics", workers=2) as running:
        yield running


def serving(service):
    answers = (service.post("/classify", json={"html": ROBOT}).json() for _ in range(6))
    [version] = {answer["model"]["version"] for answer in answers}
    return version


def test_a_model_shows_how_it_was_made(service):
    model = service.get("/models/topics").json()
    assert (model["corpus"], model["active"], model["pages"]["Linux"]) == ("topics", True, 12)
    assert model["accuracy"] == model["evaluation"]["accuracy"] > 0.3
    assert "robot" in model["top_terms"]["Robotics"]
    assert service.get(f"/models/topics@{model['version']}").json() == model
    assert problem(service.get("/models/nothing")) == (404, "model_not_found")
    listed = service.get("/models").json()
    assert (listed["default"], listed["methods"][0]) == ("topics", "centroid")


def test_training_switches_every_worker_and_can_be_rolled_back(service, module_engine):
    old = serving(service)
    started = service.post("/models", json={"corpus": "topics"})
    again = service.post("/models", json={"corpus": "topics", "index": 1})
    assert problem(again) == (409, "training_in_progress")
    assert started.headers["Location"] == f"/jobs/{started.json()['id']}"

    job = service.finished(started)
    assert (job["state"], job["method"], job["error"]) == ("done", "linear", None)
    assert serving(service) == job["version"] != old
    assert service.get("/jobs").json()["jobs"][0] == job
    versions = service.get("/models/topics").json()["versions"]
    assert [(v["version"], v["active"]) for v in versions] == [(job["version"], True), (old, False)]

    assert service.post("/models/topics/activate", json={"version": old}).ok
    assert serving(service) == old
    corpus = Corpus.open(module_engine, "topics")
    wait_for(lambda: {hit.model for hit in search(corpus, "robot").hits} == {f"topics@{old}"})


def test_a_failed_training_leaves_the_old_model_serving(service, cli, tmp_path):
    pages = [{"text": f"page about {word}", "category": "only"} for word in ("cats", "dogs")]
    cli("load", "lonely", write_jsonl(tmp_path / "pages.jsonl", pages), "--variants=none")
    old = serving(service)
    job = service.finished(service.post("/models", json={"corpus": "lonely", "name": "topics"}))
    assert (job["state"], job["error"]["code"]) == ("failed", "too_few_categories")
    assert serving(service) == old


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ({"corpus": "nothing"}, (404, "corpus_not_found")),
        ({"corpus": "Topics"}, (400, "bad_request")),
        ({"corpus": "topics", "name": "../up"}, (400, "bad_request")),
        ({"corpus": "topics", "method": "linear", "index": "1"}, (400, "bad_request")),
        ({"corpus": "topics", "method": "semantic", "encoder": "./folder"}, (400, "bad_request")),
        ({"corpus": "topics", "output": "topics.model"}, (400, "bad_request")),
    ],
)
def test_a_training_that_cannot_be_is_refused_at_once(service, body, expected):
    assert problem(service.post("/models", json=body)) == expected


def test_an_unknown_job(service):
    assert problem(service.get("/jobs/0123")) == (404, "job_not_found")


def test_a_training_is_cancelled(service):
    old = serving(service)
    started = service.post("/models", json={"corpus": "topics"})
    assert service.post(f"{started.headers['Location']}/cancel").json()["state"] == "running"
    job = service.finished(started)
    assert (job["state"], job["error"]["code"], job["version"]) == ("failed", "cancelled", None)
    assert serving(service) == old
    assert problem(service.post("/jobs/0123/cancel")) == (404, "job_not_found")


def test_the_methods_describe_themselves(service):
    details = {each["name"]: each for each in service.get("/models").json()["method_details"]}
    assert details["linear"]["gives_probabilities"] > details["kmeans"]["gives_probabilities"]
    assert details["kmeans"]["options"] == ["index", "similarity"]
