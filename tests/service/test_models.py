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
    started = service.post("/models", json={"corpus": "topics", "method": "linear"})
    with service.jobs_paused():
        again = service.post("/models", json={"corpus": "topics", "index": 1})
    assert problem(again) == (409, "training_in_progress")
    assert started.headers["Location"] == f"/jobs/{started.json()['id']}"

    job = service.finished(started)
    assert (job["state"], job["method"], job["error"]) == ("done", "linear", None)
    assert serving(service) == job["version"] != old
    assert service.get("/jobs").json()["jobs"][0] == job | {"result": None}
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
    with service.jobs_paused():
        assert service.post(f"{started.headers['Location']}/cancel").json()["state"] == "running"
    job = service.finished(started)
    assert (job["state"], job["error"]["code"], job["version"]) == ("failed", "cancelled", None)
    assert serving(service) == old
    assert problem(service.post("/jobs/0123/cancel")) == (404, "job_not_found")


def test_the_methods_describe_themselves(service):
    details = {each["name"]: each for each in service.get("/models").json()["method_details"]}
    assert details["linear"]["gives_probabilities"] > details["kmeans"]["gives_probabilities"]
    assert details["kmeans"]["options"] == ["index", "similarity"]


def upload(service, name, content):
    headers = {"Content-Type": "application/octet-stream"}
    return service.post(f"/models/{name}/import", data=content, headers=headers)


def test_a_model_is_downloaded_uploaded_compared_and_deleted(service):
    version = serving(service)
    file = service.get(f"/models/topics@{version}/file")
    assert file.headers["Content-Disposition"] == f'attachment; filename="topics-{version}.model"'
    assert int(file.headers["Content-Length"]) == len(file.content)
    assert upload(service, "copy", file.content).json() == {"name": "copy", "version": version}
    answers = [service.post("/classify", json={"html": ROBOT, "model": m}) for m in ("copy", None)]
    assert answers[0].json()["scores"] == answers[1].json()["scores"]
    assert service.get("/corpora/topics").json()["model"] == "topics"

    trial = {"models": ["topics", "copy"], "pages": [{"html": ROBOT, "category": "Robotics"}]}
    card = service.post("/test", json=trial).json()
    assert (card["difference"]["accuracy"], card["changed"], card["pages"]) == (0, 0, 1)

    assert problem(service.request("DELETE", f"/models/copy@{version}")) == (409, "model_in_use")
    deleted = service.request("DELETE", "/models/copy").json()["deleted"]
    assert deleted == [{"name": "copy", "version": version}]
    for method, path in (("DELETE", "/models/copy"), ("GET", "/models/copy/file")):
        assert problem(service.request(method, path)) == (404, "model_not_found")


def test_a_file_that_is_no_whole_model_is_not_stored(service):
    whole = service.get("/models/topics/file").content
    for content in (b"", b"url,category\n", whole[:-100]):
        assert problem(upload(service, "broken", content)) == (422, "bad_model")
    assert problem(service.get("/models/broken")) == (404, "model_not_found")


def test_a_training_says_that_a_pinned_service_will_not_serve_it(service):
    old = serving(service)
    with running_service(f"topics@{old}") as pinned:
        job = pinned.finished(pinned.post("/models", json={"corpus": "topics", "index": 1}))
        assert (job["state"], job["pinned"], serving(pinned)) == ("done", True, old)
    assert service.get(f"/jobs/{job['id']}").json() == job | {"pinned": False}
    assert serving(service) == job["version"]
    deleted = service.request("DELETE", f"/models/topics@{old}").json()["deleted"]
    assert deleted == [{"name": "topics", "version": old}]


def test_category_names_alone_train_a_model(service, cli, tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    pages = [{"text": "Knead the dough and bake the loaf in a hot oven until it is brown."}]
    cli("load", "bare", write_jsonl(tmp_path / "pages.jsonl", pages), "--variants=none")
    body = {"corpus": "bare", "categories": {"Cooking": "", "Football": "goals and leagues"}}
    job = service.finished(service.post("/models", json=body))
    assert (job["state"], job["method"]) == ("done", "semantic"), job["error"]
    [result] = service.get("/search?q=dough&corpus=bare").json()["results"]
    assert (result["category"], result["model"]["name"]) == ("Cooking", "bare")
