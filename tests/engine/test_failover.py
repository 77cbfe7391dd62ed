"""Engines of this module's own are killed. A start is costly, so each kill serves several tests."""

import ipaddress
import json
import shutil
import socket
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest
import urllib3
from playwright.sync_api import Error as BrowserError

from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from tests.support.browser import chromium
from tests.support.cli import PATIENCE, ending, started
from tests.support.corpora import STARTER
from tests.support.engine_proxy import EngineProxy
from tests.support.engines import QuickEngine
from tests.support.indices import assert_annotated, assert_loaded, make_index, topic_documents
from tests.support.service import running_service, wait_for

pytestmark = pytest.mark.long

# Several bulk requests' worth.
PAGES = 3500


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    """The node that leads the cluster, and one that only holds data. Tests start what they need."""
    root = tmp_path_factory.mktemp("nodes")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    shared = {"discovery.type": "zen", "discovery.seed_hosts": f'["127.0.0.1:{port}"]'}
    leading = {"transport.port": str(port), "cluster.initial_cluster_manager_nodes": "[first]"}
    following = {"node.name": "second", "node.roles": "[data]"}
    first = QuickEngine(root, "first", {**shared, "node.name": "first", **leading}, private=False)
    second = QuickEngine(root, "second", {**shared, **following}, private=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLASSIFICOOGLE_ENGINE_HEAP_MB", "512")
        try:
            yield first, second
        finally:
            kill(second)
            kill(first)
            shutil.rmtree(root)


def kill(node):
    if process := node.process():
        process.kill()
    while node.process():
        time.sleep(0.05)


def connect(monkeypatch, prefix, *urls):
    monkeypatch.setenv("CLASSIFICOOGLE_ES_URL", ",".join(urls))
    monkeypatch.setenv("CLASSIFICOOGLE_PREFIX", prefix)
    return Engine(Cluster.from_settings())


class Midway(EngineProxy):
    """Lets a command take the first of some kind of step, and holds it at the second."""

    def __init__(self, cluster, is_step):
        super().__init__(cluster)
        self.answer = self._hold
        self.reached, self.released = threading.Event(), threading.Event()
        # The index and the id of each write that the engine has acknowledged.
        self.acknowledged = []
        self._is_step = is_step
        self._first = threading.Lock()
        self._first_done = threading.Event()

    def __exit__(self, *details):
        self.released.set()
        super().__exit__(*details)

    def _hold(self, request):
        is_step = self._is_step(request)
        if is_step and not self._first.acquire(blocking=False):
            self._first_done.wait(PATIENCE)
            self.reached.set()
            self.released.wait(PATIENCE)
        reply = self.forward(request)
        if reply and request.is_bulk:
            self.acknowledged += [
                (i["_index"], i["_id"]) for i in reply.items() if "error" not in i
            ]
        if is_step:
            self._first_done.set()
        return reply


def is_bulk(request):
    return request.is_bulk


def stores_model(request):
    return request.method == "PUT" and "-models/_doc/" in request.path


def interrupt(engine, commands, fault, env):
    """Bring each command midway, let `fault` happen as they go on, and see how they end."""
    with ExitStack() as stack:
        proxies = [stack.enter_context(Midway(engine.cluster, step)) for step in commands.values()]
        processes = [
            stack.enter_context(started(*command, env=proxy.env | env))
            for command, proxy in zip(commands, proxies, strict=True)
        ]
        for proxy, process in zip(proxies, processes, strict=True):
            while not proxy.reached.wait(0.1):
                assert process.poll() is None, ending(process)
        proxies[0].released.set()  # So that the fault meets writes under way.
        time.sleep(0.1)
        fault()
        for proxy in proxies:
            proxy.released.set()
        return list(map(ending, processes)), [proxy.acknowledged for proxy in proxies]


def test_a_node_on_the_machine_s_own_network_is_still_closed_to_browsers(nodes):
    node = nodes[0]
    url = node.start()
    assert not node.is_private()
    past_the_gate = (node.folder / "logs/http.ports").read_text().split()[0]
    assert ipaddress.ip_address(past_the_gate.partition(":")[0]).is_loopback
    with chromium() as browser:
        assert browser.new_page().goto(url).status == 403
        with pytest.raises(BrowserError, match="ERR_UNSAFE_PORT"):
            browser.new_page().goto(f"http://{past_the_gate}")
    foreign = {"Origin": "https://pages.example"}
    assert urllib3.request("GET", f"http://{past_the_gate}", headers=foreign).status == 403


def test_the_engine_killed_during_load_train_and_annotate(
    nodes, monkeypatch, cli, pages_file, model_file
):
    node, documents = nodes[0], topic_documents(PAGES)
    engine = connect(monkeypatch, "killed", node.start())
    index = make_index(engine, "shop", documents)
    cli("load", "small", pages_file(30), "--variants", "1")
    serving = cli("train", "small", "--method", "centroid").stdout.strip()
    correct(Corpus.open(engine, "small"), "0", "Sailing")
    commands = {
        ("load", "large", pages_file(PAGES), "--variants", "1"): is_bulk,
        ("annotate", model_file, index): is_bulk,
        # Held between the model's content and the record that it is whole.
        ("train", "small", "--method", "centroid"): stores_model,
    }

    with running_service("small") as service:
        endings, (pages, results, _) = interrupt(
            engine, commands, lambda: kill(node), {"CLASSIFICOOGLE_RETRY_SECONDS": "1"}
        )
        for status, said in endings:
            assert status == 1
            assert "(engine_unavailable)" in said
            assert "then try again" in said
        wait_for(lambda: service.get("/health").json()["engine"] == "down")
        answer = service.post("/classify", json={"text": "flour and yeast"}).json()
        assert (answer["category"], f"small@{answer['model']['version']}") == ("Baking", serving)

        engine = connect(monkeypatch, "killed", node.start())
        wait_for(lambda: service.get("/health").json()["engine"] == "up")

    for writes, field in ((pages, "category"), (results, "classificoogle")):
        assert writes
        wanted = [{"_index": index, "_id": key} for index, key in writes]
        found = engine.client.mget(docs=wanted, source_includes=[field])["docs"]
        assert all(document["found"] and document["_source"] for document in found)
    store = ModelStore(engine)
    assert str(store.load("small").info.reference) == serving
    assert len(store.versions("small")) == 1

    _, annotated, trained = (cli(*command) for command in commands)
    assert_loaded(engine, "large", PAGES)
    assert_loaded(engine, "small", 30, {"0": "Sailing"})
    assert f"{len(results):,} already done" in annotated.stderr
    assert_annotated(engine, index, documents)
    assert str(store.load("small").info.reference) == trained.stdout.strip() != serving
    assert store.load("small").info.pages["Sailing"] == 11


@pytest.fixture
def two_nodes(nodes, monkeypatch):
    first, second = (node.start() for node in nodes)
    monkeypatch.setenv("CLASSIFICOOGLE_SHARDS", "3")
    monkeypatch.setenv("CLASSIFICOOGLE_REPLICAS", "1")
    engine = connect(monkeypatch, "pair", first, second)
    engine.client.cluster.health(wait_for_nodes="2", timeout="100s")
    return engine


def test_shards_do_not_change_the_centroid_model(two_nodes, cli):
    for name, shards in (("one", "1"), ("several", "3")):
        cli("load", name, STARTER, "--variants", "5", env={"CLASSIFICOOGLE_SHARDS": shards})
    # Replaced pages still count in the engine's own statistics.
    cli("load", "several", STARTER)
    shards = two_nodes.client.cat.shards(index="pair-index5-several", format="json")
    assert len({shard["shard"] for shard in shards}) == 3
    assert {shard["node"] for shard in shards} == {"first", "second"}

    for name in ("one", "several"):
        cli("train", name, "--index", "5")
    one, several = (ModelStore(two_nodes).load(name).parts for name in ("one", "several"))
    assert json.dumps(one.state) == json.dumps(several.state)
    np.testing.assert_equal(one.arrays, several.arrays)


def test_a_node_of_two_lost(nodes, two_nodes, cli, pages_file, model_file):
    engine, documents = two_nodes, topic_documents(PAGES)
    index = make_index(engine, "shop", documents, number_of_shards=3, number_of_replicas=1)
    cli("load", "small", pages_file(30), "--variants", "1")
    cli("train", "small", "--method", "centroid")
    correct(Corpus.open(engine, "small"), "0", "Sailing")
    commands = {
        ("load", "large", pages_file(PAGES), "--variants", "1"): is_bulk,
        ("annotate", model_file, index): is_bulk,
        ("train", "small", "--method", "centroid"): stores_model,
    }
    cli("load", "large", pages_file(3), "--variants", "1")
    engine.client.cluster.health(index="pair-*", wait_for_status="green", timeout="100s")
    shards = engine.client.cat.shards(index="pair-pages-large", format="json")
    assert "second" in {shard["node"] for shard in shards if shard["prirep"] == "p"}

    endings, _ = interrupt(engine, commands, lambda: kill(nodes[1]), {})
    # Writes go on with the copies that are left. A scroll that was reading on the lost node cannot.
    load, annotate, train = endings
    assert (load[0], train[0]) == (0, 0), endings
    assert annotate[0] == 0 or "then try again" in annotate[1]

    # From here on, the settings name a node that is gone.
    cli("annotate", model_file, index)
    assert_annotated(engine, index, documents)
    assert_loaded(engine, "large", PAGES)
    assert "30 updated" in cli("load", "small", pages_file(30)).stderr
    assert_loaded(engine, "small", 30, {"0": "Sailing"})
    assert ModelStore(engine).load("small").info.pages["Sailing"] == 11
