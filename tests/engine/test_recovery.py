"""A named cluster that answers before its shards are open. The replies are OpenSearch's own."""

import json
import time

from tests.support.engine_proxy import Reply
from tests.support.indices import make_index, topic_documents
from tests.support.service import running_service

NO_SHARD = {"type": "no_shard_available_action_exception", "reason": "No shard available"}
ALL_FAILED = Reply.error(503, "search_phase_execution_exception", "all shards failed")


def recovering(proxy, seconds):
    """The time runs from the first read."""
    ends = []

    def answer(request):
        reads = [word for word in ("/_search", "/_mget", "/_doc/") if word in request.path]
        if reads and request.method != "PUT":
            ends.append(time.monotonic() + seconds)
            if time.monotonic() < ends[0]:
                return {
                    "/_search": ALL_FAILED,
                    "/_mget": Reply(200, json.dumps({"docs": [{"error": NO_SHARD}]}).encode()),
                    "/_doc/": Reply.error(503, *NO_SHARD.values()),
                }[reads[0]]
        return proxy.forward(request)

    proxy.answer = answer


def test_commands_and_serve_wait_for_the_shards(proxy, cli, pages_file):
    for command in (("load", "shop", pages_file(30)), ("train", "shop", "--method", "centroid")):
        recovering(proxy, 1)
        assert "to open its shards" in cli(*command, env=proxy.env).stderr
    recovering(proxy, 1)
    with running_service("shop", env=proxy.env) as service:
        assert (
            service.post("/classify", json={"text": "flour, yeast"}).json()["category"] == "Baking"
        )

        # A request does not wait.
        recovering(proxy, 600)
        start = time.monotonic()
        assert service.get("/corpora").json()["code"] == "engine_unavailable"
        assert time.monotonic() - start < 30


def test_shards_that_stay_shut_end_a_command(proxy, cli):
    recovering(proxy, 600)
    env = proxy.env | {"CLASSIFICOOGLE_RETRY_SECONDS": "1"}
    failed = cli("list", "models", env=env, check=False)
    assert failed.returncode == 1
    assert "all shards failed" in failed.stderr


def test_an_index_named_docs_is_not_taken_for_a_multi_get(engine, proxy, cli, model_file):
    index = make_index(engine, "docs", topic_documents(3))

    def without_the_prefix(request):
        reply = proxy.forward(request._replace(path=request.path.replace("/docs/", f"/{index}/")))
        return reply._replace(body=reply.body.replace(index.encode(), b"docs"))

    proxy.answer = without_the_prefix
    done = cli("annotate", model_file, "docs", "--dry-run", env=proxy.env)
    assert [json.loads(line)["index"] for line in done.stdout.splitlines()] == ["docs"] * 3
