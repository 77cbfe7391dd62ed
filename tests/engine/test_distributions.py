"""The real engine behind a proxy that answers as other distributions' sources say they do."""

import json

import pytest

from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from tests.support.corpora import write_jsonl
from tests.support.engine_proxy import Reply
from tests.support.indices import (
    assert_loaded,
    labelled_records,
    make_index,
    topic_documents,
    topic_model_file,
    writes,
)

LAYOUT = ("number_of_shards", "number_of_replicas", "auto_expand_replicas")


def reply(body):
    return Reply(200, json.dumps(body).encode())


def pose_as_elasticsearch(proxy, number="9.5.4", flavor="default", answer=lambda request: None):
    about = {"number": number, "build_flavor": flavor}

    def posing(request):
        if request.path == "/":
            return reply({"version": about, "tagline": "You Know, for Search"})
        kind = "application/x-ndjson" if request.is_bulk else "application/json"
        plain = request._replace(headers={"accept": "application/json", "content-type": kind})
        return answer(request) or proxy.forward(plain)

    proxy.answer = posing


def refuse_as_serverless(request):
    if request.method != "PUT" or "/" in request.path[1:] or request.is_bulk:
        return None
    definition = json.loads(request.body)
    if names := ",".join(f"index.{name}" for name in LAYOUT if name in definition["settings"]):
        reason = f"Settings [{names}] are not available when running in serverless mode"
        return Reply.error(400, "illegal_argument_exception", reason)
    if "excludes" in definition["mappings"].get("_source", {}):
        reason = "Parameter [excludes] is not allowed in source"
        return Reply.error(400, "mapper_parsing_exception", reason)
    return None


def test_serverless_takes_a_corpus_and_a_model(engine, proxy, cli, tmp_path):
    pose_as_elasticsearch(proxy, "9.5.0", "serverless", refuse_as_serverless)
    pages = write_jsonl(tmp_path / "pages.jsonl", labelled_records(12))
    assert "9.5.3" not in cli("load", "shop", pages, env=proxy.env).stderr
    assert_loaded(engine, "shop", 12)
    cli("train", "shop", "--method", "centroid", env=proxy.env)


def test_amazon_s_compatibility_mode_is_known_by_its_tagline(engine, proxy):
    if not engine.is_opensearch:
        pytest.skip("needs OpenSearch behind the proxy")
    tagline = "The OpenSearch Project: https://opensearch.org/"
    about = reply({"version": {"number": "7.10.2", "build_type": "tar"}, "tagline": tagline})
    proxy.answer = lambda request: about if request.path == "/" else proxy.forward(request)
    posing = Engine(Cluster(proxy.url), engine.prefix)
    assert posing.index_meta(posing.ensure_index("pages", "shop"))["format"]


@pytest.mark.parametrize("number", ["9.4.9", "9.5.0", "9.5.2", "9.5.3", "9.5.20"])
def test_a_version_that_loses_writes_is_warned_of(proxy, caplog, number):
    pose_as_elasticsearch(proxy, number)
    assert not Engine(Cluster(proxy.url)).is_opensearch
    assert ("Upgrade to 9.5.3" in caplog.text) == (number in ("9.5.0", "9.5.2"))


@pytest.mark.parametrize(
    "settings",
    [
        {"settings": {"index.mode": "time_series"}},
        {"settings": {"index.disable_sequence_numbers": "true"}},
        {"settings": {}, "defaults": {"index.disable_sequence_numbers": "true"}},
    ],
)
def test_an_index_without_updates_is_refused_before_any_write(
    engine, proxy, cli, tmp_path, settings
):
    index = make_index(engine, "metrics", topic_documents(3))
    modes = reply({index: settings})
    pose_as_elasticsearch(proxy, answer=lambda request: "/_settings" in request.path and modes)
    model = topic_model_file(tmp_path)
    refused = cli("annotate", model, index, env=proxy.env, check=False)
    assert (refused.returncode, "takes no updates" in refused.stderr) == (1, True)
    assert writes(engine, index) == 3
    assert cli("annotate", model, index, "--dry-run", env=proxy.env).stdout.count("\n") == 3
