"""Bulk writes, through a proxy in front of the engine that refuses, loses and measures them."""

import json
import random
import threading
from itertools import count

import pytest

from classificoogle import ClassificoogleError
from classificoogle.domain.page import Page
from classificoogle.engine import watched
from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.connection.client import Engine
from classificoogle.engine.connection.cluster import Cluster
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.updates import update_pages
from classificoogle.reading.cleaning import page_key
from tests.support.engine_proxy import Reply, failure
from tests.support.indices import (
    assert_annotated,
    assert_loaded,
    make_index,
    sources,
    topic_documents,
    versions,
)
from tests.support.topics import stock, topic_pages

BUSY = (429, "es_rejected_execution_exception", "the write queue is full")
NO_SHARD = (503, "unavailable_shards_exception", "primary shard is not active")
UNPARSABLE = (400, "mapper_parsing_exception", "failed to parse")


def on_bulk(proxy, answer):
    proxy.answer = lambda request: (answer if request.is_bulk else proxy.forward)(request)


def misbehave(proxy):
    """Every passing fault in turn. Returns those that have yet to happen."""
    rng = random.Random(0)

    def lose_the_reply(request):
        proxy.forward(request)

    def refuse_some(request):
        choices = [None, None, failure(*BUSY), failure(*NO_SHARD)]
        return proxy.forward_some(request, lambda head: rng.choice(choices))

    faults = [
        lambda request: Reply.error(*BUSY),
        refuse_some,
        lambda request: Reply.error(413, "too_large", "the request is too large"),
        lose_the_reply,
        refuse_some,
        refuse_some,
    ]
    on_bulk(proxy, lambda request: (faults.pop(0) if faults else proxy.forward)(request))
    return faults


def test_a_load_outlasts_passing_faults(engine, cli, proxy, pages_file):
    to_come = misbehave(proxy)
    cli("load", "c", pages_file(90), "--variants", "1", env=proxy.env)
    assert not to_come
    assert_loaded(engine, "c", 90)


def test_annotating_outlasts_passing_faults(engine, cli, proxy, model_file):
    documents = topic_documents(90)
    index = make_index(engine, "shop", documents)
    to_come = misbehave(proxy)
    cli("annotate", model_file, index, env=proxy.env)
    assert not to_come
    assert_annotated(engine, index, documents)
    assert set(versions(engine, index).values()) == {1}


def test_an_engine_that_stays_busy_ends_the_load_which_can_be_run_again(
    engine, cli, proxy, pages_file
):
    turns, load = count(), ("load", "c", pages_file(30), "--variants", "1")

    def take_ten(request):
        return proxy.forward_some(request, lambda _: failure(*BUSY) if next(turns) >= 10 else None)

    on_bulk(proxy, take_ten)
    failed = cli(*load, env=proxy.env | {"CLASSIFICOOGLE_RETRY_SECONDS": "1"}, check=False)
    assert failed.returncode == 1
    assert "(engine_busy)" in failed.stderr
    assert "20 added, 10 updated" in cli(*load).stderr
    assert_loaded(engine, "c", 30)


@pytest.mark.parametrize("by_item", [False, True])
def test_a_batch_that_the_engine_cannot_hold_is_halved(engine, proxy, monkeypatch, by_item):
    def hold_two(request):
        if len(request.actions()) <= 2:
            return proxy.forward(request)
        return (
            proxy.forward_some(request, lambda _: failure(*BUSY)) if by_item else Reply.error(*BUSY)
        )

    monkeypatch.setenv("CLASSIFICOOGLE_RETRY_SECONDS", "0")
    on_bulk(proxy, hold_two)
    index, done = engine.index_name("plain"), []
    actions = [Action("index", index, str(number), {}) for number in range(5)]
    write_all(Engine(Cluster(proxy.url)), actions, done.append)
    assert [each.item["result"] for each in done] == ["created"] * 5


def test_a_write_that_is_given_up_is_said_to_be_undecided(engine, proxy, monkeypatch):
    monkeypatch.setattr(watched, "SILENCE_SECONDS", 0.1)
    client, given_up = watched.WatchedEngine(Cluster(proxy.url)).client, threading.Event()
    proxy.answer = lambda request: given_up.wait(30) and Reply.error(*UNPARSABLE)
    with pytest.raises(ClassificoogleError, match="unanswered may still be made"):
        client.index(index=engine.index_name("plain"), document={})
    given_up.set()


def test_a_refused_page_is_reported_and_the_rest_are_loaded(engine, cli, proxy, pages_file):
    def refuse(head):
        return failure(*UNPARSABLE) if head["_id"] == page_key("4") else None

    on_bulk(proxy, lambda request: proxy.forward_some(request, refuse))
    said = cli("load", "c", pages_file(9), "--variants", "1", env=proxy.env).stderr
    assert "8 added, 0 updated, 1 skipped" in said
    assert "9.jsonl:5: engine_error" in said
    assert {page.id for page in CorpusDataset(Corpus.open(engine, "c")).pages} == set("01235678")


def test_a_refused_result_fails_the_run_and_is_tried_again(engine, cli, proxy, model_file):
    documents = topic_documents(9)
    index = make_index(engine, "shop", documents)

    def refuse(head):
        return failure(*UNPARSABLE) if head["_id"] == "4" else None

    on_bulk(proxy, lambda request: proxy.forward_some(request, refuse))
    failed = cli("annotate", model_file, index, env=proxy.env, check=False)
    assert failed.returncode == 1
    assert f"{index}/4: engine_error" in failed.stderr
    assert "(not_written)" in failed.stderr
    assert "1 annotated" in cli("annotate", model_file, index).stderr
    assert_annotated(engine, index, documents)


MOST_HELD = 4_000_000


def noise(seed):
    return random.Random(seed).randbytes(300_000).hex()


def held_by_each_bulk(proxy, documents):
    sizes, held = {key: len(json.dumps(each)) for key, each in documents.items()}, []

    def count(request):
        if request.is_bulk:
            heads = (head for line, _ in request.actions() for head in json.loads(line).values())
            held.append(sum(sizes[head["_id"]] for head in heads))
        return proxy.forward(request)

    proxy.answer = count
    return held


def test_updates_are_batched_by_the_size_of_the_stored_pages(engine, proxy):
    """A partial update makes the engine hold the whole document."""
    large = [Page(f"<p>Page {n}<!-- {noise(n)} -->", id=f"large {n}") for n in range(20)]
    stock(engine, "shop", [*topic_pages(40), *large])
    documents = sources(engine, Corpus.open(engine, "shop").index)
    held = held_by_each_bulk(proxy, documents)
    corpus = Corpus.open(Engine(Cluster(proxy.url), engine.prefix), "shop")
    update_pages(corpus, ((key, {"restored": True}) for key in documents))
    assert max(held) < MOST_HELD < sum(held) / 2
    assert len(held) < 6
    assert corpus.count({"term": {"restored": True}}) == len(documents)


def test_annotating_counts_a_large_field_that_it_does_not_read(engine, proxy, cli, model_file):
    documents = {key: each | {"scan": noise(key)} for key, each in topic_documents(15).items()}
    index = make_index(engine, "shop", documents, {"properties": {"scan": {"type": "binary"}}})
    held = held_by_each_bulk(proxy, documents)
    cli("annotate", model_file, index, env=proxy.env)
    assert max(held) < MOST_HELD < sum(held) / 2
