"""In real datatrove pipelines."""

import gzip
import json
import math
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.writers import ParquetWriter

import classificoogle
from classificoogle import ClassificoogleError
from classificoogle.datatrove import CategoryFilter
from tests.support.corpora import write_jsonl
from tests.support.manual import python_example
from tests.support.pages import topic_html
from tests.support.scores import scored_model, scored_text
from tests.support.taxonomies import TREE, columns, tree_records, with_ids


@pytest.fixture(scope="module")
def model():
    return classificoogle.fit(*columns(tree_records()))


def documents():
    texts = {"empty": " ", **TREE}
    return [Document(text, name) for name, text in texts.items()]


def test_the_manuals_pipeline_keeps_what_classify_keeps(cli, tmp_path):
    topics = {"Robots": "Robotics", "Baking": "Baking"}
    pages = [(topic_html(topic, n), name) for topic, name in topics.items() for n in range(20)]
    classificoogle.fit(*zip(*pages[::2], strict=True)).save(tmp_path / "topics.model")
    rows = [
        {"id": str(n), "text": text, "url": f"https://site{n}.example/robot"}
        for n, text in enumerate(["...", "robot servo gripper", "flour oven", "robot dough"] * 3)
    ]
    (tmp_path / "crawl").mkdir()
    shards = [write_jsonl(tmp_path / f"crawl/{n}.jsonl", rows[n::2]) for n in range(2)]
    (tmp_path / "job.py").write_text(python_example("datatrove"))
    done = subprocess.run([sys.executable, "job.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    written = [
        line
        for path in sorted((tmp_path / "robotics").iterdir())
        for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    said = cli("classify", tmp_path / "topics.model", *shards, "--keep", "Robotics:0.8").stdout
    expected = [
        (r["id"], r["category"], r["confidence"]) for r in map(json.loads, said.splitlines())
    ]
    assert 0 < len(expected) < len(rows)
    assert expected == [
        (doc["id"], doc["metadata"]["category"], doc["metadata"]["confidence"])
        for doc in map(json.loads, written)
    ]
    # datatrove logs each step's attributes, which must not spell out the model.
    assert (tmp_path / "logs/executor.json").stat().st_size < 5_000


@pytest.mark.parametrize(
    ("rules", "passed"),
    [
        ({}, ["empty", *TREE]),
        ({"keep": "Sports"}, ["Sports > Hockey", "Sports > Golf"]),
        ({"keep": ["Food > Soup:0.5", "Sports > Golf"]}, ["Sports > Golf", "Food > Soup"]),
        ({"remove": "Sports:0.5"}, ["Food > Soup", "Food > Cake"]),
        ({"keep": "Food", "remove": "Food > Soup"}, ["Food > Cake"]),
    ],
)
def test_rules(model, rules, passed):
    assert [doc.id for doc in CategoryFilter(model, **rules)(documents())] == passed


def test_dropped_documents_go_to_parquet_with_their_reasons_whichever_is_first(model, tmp_path):
    model.save(path := tmp_path / "topics.model")
    dropped = ParquetWriter(str(tmp_path / "dropped"))
    step = CategoryFilter(path, "Food", remove="Food > Soup", exclusion_writer=dropped)
    path.unlink()
    pipeline = [documents(), step, ParquetWriter(str(tmp_path / "kept"))]
    LocalPipelineExecutor(pipeline, logging_dir=str(tmp_path / "logs")).run()
    found = pq.read_table(tmp_path / "dropped")["metadata"].to_pylist()
    assert [(each["filter_reason"], each["error"], each["categories"]) for each in found] == [
        ("no_text", "no_text", ""),
        ("other_category", "", "Sports > Hockey"),
        ("other_category", "", "Sports > Golf"),
        ("removed_category", "", "Food > Soup"),
    ]
    assert pq.read_table(tmp_path / "kept")["id"].to_pylist() == ["Food > Cake"]


def test_the_users_metadata_is_kept(model):
    own = {"category": 7, "url": {"not": "a URL"}}
    doc = Document(TREE["Food > Cake"], "a", metadata=dict(own))
    with pytest.raises(ClassificoogleError, match='prefix="predicted_"'):
        list(CategoryFilter(model)([doc]))
    docs = CategoryFilter(model, prefix="predicted_")([doc, Document(doc.text, "b")])
    assert [each.metadata["predicted_category"] for each in docs] == ["Food > Cake"] * 2
    assert {key: doc.metadata[key] for key in own} == own


@pytest.mark.parametrize(
    ("is_html", "category"), [(None, "Food > Soup"), (True, "Food > Soup"), (False, "Food > Cake")]
)
def test_text_is_taken_as_it_looks_unless_told(model, is_html, category):
    text = f"<p>broth ladle<script>{TREE['Food > Cake']}</script>"
    [doc] = CategoryFilter(model, is_html=is_html)([Document(text, "a")])
    assert doc.metadata["category"] == category


@pytest.mark.parametrize("options", [{"remove": "Sport"}, {"keep": 3}, {"strictness": 2}])
def test_a_mistake_is_named_before_the_pipeline_runs(model, options):
    with pytest.raises(ClassificoogleError) as refusal:
        CategoryFilter(model, **options)
    assert refusal.value.code == "bad_request"


def test_every_document_has_the_ids_as_text(model):
    found = {each.id: each.metadata for each in CategoryFilter(with_ids(model)).run(documents())}
    keys = "category_id", "category_ids", "reliable_category_id"
    for name, its_id in {"empty": "", "Sports > Hockey": "007", "Food > Cake": ""}.items():
        assert [found[name][key] for key in keys] == [its_id] * 3


def test_a_least_score_drops_low_scores_junk_and_failures():
    model, wall = scored_model(), "<title>Just a moment...</title><p>Checking your browser. proof"
    texts = [scored_text(5, 0), scored_text(0, 0), wall, " "]
    pages, step = [Document(text, "") for text in texts], CategoryFilter(model, min_score=1)
    reasons = [(False, reason) for reason in ("low_score", "bot_wall", "no_text")]
    assert list(map(step.filter, pages)) == [True, *reasons]
    assert list(pages[0].metadata) == ["score", "uncertain", "error", "uncertain_because"]
    assert pages[0].metadata["score"] == model.classify(text=texts[0]).score
    assert math.isnan(pages[-1].metadata["score"])
