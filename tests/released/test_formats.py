"""What a release stored opens whole in every later one.

The samples were written by the release that introduced their format, from made-up pages. Never
change or remake them: if a test here fails, users' data would too. Add a migration instead.
"""

import json
from pathlib import Path

import pytest

from classificoogle import load_model
from classificoogle.context import Context
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.store import Corpus
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.load import load_pages
from classificoogle.indexer.outputs.corpus import write_corpus
from classificoogle.indexer.sources import read_pages
from classificoogle.workflows.relabelling import relabel
from tests.support.indices import restore_indices
from tests.support.pages import loaded, trained

SAMPLES = Path(__file__).parent / "format-1"
FORMAT_2, FORMAT_3 = SAMPLES.with_name("format-2"), SAMPLES.with_name("format-3")
ANSWERS = json.loads((SAMPLES / "answers.json").read_text(encoding="utf-8"))
CATEGORIES = {"Baking": 6, "Robots": 6, "Sailing": 5}


def check_answers(model):
    for answer in ANSWERS[model.info.method]:
        result = model.classify(**answer["page"])
        assert result.category == max(answer["scores"], key=answer["scores"].get)
        assert {score.category for score in result.scores} == answer["scores"].keys()
        assert result.uncertain == answer["uncertain"]


def check_corpus(corpus):
    summary = corpus.summary()
    assert (summary.pages, summary.categories, summary.set_aside) == (18, CATEGORIES, {})
    assert corpus.page("Robots-0").labels.correction == "Sailing"
    assert corpus.page("plain").text == "keel anchor wörds"
    assert search(corpus, "москва").total == 6
    assert trained(corpus, "centroid", "new").info.pages == CATEGORIES | {"Sailing": 4}


@pytest.mark.parametrize("method", ANSWERS)
def test_a_model_file_gives_the_categories_that_it_gave(method):
    check_answers(load_model(SAMPLES / f"{method}.model"))


def test_an_exported_corpus_loads(engine):
    check_corpus(loaded(engine, read_pages(SAMPLES / "corpus.jsonl")))


def test_indices_open(engine):
    restore_indices(engine, SAMPLES)
    check_answers(ModelStore(engine).load("pages"))
    check_corpus(Corpus.open(engine, "pages"))


def test_a_format_1_corpus_takes_several_categories_and_a_relabelling(engine):
    restore_indices(engine, SAMPLES)
    correct(Corpus.open(engine, "pages"), "Robots-1", ("Baking", "Robots"))
    summary = relabel(Context(), "pages", "Sailing", "Sports > Sailing").corpus
    assert summary.categories == {"Baking": 7, "Robots": 6, "Sports > Sailing": 5}
    assert search(Corpus.open(engine, "pages"), "", "Sports").total >= 5
    assert engine.index_meta(engine.index_name("pages", "pages"))["format"] == 2


def test_a_correction_of_no_known_time_outlives_an_export(engine, tmp_path):
    restore_indices(engine, SAMPLES)
    write_corpus(Corpus.open(engine, "pages"), tmp_path / "pages.jsonl")
    check_corpus(loaded(engine, read_pages(tmp_path / "pages.jsonl"), name="copy"))


def test_a_multi_label_model_file_gives_the_categories_that_it_gave():
    model = load_model(FORMAT_2 / "linear.model")
    for answer in json.loads((FORMAT_2 / "answers.json").read_text()):
        found, wanted = model.classify(text=answer["text"]).to_dict(), answer["result"]
        for key in ("category", "categories", "reliable_category", "uncertain_because"):
            assert found[key] == wanted[key]


def test_a_corpus_with_several_categories_and_a_relabelling_opens(engine):
    restore_indices(engine, FORMAT_2)
    stored = Corpus.open(engine, "pages")
    assert [each[:2] for each in stored.relabellings] == [("Sports", "Games")]
    load_pages(copy := Corpus.create(engine, "copy"), read_pages(FORMAT_2 / "corpus.jsonl"))
    for corpus in (stored, copy):
        assert corpus.page("p1").labels.correction == ("Food > Cake", "Food > Soup")
        assert list(corpus.summary().categories.values()) == [12, 8, 7, 6]


def test_a_model_and_an_export_of_scores_open():
    model = load_model(FORMAT_3 / "linear.model")
    pages = list(read_pages(FORMAT_3 / "corpus.jsonl"))
    found = {page.id: [page.score, model.classify(page.html).score] for page in pages}
    stored = json.loads((FORMAT_3 / "answers.json").read_text(encoding="utf-8"))
    assert found == {name: pytest.approx(scores, abs=1e-4) for name, scores in stored.items()}
