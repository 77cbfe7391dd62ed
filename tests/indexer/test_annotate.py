import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from unittest.mock import ANY

import pytest
import urllib3

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.external.fields import Fields
from classificoogle.engine.external.index import EVERYTHING, ExternalIndex
from classificoogle.engine.external.results import ResultField
from classificoogle.indexer.annotate.document import AnnotateOptions
from classificoogle.indexer.annotate.run import write_results
from tests.support.engine_proxy import Reply
from tests.support.indices import (
    assert_annotated,
    make_index,
    sources,
    topic_documents,
    topic_model,
    versions,
    writes,
)
from tests.support.pages import loaded, topic_html, topic_pages
from tests.support.scores import scored_model, scored_text

DOCUMENTS = topic_documents(9)
MAPPED = {"html": {"type": "text"}, "views": {"type": "long"}}


@pytest.fixture(scope="module")
def plan():
    return AnnotateOptions(
        topic_model(), Fields(), ResultField("classificoogle"), EVERYTHING, workers=1
    )


def run(engine, index, plan, **changes):
    return write_results(ExternalIndex(engine, index), replace(plan, **changes))


@pytest.mark.parametrize("dynamic", [True, False, "strict"])
def test_one_searchable_field_is_written_whatever_the_mapping(engine, plan, dynamic):
    mappings = {"dynamic": dynamic, "_meta": {"owner": "shop"}, "properties": MAPPED}
    index = make_index(engine, "shop", DOCUMENTS, mappings)
    run(engine, index, plan)
    assert_annotated(engine, index, DOCUMENTS)
    expected = plan.model.classify(DOCUMENTS["0"]["html"])
    assert sources(engine, index)["0"]["classificoogle"] == {
        "category": "Robots",
        "confidence": expected.confidence,
        "uncertain": expected.uncertain,
        "uncertain_because": expected.uncertain_because,
        "categories": ["Robots"],
        "reliable_category": expected.reliable_category,
        "levels": ["Robots"],
        "digest": ANY,
        "model": "topics@1",
    }
    baking = {"term": {"classificoogle.category": "Baking"}}
    assert engine.client.count(index=index, query=baking)["count"] == 3
    after = ExternalIndex(engine, index).mappings[index]
    del after["properties"]["classificoogle"]
    assert after == mappings | {"dynamic": str(dynamic).lower()}


@pytest.mark.parametrize("searchable", [True, False])
def test_only_what_this_version_has_not_done_is_written(engine, plan, searchable):
    field = {} if searchable else {"classificoogle": {"enabled": False}}
    index = make_index(engine, "shop", DOCUMENTS, {"properties": field})
    run(engine, index, plan, query={"range": {"views": {"lt": 4}}})
    tally = run(engine, index, plan)
    assert (tally.already_done, tally.categories.total()) == (4, 5)
    assert writes(engine, index) == 2 * 9

    assert run(engine, index, plan, force=True).categories.total() == 9
    newer = copy(plan.model)
    newer.info = replace(newer.info, version="2")
    run(engine, index, plan, model=newer)
    assert {s["classificoogle"]["model"] for s in sources(engine, index).values()} == {"topics@2"}


def test_a_document_is_classified_again_only_if_what_is_read_was_edited(engine, plan):
    index = make_index(engine, "shop", DOCUMENTS)
    run(engine, index, plan)
    engine.client.update(index=index, id="0", doc={"html": topic_html("Sailing", 0)})
    engine.client.update(index=index, id="1", doc={"views": 99})
    engine.client.update(index=index, id="2", doc={"html": ""})
    assert run(engine, index, plan, new_only=True).already_done == 9
    tally = run(engine, index, plan)
    assert (tally.already_done, tally.categories) == (7, {"Sailing": 1})
    assert (tally.skipped.counts, sources(engine, index)["2"]["classificoogle"]) == (
        {"no_text": 1},
        None,
    )
    assert sources(engine, index)["0"]["classificoogle"]["category"] == "Sailing"


def test_a_score_takes_the_place_of_a_category_and_gives_it_back(engine, plan):
    documents = {str(n): {"html": scored_text(n, n), "own": {"score": 9}} for n in range(6)}
    index, model = make_index(engine, "shop", documents), scored_model()
    run(engine, index, plan)
    tally = run(engine, index, plan, model=model)
    found = sources(engine, index)["5"]["classificoogle"]
    assert found["score"] == model.classify(documents["5"]["html"]).score == tally.scores.most
    assert (found["category"], found["levels"]) == (None, [])
    good = {"range": {"classificoogle.score": {"gte": 2.5}}}
    assert engine.client.count(index=index, query=good)["count"] == 3
    assert run(engine, index, plan, model=model).already_done == 6
    run(engine, index, plan)
    assert engine.client.count(index=index, query=good)["count"] == 0
    with pytest.raises(ClassificoogleError, match="already holds score"):
        run(engine, index, plan, model=model, target=ResultField("own"))


def test_results_of_the_first_release_are_taken_over(engine, plan):
    old = {"category": "Robots", "confidence": 0.9, "uncertain": False, "model": "topics@1"}
    kinds = dict(zip(old, ("keyword", "float", "boolean", "keyword"), strict=True))
    field = {"classificoogle": {"properties": {key: {"type": kinds[key]} for key in old}}}
    documents = DOCUMENTS | {"0": DOCUMENTS["0"] | {"classificoogle": old}}
    index = make_index(
        engine, "shop", documents, {"dynamic": "strict", "properties": MAPPED | field}
    )

    tally = run(engine, index, plan)
    assert (tally.already_done, tally.unwritten) == (0, 0)
    assert all("digest" in doc["classificoogle"] for doc in sources(engine, index).values())


@pytest.mark.parametrize("before", ["/_mget", "/_bulk"])
@pytest.mark.parametrize("internal", [False, True])
def test_an_edit_between_read_and_write_survives_and_is_classified(
    engine, plan, proxy, before, internal
):
    index = make_index(engine, "shop", DOCUMENTS, meta=lambda key: {"routing": "r"})
    edited = {"html": topic_html("Sailing", 0), "note": "edited"}

    def edit_first(request):
        if before in request.path:
            proxy.answer = proxy.forward
            engine.client.index(index=index, id="0", document=edited, routing="r")
            engine.client.delete(index=index, id="1", routing="r")
        return proxy.forward(request)

    proxy.answer = edit_first
    tally = run(Engine(Cluster(proxy.url)), index, plan, internal_versions=internal)
    found = sources(engine, index)
    assert found["0"].pop("classificoogle")["category"] == "Sailing"
    assert found["0"] == edited
    assert "1" not in found
    assert (tally.categories.total(), tally.deleted, tally.unwritten) == (8, 1, 0)


def test_a_document_that_never_holds_still_is_left_for_the_next_run(engine, plan, proxy):
    index = make_index(engine, "shop", DOCUMENTS)

    def edit_always(request):
        if request.is_bulk:
            engine.client.index(index=index, id="0", document=DOCUMENTS["0"])
        return proxy.forward(request)

    proxy.answer = edit_always
    tally = run(Engine(Cluster(proxy.url)), index, plan)
    assert (tally.skipped.counts, tally.unwritten) == ({"edit_conflict": 1}, 1)
    assert run(engine, index, plan).categories == {"Robots": 1}


@pytest.mark.parametrize("parts", [2, 7])
def test_slices_are_disjoint_and_complete_while_others_write(engine, plan, parts):
    documents = topic_documents(420)
    old, new = ({k: v for k, v in documents.items() if int(k) % 2 == odd} for odd in (0, 1))
    routed = {"_routing": {"required": True}}
    make_index(engine, "shop-1", old, routed, lambda k: {"routing": k[0]}, number_of_shards=3)
    make_index(engine, "shop-2", new)
    alias = f"{engine.prefix}-shop"
    engine.client.indices.put_alias(index=f"{alias}-*", name=alias)

    def run_part(part):
        return run(engine, alias, plan, part=(part, parts))

    # The first has rewritten its documents before the others start, and they write side by side.
    outcome_counts = [run_part(1)]
    engine.client.indices.forcemerge(index=alias, max_num_segments=1)
    with ThreadPoolExecutor(parts) as pool:
        outcome_counts += pool.map(run_part, range(2, parts + 1))
    assert all(tally.categories and not tally.already_done for tally in outcome_counts)
    assert sum(tally.categories.total() for tally in outcome_counts) == len(documents)
    assert writes(engine, alias) == 2 * len(documents)
    assert_annotated(engine, alias, documents)
    assert run_part(1).already_done == outcome_counts[0].categories.total()


def test_a_child_stays_with_its_parent(engine, plan):
    join = {"properties": {"kind": {"type": "join", "relations": {"post": "reply"}}}}
    documents = {
        "0": DOCUMENTS["0"] | {"kind": "post"},
        "1": DOCUMENTS["1"] | {"kind": {"name": "reply", "parent": "0"}},
    }
    routed = {"meta": lambda key: {"routing": "0"}, "number_of_shards": 3}
    index = make_index(engine, "shop", documents, join, **routed)
    run(engine, index, plan)
    assert_annotated(engine, index, documents)
    parents = {"has_child": {"type": "reply", "query": EVERYTHING}}
    assert engine.client.count(index=index, query=parents)["count"] == 1


def test_an_alias_filter_is_kept_to(engine, plan):
    index = make_index(engine, "shop", DOCUMENTS)
    engine.client.indices.put_alias(index=index, name=f"{index}-2", filter={"term": {"views": 2}})
    run(engine, f"{index}-2", plan)
    assert [key for key, doc in sources(engine, index).items() if "classificoogle" in doc] == ["2"]


def test_a_data_stream_is_annotated_in_its_backing_indices(engine, plan):
    name, indices = f"{engine.prefix}stream", engine.client.indices
    indices.put_index_template(name=name, index_patterns=[name], data_stream={})
    try:
        documents = {k: {**v, "@timestamp": "2024-01-01"} for k, v in topic_documents(2).items()}
        for key, document in documents.items():
            engine.client.create(index=name, id=key, document=document)
            indices.rollover(alias=name)
        run(engine, name, plan)
        assert_annotated(engine, name, documents)
    finally:
        indices.delete_data_stream(name=name)
        indices.delete_index_template(name=name)


@pytest.fixture
def pipeline(engine):
    engine.client.ingest.put_pipeline(id=engine.prefix, processors=[{"remove": {"field": "views"}}])
    yield engine.prefix
    engine.client.indices.delete(index=f"{engine.prefix}-shop")
    engine.client.ingest.delete_pipeline(id=engine.prefix)


def test_a_default_pipeline_does_not_run_again(engine, plan, pipeline):
    index = make_index(engine, "shop", DOCUMENTS)
    engine.client.indices.put_settings(index=index, settings={"default_pipeline": pipeline})
    run(engine, index, plan)
    assert_annotated(engine, index, DOCUMENTS)


def test_a_final_pipeline_allows_only_updates_that_do_no_harm(engine, plan, pipeline, raw):
    index = make_index(engine, "shop", DOCUMENTS, {"dynamic": False})
    exact = ["0.1", "1.0", "-0.0", "1.0E-4", "1" * 30, r'"\u00e9\ud83d\ude00\/"', r'"\ud83d"']
    inexact = ["0.12345678901234567890123", "1e400", "1e-400", "1.10", '[1,{"a":2.50}]']
    for key, value in enumerate(exact + inexact, 100):
        raw("PUT", f"{index}/_doc/{key}", f'{{"text":"flour","n":{value}}}')
    pipelines = {"default_pipeline": pipeline, "final_pipeline": pipeline}
    engine.client.indices.put_settings(index=index, settings=pipelines)
    with pytest.raises(ClassificoogleError, match=f"{index} .*final pipeline"):
        run(engine, index, plan)
    assert set(versions(engine, index).values()) == {1}

    tally = run(engine, index, plan, internal_versions=True)
    assert tally.skipped.counts == {"unsupported_document": len(inexact)}
    assert (tally.annotated, tally.unwritten) == (len(DOCUMENTS) + len(exact), len(inexact))
    assert json.loads(raw("GET", f"{index}/_source/3"))["views"] == 3
    for key, value in enumerate(exact + inexact, 100):
        found = json.loads(raw("GET", f"{index}/_source/{key}"), parse_float=str)
        assert found["n"] == json.loads(value, parse_float=str)


def test_an_index_whose_source_may_lack_its_vectors_is_not_written_back(engine, plan, proxy):
    index = make_index(engine, "shop", DOCUMENTS)
    vector = {"properties": {"ml": {"properties": {"vector": {"type": "dense_vector"}}}}}

    def with_vectors(request):
        if request.method == "GET" and "/_mapping" in request.path:
            return Reply(200, json.dumps({index: {"mappings": vector}}).encode())
        assert not request.is_bulk or request.body.startswith(b'{"update"')
        return proxy.forward(request)

    proxy.answer = with_vectors
    with pytest.raises(ClassificoogleError, match="has a dense_vector field"):
        run(Engine(Cluster(proxy.url)), index, plan)
    run(Engine(Cluster(proxy.url)), index, plan, internal_versions=True)
    assert_annotated(engine, index, DOCUMENTS)


def test_vectors_that_are_mapped_during_a_run_end_it(engine, plan, proxy):
    index = make_index(engine, "shop", DOCUMENTS)
    vector = {"properties": {"vector": {"type": "dense_vector"}}}

    def with_vectors_once_read(request):
        if "/_mapping" in request.path and any("/_mget" in each.path for each in proxy.requests):
            return Reply(200, json.dumps({index: {"mappings": vector}}).encode())
        return proxy.forward(request)

    proxy.answer = with_vectors_once_read
    with pytest.raises(ClassificoogleError, match="has a dense_vector field"):
        run(Engine(Cluster(proxy.url)), index, plan)
    assert writes(engine, index) == len(DOCUMENTS)


def test_a_read_only_index_with_nothing_to_write_does_not_stop_the_others(engine, plan):
    old = make_index(engine, "shop-1", DOCUMENTS)
    run(engine, old, plan)
    engine.client.indices.put_settings(index=old, settings={"index.blocks.write": True})
    new = make_index(engine, "shop-2", DOCUMENTS)
    run(engine, f"{engine.prefix}-shop-*", plan)
    assert_annotated(engine, new, DOCUMENTS)


def test_a_refused_read_gives_the_engine_s_reason(engine, plan, proxy, monkeypatch):
    monkeypatch.setenv("CLASSIFICOOGLE_RETRY_SECONDS", "1")
    index = make_index(engine, "shop", DOCUMENTS)
    refusal = Reply.error(429, "circuit_breaking_exception", "Data too large")
    proxy.answer = lambda request: refusal if "/_mget" in request.path else proxy.forward(request)
    with pytest.raises(ClassificoogleError, match="Data too large"):
        run(Engine(Cluster(proxy.url)), index, plan)


def test_reads_that_the_circuit_breaker_refuses_are_made_smaller(engine, plan, proxy):
    """As OpenSearch 3.5 does it, a large read is answered and the next few requests are refused."""
    documents, most = topic_documents(40), 7
    index = make_index(engine, "shop", documents)
    reason = (
        "[parent] Data too large, data for [<http_request>] would be [880801380/839.9mb], which is "
        "larger than the limit of [536870912/512mb], real usage: [880801080/839.9mb], new bytes "
        "reserved: [300/300b], usages [request=0/0b, fielddata=0/0b, in_flight_requests=300/300b]"
    )
    cause = {"type": "circuit_breaking_exception", "reason": reason, "durability": "TRANSIENT"}
    body = {"error": {"root_cause": [cause], **cause}, "status": 429}
    refusal, to_refuse = Reply(429, json.dumps(body).encode()), []

    def answer(request):
        if to_refuse:
            return to_refuse.pop()
        if "/_mget" in request.path and len(json.loads(request.body)["docs"]) > most:
            return refusal
        reply = proxy.forward(request)
        if "scroll" in request.path and reply.body.count(b'"_source"') > most:
            to_refuse.extend([refusal] * 13)  # The client itself sends each request four times.
        return reply

    proxy.answer = answer
    assert run(Engine(Cluster(proxy.url)), index, plan).annotated == len(documents)
    assert_annotated(engine, index, documents)
    assert writes(engine, index) == 2 * len(documents)


def test_a_user_from_whom_fields_are_hidden_is_refused(engine, plan, proxy):
    index = make_index(engine, "shop", DOCUMENTS)
    refusal = Reply.error(400, "security_exception", "field or document level security is enabled")
    proxy.answer = lambda request: refusal if "/_update" in request.path else proxy.forward(request)
    with pytest.raises(ClassificoogleError, match=r"takes no updates.*level security"):
        run(Engine(Cluster(proxy.url)), index, plan)
    assert writes(engine, index) == len(DOCUMENTS)


@pytest.fixture
def raw(proxy):
    """Requests whose bodies no client parses."""

    def request(method, path, body=None):
        headers = {"content-type": "application/json"}
        reply = urllib3.request(method, f"{proxy.url}/{path}", body=body, headers=headers)
        assert reply.status < 300, reply.data
        return reply.data.decode()

    return request


def random_json(rng, depth=0):
    scalars = ["0.12345678901234567890123", "1" * 30, "1e400", "-0.0", "-0", "1.10", "1E+2", "null"]
    scalars += [r'"\u00e9\/\ud83d"', r'"\\"', r'"\"},\n"', '"é😀"', '"\\"classificoogle\\":"', "[]"]
    if depth and (depth > 2 or rng.random() < 0.6):
        return rng.choice(scalars)
    keys = rng.sample(["a", "b.c", "ü", r"\u0064", "}", *["classificoogle"] * bool(depth)], 3)
    space = rng.choice(["", " ", "\r\n\t"])
    members = [f'"{key}"{space}:{space}{random_json(rng, depth + 1)}' for key in keys]
    members += ['"text":"flour and yeast"'] * (not depth)
    return f"{{{space}{f'{space},{space}'.join(members)}{space}}}"


def test_all_else_in_a_document_keeps_its_bytes(engine, plan, raw):
    rng, index = random.Random(0), make_index(engine, "shop", {}, {"dynamic": False})
    documents = [random_json(rng) for _ in range(40)]
    for key, document in enumerate(documents):
        raw("PUT", f"{index}/_doc/{key}", document.encode())
    for _ in range(2):
        assert run(engine, index, plan, force=True).annotated == len(documents)
        for key, document in enumerate(documents):
            found = raw("GET", f"{index}/_source/{key}")
            ours = json.dumps(json.loads(found)["classificoogle"], separators=(",", ":"))
            assert found.replace(f',"classificoogle":{ours}', "") == document.replace("\n", " ")


def test_a_document_with_a_comment_is_refused_alone(engine, plan, raw):
    index = make_index(engine, "shop", topic_documents(30))
    raw("PUT", f"{index}/_doc/odd", '{"text": "flour" /* fine */}')
    tally = run(engine, index, plan)
    assert (tally.annotated, tally.skipped.counts) == (30, {"unsupported_document": 1})


def external(version):
    return {"version": version, "version_type": "external"}


def test_the_next_external_version_is_still_taken(engine, plan):
    index = make_index(engine, "shop", DOCUMENTS, meta=lambda key: external(int(key)))
    run(engine, index, plan)
    assert_annotated(engine, index, DOCUMENTS)
    assert versions(engine, index) == {key: int(key) for key in DOCUMENTS}
    engine.client.index(index=index, id="5", document={"text": "keel"}, **external(6))


def before_the_first(proxy, path, meddle):
    def answer(request):
        if path in request.path:
            proxy.answer = proxy.forward
            meddle()
        return proxy.forward(request)

    proxy.answer = answer
    return Engine(Cluster(proxy.url))


@pytest.mark.parametrize("before", ["/_mget", "/_bulk"])
def test_a_deletion_that_the_engine_has_forgotten_holds(engine, plan, proxy, before):
    index = make_index(engine, "shop", DOCUMENTS, gc_deletes="0s")

    def delete():
        engine.client.delete(index=index, id="1")
        time.sleep(0.5)  # The engine's clock ticks five times a second.

    tally = run(before_the_first(proxy, before, delete), index, plan)
    assert (tally.annotated, tally.deleted) == (8, 1)
    assert engine.get(index, "1") is None


def test_a_write_is_not_sent_again_once_its_version_proves_nothing(
    engine, plan, proxy, monkeypatch
):
    monkeypatch.setattr("classificoogle.engine.external.writing._VERSION_HOLDS_SECONDS", 0.5)
    index = make_index(engine, "shop", DOCUMENTS)

    def busy_once(request):
        if not request.is_bulk:
            return proxy.forward(request)
        proxy.answer = proxy.forward
        time.sleep(0.5)
        return Reply.error(503, "unavailable_shards_exception", "primary shard is not active")

    proxy.answer = busy_once
    with pytest.raises(ClassificoogleError, match="has not taken a write in time"):
        run(Engine(Cluster(proxy.url)), index, plan)
    assert writes(engine, index) == len(DOCUMENTS)


def test_two_runs_for_different_fields_keep_both_results(engine, plan, proxy):
    index = make_index(engine, "shop", DOCUMENTS)
    late = []

    def hold_the_write(request):
        late[:] = [request]
        return proxy.forward_some(request, lambda head: {"status": 200})

    def land_it_after_ours(request):
        reply = proxy.forward(request)
        if request.is_bulk and late:
            proxy.forward(late.pop())
        return reply

    proxy.answer = lambda request: (hold_the_write if request.is_bulk else proxy.forward)(request)
    run(Engine(Cluster(proxy.url)), index, plan, target=ResultField("other"))
    proxy.answer = land_it_after_ours
    run(Engine(Cluster(proxy.url)), index, plan)
    found = sources(engine, index).values()
    assert all({"classificoogle", "other"} <= document.keys() for document in found)


def test_another_strictness_renews_the_results(engine, plan):
    index = make_index(engine, "shop", DOCUMENTS)
    done = [run(engine, index, plan, strictness=s).annotated for s in (None, 0.5, 1.0, 1.0, None)]
    assert done == [9, 0, 9, 0, 9]


def test_an_older_model_s_result_goes_with_the_text(engine, plan):
    index = make_index(engine, "shop", DOCUMENTS)
    run(engine, index, plan)
    engine.client.update(index=index, id="2", doc={"html": ""})
    newer = copy(plan.model)
    newer.info = replace(newer.info, version="2")
    run(engine, index, plan, model=newer)
    assert sources(engine, index)["2"]["classificoogle"] is None


@pytest.mark.parametrize(
    ("mappings", "path", "code"),
    [
        ({"_source": {"excludes": ["views"]}}, "topic", "unsupported_index"),
        ({"_source": {"includes": ["html"]}}, "topic", "unsupported_index"),
        ({"_source": {"enabled": False}}, "topic", "unsupported_index"),
        ({}, "views", "field_in_use"),
        ({}, "views.topic", "field_in_use"),
        ({"dynamic": False}, "html", "field_in_use"),
        ({"properties": {"ml": {"properties": {"own": {"type": "long"}}}}}, "ml", "field_in_use"),
    ],
)
def test_a_write_that_would_lose_data_is_refused_first(engine, plan, mappings, path, code):
    index = make_index(engine, "shop", DOCUMENTS, mappings)
    before = engine.client.indices.get_mapping(index=index).body
    with pytest.raises(ClassificoogleError) as caught:
        run(engine, index, plan, target=ResultField(path))
    assert caught.value.code == code
    assert writes(engine, index) == len(DOCUMENTS)
    assert engine.client.indices.get_mapping(index=index).body == before


def test_our_own_indices_are_refused(engine, plan):
    with pytest.raises(ClassificoogleError, match="Classificoogle's own"):
        run(engine, loaded(engine, topic_pages(1)).index, plan)


def test_a_dotted_result_field_spares_what_each_document_has_there(engine, plan):
    holders = {
        "sibling": {"ml": {"own": 1}},
        "absent": {},
        "taken": {"ml": {"topic": {"category": "mine"}}},
        "dotted": {"ml.topic": {"category": "mine"}},
        "list": {"ml": [{"own": 1}, {"own": 2}]},
        "scalar": {"ml": 0},
    }
    documents = {key: {"text": "flour and yeast", **held} for key, held in holders.items()}
    index = make_index(engine, "shop", documents, {"dynamic": False})
    tally = run(engine, index, plan, target=ResultField("ml.topic"))
    found = sources(engine, index)
    assert tally.skipped.counts == {"field_in_use": 4}
    assert found["sibling"]["ml"].pop("topic") == found["absent"].pop("ml")["topic"]
    assert found == documents


def test_the_rate_limit_spreads_the_writes(engine, plan, proxy):
    index = make_index(engine, "shop", topic_documents(50))
    sent, lock = [], threading.Lock()

    def watch(request):
        if request.is_bulk:
            with lock:
                sent.append((time.monotonic(), len(request.actions())))
        return proxy.forward(request)

    proxy.answer, start = watch, time.monotonic()
    run(Engine(Cluster(proxy.url)), index, plan, rate=20)
    assert len(sent) > 1
    assert sum(count for _, count in sent) == 50
    for position, (moment, _) in enumerate(sent, 1):
        assert sum(count for _, count in sent[:position]) <= 20 * (moment - start) + 3


@pytest.mark.parametrize(
    ("method", "path", "said"),
    [
        ("GET", "/_mapping", "`view_index_metadata`"),
        ("GET", "/_settings", "`view_index_metadata`.*indices:monitor/settings/get"),
        ("POST", "/_search", "`read`"),
        ("POST", "/_mget", "`read`"),
        ("POST", "?scroll=|&scroll=", "`read`"),
        ("PUT", "/_mapping", r'`manage`.*PUT /\S+/_mapping \{"properties": \{"classificoogle"'),
        ("PUT", "/_bulk", "`index`.*indices:data/write/bulk"),
    ],
)
def test_a_403_names_the_missing_privilege(engine, plan, proxy, method, path, said):
    index = make_index(engine, "shop", DOCUMENTS)

    def deny(request):
        if request.method == method and any(part in request.path for part in path.split("|")):
            return Reply.error(403, "security_exception", "not for this user")
        return proxy.forward(request)

    proxy.answer = deny
    with pytest.raises(ClassificoogleError, match=f"not for this user.*{said}") as caught:
        run(Engine(Cluster(proxy.url)), index, plan)
    assert caught.value.code == "engine_forbidden"


def test_reading_and_writing_suffice_once_the_field_is_mapped(engine, plan, proxy):
    index = make_index(engine, "shop", DOCUMENTS, {"dynamic": "strict", "properties": MAPPED})
    plan.target.add_mapping(ExternalIndex(engine, index))

    def least_privileges(request):
        allowed = ["/_search", "/_count", "/_mget", "/_bulk", "/_update"]
        allowed += ["/_mapping", "/_settings"] if request.method == "GET" else []
        if any(part in request.path for part in allowed):
            return proxy.forward(request)
        reason = "no permissions for [that]" if engine.is_opensearch else "unauthorized"
        return Reply.error(403, "security_exception", reason)

    proxy.answer = least_privileges
    run(Engine(Cluster(proxy.url)), index, plan)
    assert_annotated(engine, index, DOCUMENTS)
