import pytest

from classificoogle import ClassificoogleError
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.corrections import correct
from classificoogle.engine.corpus.search import search
from classificoogle.engine.corpus.store import Corpus, delete_corpus
from classificoogle.engine.models import ModelStore
from classificoogle.jobs.store import JobStore
from classificoogle.methods.registry import Choices
from classificoogle.workflows.models import activate
from tests.support.datasets import file_bytes
from tests.support.pages import loaded, topic_pages, trained


def code_of(action, *arguments):
    with pytest.raises(ClassificoogleError) as caught:
        action(*arguments)
    return caught.value.code


def test_a_model_comes_back_from_its_chunks_unchanged(engine, monkeypatch):
    monkeypatch.setattr("classificoogle.methods.file._PIECE_BYTES", 1000)
    model = trained(loaded(engine, topic_pages()), "centroid", "m")
    assert len(file_bytes(model)) > 3000
    assert file_bytes(ModelStore(engine).load("m")) == file_bytes(model)
    assert (model.info.corpus, model.info.evaluation["pages"]) == ("pages", 18)


def test_test_pages_and_lone_categories_are_not_learned(engine):
    extra = [
        Page(text="oven", labels=Labels("Robots", split="test")),
        Page(text="comet", labels=Labels("Sky")),
    ]
    info = trained(loaded(engine, [*topic_pages(), *extra]), "centroid", "m").info
    assert info.pages == {"Baking": 6, "Robots": 6, "Sailing": 6}
    assert "'Sky'. Add at least one more page" in info.notes[0]


def test_categories_that_differ_only_in_case_are_pointed_out(engine):
    extra = [Page(text=text, labels=Labels("baking")) for text in ("oven", "flour")]
    info = trained(loaded(engine, [*topic_pages(), *extra]), "centroid", "m").info
    assert sum("'Baking' and 'baking'" in note for note in info.notes) == 1


def test_versions_roll_back_and_the_pages_follow(engine):
    corpus, store = loaded(engine, topic_pages()), ModelStore(engine)
    first, second = (str(trained(corpus, "centroid", "m").info.reference) for _ in range(2))
    assert search(corpus, "oven").hits[0].model == second
    assert code_of(store.delete, second) == "model_in_use"
    activate(Context(), first)
    assert str(store.load("m").info.reference) == search(corpus, "oven").hits[0].model == first
    store.delete(second)
    assert code_of(store.load, second) == "model_not_found"
    delete_corpus(engine, "pages")
    assert code_of(Corpus.open, engine, "pages") == "corpus_not_found"
    assert store.load("m").classify(text="oven").category == "Baking"
    store.delete("m")
    assert engine.client.count(index=engine.index_name("models"))["count"] == 0


def test_training_again_keeps_the_choices_that_are_not_named(engine):
    corpus = loaded(engine, topic_pages())

    def settings(method, name="m", **choices):
        found = trained(corpus, method, name, **choices).info.settings
        return found["index"], found["similarity"]

    assert settings("centroid", index="2", similarity="dot") == ("2", "dot")
    assert settings(None) == settings("centroid") == ("2", "dot")
    assert settings("centroid", "other") == ("1", "cosine")
    assert settings("centroid", similarity="cosine") == ("2", "cosine")
    assert settings("centroid", index="1", similarity="dot") == ("1", "dot")
    assert settings("kmeans") == ("1", "cosine")
    assert trained(corpus, None, "m", index="3").info.method == "kmeans"


def test_one_correction_with_two_categories_is_kept_and_makes_no_model_multi_label(engine):
    corpus, both = loaded(engine, topic_pages()), ("Baking", "Sailing")
    correct(corpus, "Robots-0", both)
    for method in ("centroid", "linear"):
        info = trained(corpus, method, method).info
        assert (info.multi_label, info.pages) == (False, {"Baking": 7, "Robots": 5, "Sailing": 6})
    assert (corpus.page("Robots-0").label, corpus.summary().multi_label) == (both, False)
    correct(corpus, "Baking-0", both)
    assert trained(corpus, "linear", "linear").info.multi_label
    assert corpus.summary().multi_label


def test_a_new_version_says_which_categories_it_lacks(engine):
    trained(loaded(engine, topic_pages()), "centroid", "m")
    info = trained(loaded(engine, topic_pages()[:12], name="fewer"), "centroid", "m").info
    assert info.notes[-1].endswith("this one lacks: 'Sailing'.")


def test_a_failed_training_leaves_the_last_model_serving(engine):
    version = trained(loaded(engine, topic_pages()), "centroid", "m").info.version
    one_topic = loaded(engine, topic_pages()[:6], name="one")
    assert code_of(trained, one_topic, "centroid", "m") == "too_few_categories"
    lone = loaded(engine, topic_pages()[:7], name="lone")
    assert code_of(trained, lone, "centroid", "m") == "too_few_pages"
    assert ModelStore(engine).active() == {"m": version}
    assert [job.state for job in JobStore(engine).recent(20, trainings_only=True)] == [
        "failed",
        "failed",
        "done",
    ]


def test_an_index_of_a_later_release_is_refused(engine):
    loaded(engine, []).configure(format=3)
    assert code_of(Corpus.open, engine, "pages") == "unsupported_format"


@pytest.mark.parametrize("choices", [{"similarity": "euclid"}, {"index": "6"}, {"method": "svm"}])
def test_an_unknown_choice_is_refused(choices):
    with pytest.raises(ClassificoogleError, match=repr(*choices.values())):
        Choices(**choices)
