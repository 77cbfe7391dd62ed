"""Indices as users have them, and a model file to annotate them with."""

import json
from dataclasses import replace

from classificoogle.engine.connection.bulk import Action, write_all
from classificoogle.engine.corpus.dataset import CorpusDataset
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.corpus.variants import variant_index
from tests.support.datasets import WORDS_ALONE, fit_pages, labelled_page
from tests.support.pages import TOPICS, topic_html, topic_pages


def topic_of(number):
    return list(TOPICS)[int(number) % len(TOPICS)]


def topic_documents(count):
    return {str(n): {"html": topic_html(topic_of(n), n), "views": n} for n in range(count)}


def make_index(engine, name, documents, mappings=None, meta=lambda key: None, **settings):
    """An index under the test's prefix, so that it is cleaned up. Returns its name."""
    index = f"{engine.prefix}-{name}"
    engine.client.indices.create(index=index, mappings=mappings or {}, settings=settings)
    write_all(engine, (Action("index", index, k, doc, meta(k)) for k, doc in documents.items()))
    engine.refresh(index)
    return index


def restore_indices(engine, samples):
    """Those that a release wrote, from a folder of tests/released."""
    for line in (samples / "indices.jsonl").read_bytes().splitlines():
        stored = json.loads(line)
        index = engine.index_name(stored["kind"], stored["corpus"])
        engine.client.indices.create(index=index, **stored["definition"])
        write_all(engine, (Action("index", index, *item) for item in stored["documents"].items()))
        engine.refresh(index)


def sources(engine, index):
    engine.refresh(index)
    return {hit["_id"]: hit["_source"] for hit in engine.scan(index, size=2000)}


def versions(engine, index):
    engine.refresh(index)
    hits = engine.scan(index, fields=False, size=2000, version=True)
    return {hit["_id"]: hit["_version"] for hit in hits}


def writes(engine, index):
    """How many documents have been indexed, each as often as it was."""
    return engine.client.indices.stats(index=index)["_all"]["primaries"]["indexing"]["index_total"]


def assert_annotated(engine, index, documents):
    """Each of `topic_documents` has its right category, and is otherwise as it was."""
    found = sources(engine, index)
    categories = {key: doc.pop("classificoogle", {}).get("category") for key, doc in found.items()}
    assert categories == {key: topic_of(key) for key in documents}
    assert found == documents


def topic_model():
    examples = [labelled_page(p.id, p.label, p.id, None, p.html, None) for p in topic_pages()]
    model = fit_pages(examples, WORDS_ALONE).model
    model.info = replace(model.info, name="topics", version="1")
    return model


def topic_model_file(folder):
    topic_model().save(folder / "topics.model")
    return folder / "topics.model"


def labelled_records(count):
    return [
        {"id": str(n), "html": topic_html(topic_of(n), n), "category": topic_of(n)}
        for n in range(count)
    ]


def assert_loaded(engine, name, count, corrections=None):
    """The corpus and each of its variants hold `labelled_records(count)`, each page once."""
    corpus = Corpus.open(engine, name)
    expected = {str(n): topic_of(n) for n in range(count)} | (corrections or {})
    pages = CorpusDataset(corpus).pages
    assert {page.id: page.label for page in pages} == expected
    assert len(pages) == count
    for variant in corpus.variants:
        index = variant_index(corpus, variant)
        engine.refresh(index)
        found = {key: page["category"] for key, page in engine.scan_values(index, ["category"])}
        assert found == {page.key: page.label for page in pages}
