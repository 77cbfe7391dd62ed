"""What is stored changes only when a command succeeds, and a file is what its name says."""

import bz2
import json

import pytest

from classificoogle.engine.corpus.store import list_corpora
from classificoogle.engine.models import ModelStore
from tests.support.pages import loaded, topic_pages, trained


@pytest.fixture(scope="module")
def corpus(module_engine):
    corpus = loaded(module_engine, topic_pages(), ["1"], "c")
    trained(corpus, "centroid", "c")
    return corpus


def test_a_damaged_version_is_not_activated(corpus, cli):
    old, new = (trained(corpus, "centroid", "m").info.reference for _ in range(2))
    corpus.engine.client.delete(index=corpus.engine.index_name("models"), id=f"{old}#0")
    assert "bad_model" in cli("activate", old, check=False).stderr
    assert ModelStore(corpus.engine).active()["m"] == new.version


def test_training_again_keeps_the_similarity(corpus, cli):
    cli("train", "c", "--name=dot", "--similarity=dot")
    cli("train", "c", "--name=dot", "--method=centroid")
    assert ModelStore(corpus.engine).info("dot").settings["similarity"] == "dot"


@pytest.mark.parametrize(
    "command",
    [
        "export corpus c x.xlsx",
        "export corpus c x.CSV.gz",
        "export corpus c x.zip",
        "export corpus c x.html",
    ],
)
def test_a_corpus_is_not_exported_under_another_formats_name(corpus, cli, tmp_path, command):
    done = cli(*command.split(), check=False, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "cannot_write" in done.stderr


def test_a_corpus_is_compressed_as_its_name_says(corpus, cli, tmp_path):
    cli("export", "corpus", "c", tmp_path / "c.jsonl.bz2")
    with bz2.open(tmp_path / "c.jsonl.bz2") as lines:
        assert {json.loads(line)["id"] for line in lines} == {page.id for page in topic_pages()}


def test_a_failed_training_from_names_leaves_no_corpus(corpus, cli, tmp_path):
    (tmp_path / "names.txt").write_text("Robots\nBaking\n")
    options = ["--categories", tmp_path / "names.txt", "--encoder", tmp_path]
    assert "encoder_not_found" in cli("train", "new", *options, check=False).stderr
    assert list_corpora(corpus.engine) == ["c"]
