import shlex
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

import pytest
import requests

from classificoogle.engine.models import ModelStore
from classificoogle.engine.watched import SILENCE_SECONDS
from classificoogle.methods.contract import Recipe
from classificoogle.methods.general_topics import general_topics
from tests.support.cli import COMMAND
from tests.support.engine_proxy import EngineProxy, Reply
from tests.support.pages import loaded, topic_pages
from tests.support.relay import Relay
from tests.support.service import (
    ROBOT,
    problem,
    running_service,
    starter_model,
    under_load,
    wait_for,
)


def publish(engine, name, version, **info):
    store, model = ModelStore(engine), starter_model(name, version)
    model.info = replace(model.info, **info)
    store.save(model, Recipe())
    store.activate(f"{name}@{version}")


def classify(service, model=None):
    return service.post("/classify", json={"html": ROBOT, "model": model})


def version(service, model=None):
    return classify(service, model).json().get("model", {}).get("version")


def test_with_no_model_given_it_serves_what_the_engine_has(engine):
    with running_service() as service:
        assert problem(service.get("/health/ready")) == (503, "not_ready")
        assert service.get("/health").json()["status"] == "degraded"
        assert problem(classify(service)) == (400, "model_required")

        publish(engine, "first", "v1")
        # While the models' index is being made, the engine may count as down until the next look.
        wait_for(lambda: version(service) == "v1")
        wait_for(lambda: service.get("/health").json()["status"] == "ok")
        assert service.get("/health/ready").ok

        publish(engine, "second", "v2")
        assert version(service, "second") == "v2"
        assert version(service) == "v1"
        assert problem(classify(service, "third")) == (404, "model_not_found")

        ModelStore(engine).delete("first")
        wait_for(lambda: version(service) == "v2")
        assert problem(classify(service, "first")) == (404, "model_not_found")


def test_the_default_is_chosen_for_every_service_until_it_is_deleted(engine, cli):
    for name in "abc":
        publish(engine, name, f"v-{name}")
    with running_service(workers=2) as service:
        assert problem(classify(service)) == (400, "model_required")
        assert problem(service.post("/models/d/default")) == (404, "model_not_found")
        assert service.post("/models/b/default").json() == {"name": "b", "version": "v-b"}
        assert {version(service) for _ in range(10)} == {"v-b"}
        listed = service.get("/models").json()
        assert (listed["default"], listed["default_is_fixed"]) == ("b", False)
        assert cli("default").stdout == "b\n"

        cli("default", "c")
        wait_for(lambda: version(service) == "v-c")
        assert service.request("DELETE", "/models/c").ok
        assert problem(classify(service)) == (400, "model_required")
        assert service.request("DELETE", "/models/a").ok
        assert version(service) == "v-b"
    assert ModelStore(engine).default().name == "b"


def publish_starters(engine):
    for name in ("starter", "starter-centroid"):
        publish(engine, name, "v1", corpus="starter")


def answering(service):
    listed = service.get("/models").json()["default"]
    assert classify(service).json().get("model", {}).get("name") == listed
    return listed


def test_starter_answers_until_the_user_has_a_model_or_chooses(engine, cli):
    publish_starters(engine)
    with running_service() as service:
        assert answering(service) == "starter"
        for name, pages, expected in [
            ("names", {}, "names"),
            ("shop", {"Linux": 9}, "shop"),
            ("later", {"Linux": 9}, "shop"),
        ]:
            publish(engine, name, "v1", pages=pages)
            assert answering(service) == expected
        assert cli("default").stdout == "shop\n"
        assert service.post("/models/starter/default").ok
        publish(engine, "last", "v1", pages={"Linux": 9})
        assert answering(service) == "starter"


def test_the_demo_answers_with_the_users_model_and_its_example_with_starter(engine):
    publish(engine, "shop", "v1", pages={"Linux": 9})
    loaded(engine, topic_pages(), name="starter")
    publish_starters(engine)
    with subprocess.Popen(
        [*COMMAND, "demo", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            example = shlex.split(next(line for line in demo.stdout if line.startswith("curl ")))[2]
            for url, expected in ((example, "starter"), (example.partition("?")[0], "shop")):
                answer = requests.post(
                    url, ROBOT, headers={"Content-Type": "text/html"}, timeout=60
                )
                assert answer.json()["model"]["name"] == expected
        finally:
            demo.terminate()


def test_the_general_topics_do_not_take_over_from_starter(engine, cli):
    publish_starters(engine)
    publish(engine, "general", "v1", pages={}, categories=list(general_topics()))
    publish(engine, "older", "v1", pages={}, categories=list(general_topics())[:30])
    assert cli("default").stdout == "starter\n"


@pytest.mark.parametrize(("had_rivals", "expected"), [(False, "shop"), (True, "names")])
def test_of_an_earlier_releases_defaults_only_a_users_choice_stays(
    engine, cli, had_rivals, expected
):
    publish(engine, "names", "v1", pages={})
    if had_rivals:
        publish_starters(engine)
    stored = {"kind": "default", "name": "names", "version": ""}
    engine.client.index(index=engine.index_name("models"), id="default:", document=stored)
    publish(engine, "shop", "v1", pages={"Linux": 9})
    assert cli("default").stdout == f"{expected}\n"


def test_the_only_model_stays_the_default_though_the_service_cannot_store_that(engine):
    publish(engine, "only", "v1")
    with EngineProxy(engine.cluster) as proxy:
        refusal = Reply.error(403, "security_exception", "no permissions")
        proxy.answer = lambda sent: refusal if sent.method == "PUT" else proxy.forward(sent)
        with running_service(env=proxy.env) as service:
            assert service.get("/models").json()["default"] == "only"
            publish(engine, "another", "v2")
            assert service.get("/models").json()["default"] == "only"
            assert (version(service), version(service, "another")) == ("v1", "v2")
    assert [sent.method for sent in proxy.requests].count("PUT") == 1


def test_a_version_stays_pinned_and_others_can_be_named(engine):
    for each in ("v1", "v2"):
        publish(engine, "topics", each)
    publish(engine, "other", "v1")
    with running_service("topics@v1") as service:
        publish(engine, "topics", "v3")
        listed = service.get("/models").json()
        assert [(m["name"], m["version"], m["active"], m["pinned"]) for m in listed["models"]] == [
            ("other", "v1", True, False),
            ("topics", "v3", False, True),
            ("topics", "v2", False, True),
            ("topics", "v1", True, True),
        ]
        references = (None, "topics", "topics@v2", "other")
        assert [version(service, each) for each in references] == ["v1", "v1", "v2", "v1"]
        assert listed["default_is_fixed"]
        assert problem(service.post("/models/other/default")) == (400, "bad_request")
        ModelStore(engine).delete("topics@v2")
        wait_for(lambda: classify(service, "topics@v2").status_code == 404)


def test_switching_under_load_fails_no_request(engine):
    publish(engine, "topics", "v1")
    with running_service("topics", workers=2) as service, under_load(service) as responses:
        publish(engine, "topics", "v2")
        wait_for(lambda: version(service) == "v2")
        for each in ("v1", "v2", "v1"):
            assert service.post("/models/topics/activate", json={"version": each}).ok
            assert {version(service) for _ in range(10)} == {each}
        missing = service.post("/models/topics/activate", json={"version": "v9"})
        assert (problem(missing), version(service)) == ((404, "model_not_found"), "v1")
    assert {response.json()["model"]["version"] for response in responses} == {"v1", "v2"}


def test_a_damaged_version_leaves_the_old_one_serving(engine):
    publish(engine, "topics", "v1")
    store = ModelStore(engine)
    store.save(starter_model("topics", "v2"), Recipe())
    engine.client.delete(index=engine.index_name("models"), id="topics@v2#0")
    with running_service("topics") as service:
        refused = service.post("/models/topics/activate", json={"version": "v2"})
        assert (problem(refused), store.active()) == ((422, "bad_model"), {"topics": "v1"})
        store.activate("topics@v2")
        wait_for(lambda: "Cannot switch to topics@v2" in service.log())
        assert version(service) == "v1"


def test_without_its_engine_the_service_and_a_new_worker_keep_classifying(engine):
    publish(engine, "topics", "v1")
    with (
        Relay(engine.cluster.nodes()[0]) as relay,
        running_service("topics", env={"CLASSIFICOOGLE_ES_URL": relay.url}) as service,
    ):
        publish(engine, "topics", "v2")
        wait_for(lambda: version(service) == "v2")

        relay.broken = True
        wait_for(lambda: service.get("/health").json()["engine"] == "down")
        assert service.get("/health/ready").ok
        assert [model["version"] for model in service.get("/models").json()["models"]] == ["v2"]
        assert service.get("/models/topics").json()["active"]
        assert problem(service.get("/corpora")) == (503, "engine_unavailable")
        assert problem(classify(service, "other")) == (503, "engine_unavailable")

        relay.flowing.clear()  # From here on, whoever asks the engine waits for ever.
        [worker] = service.workers()
        worker.kill()
        wait_for(lambda: worker not in service.workers())
        assert (version(service), version(service, "topics@v2")) == ("v2", "v2")

        publish(engine, "topics", "v3")
        relay.broken = False
        relay.flowing.set()
        wait_for(lambda: version(service) == "v3")
        assert service.get("/health").json()["status"] == "ok"


@pytest.mark.slow
def test_only_an_engine_that_answers_nothing_is_given_up_on(engine):
    publish(engine, "topics", "v1")
    slow_call, any_call = threading.Event(), threading.Event()
    any_call.set()

    def answer(request):
        (slow_call if "-jobs" in request.path else any_call).wait()
        return proxy.forward(request)

    with (
        EngineProxy(engine.cluster) as proxy,
        running_service("topics", env=proxy.env) as service,
        ThreadPoolExecutor() as pool,
    ):
        proxy.answer = answer
        slow = pool.submit(service.get, "/jobs")
        assert not wait([slow], SILENCE_SECONDS + 2).done
        slow_call.set()
        assert slow.result().ok

        any_call.clear()
        slow_call.clear()
        paths = ["/corpora", "/corpora/shop", "/jobs", "/search?q=robot"]
        for _ in ("as it stalls", "once that is known"):
            for response in pool.map(service.get, paths):
                assert problem(response) == (503, "engine_unavailable")
                assert f"has not answered for {SILENCE_SECONDS} s" in response.text
        assert version(service) == "v1"
        any_call.set()
        slow_call.set()
        wait_for(lambda: service.get("/corpora").ok)
