"""An index is made read-only, as an operator or a full disk would."""

from contextlib import contextmanager

import pytest

from classificoogle.domain.errors import ClassificoogleError
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from tests.support.indices import assert_annotated, assert_loaded, make_index, topic_documents
from tests.support.pages import loaded, topic_pages, trained


@contextmanager
def blocked(engine, index, block):
    engine.client.indices.put_settings(index=index, settings={f"index.blocks.{block}": True})
    try:
        yield
    finally:
        engine.client.indices.put_settings(index=index, settings={f"index.blocks.{block}": None})


def assert_refused(done, index):
    assert done.returncode == 1
    for words in ("(engine_read_only)", index, "lift the index's block"):
        assert words in done.stderr


@pytest.mark.parametrize(("kind", "block"), [("pages", "read_only"), ("index1", "write")])
def test_a_load_is_refused_and_finished_later(engine, cli, pages_file, kind, block):
    cli("load", "c", pages_file(9), "--variants", "1")
    correct(Corpus.open(engine, "c"), "0", "Sailing")
    index = engine.index_name(kind, "c")
    with blocked(engine, index, block):
        assert_refused(cli("load", "c", pages_file(18), check=False), index)
    cli("load", "c", pages_file(18))
    assert_loaded(engine, "c", 18, {"0": "Sailing"})


def test_a_correction_is_refused_whole_or_counts(engine):
    corpus = loaded(engine, topic_pages(), ["1"])
    with blocked(engine, corpus.index, "write"), pytest.raises(ClassificoogleError, match="block"):
        correct(corpus, "Robots-0", "Sailing")
    with blocked(engine, engine.index_name("index1", corpus.name), "write"):
        correct(corpus, "Robots-1", "Baking")
    pages = trained(corpus, "centroid", "m").info.pages
    assert pages == {"Robots": 5, "Baking": 7, "Sailing": 6}


def test_a_model_that_cannot_be_stored_leaves_the_last_one_serving(engine, cli):
    first = trained(loaded(engine, topic_pages(), ["1"], "c"), "centroid", "c")
    index = engine.index_name("models")
    with blocked(engine, index, "write"):
        assert_refused(cli("train", "c", "--method", "centroid", check=False), index)
        assert ModelStore(engine).load("c").info == first.info
    second = cli("train", "c", "--method", "centroid").stdout.strip()
    assert str(ModelStore(engine).load("c").info.reference) == second


def test_a_read_only_corpus_still_trains(engine, cli):
    corpus = loaded(engine, topic_pages(), ["1"], "c")
    with blocked(engine, corpus.index, "read_only"):
        done = cli("train", "c", "--method", "centroid")
    assert str(ModelStore(engine).load("c").info.reference) == done.stdout.strip()
    assert "lift the index's block" in done.stderr


def test_a_model_of_a_read_only_corpus_still_rolls_back(engine, cli):
    corpus = loaded(engine, topic_pages(), ["1"], "c")
    first, _ = (trained(corpus, "centroid", "c").info for _ in range(2))
    with blocked(engine, corpus.index, "write"):
        done = cli("activate", str(first.reference))
    assert ModelStore(engine).info("c") == first
    assert "its corpus is not classified yet" in done.stderr


def test_annotating_is_refused_and_finished_later(engine, cli, model_file):
    documents = topic_documents(9)
    index = make_index(engine, "shop", documents)
    with blocked(engine, index, "write"):
        assert_refused(cli("annotate", model_file, index, check=False), index)
        assert len(cli("annotate", model_file, index, "--dry-run").stdout.splitlines()) == 9
    cli("annotate", model_file, index)
    assert_annotated(engine, index, documents)
