"""From examples of one category and unlabelled pages, a model finds more like them."""

import pytest

from classificoogle import fit, load_model
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.engine.corpus.holds import Reviewer
from classificoogle.methods.categories import FEWEST_UNLABELLED
from classificoogle.workflows.learning import learning
from classificoogle.workflows.review import give_feedback, take_pages
from classificoogle.workflows.training import plan_retraining, train
from tests.support.corpora import write_jsonl
from tests.support.encoders import refusal_of
from tests.support.pages import loaded, trained
from tests.support.subjects import SUBJECTS, fit_texts, new_texts, share_right, texts_on

EXAMPLES, POOL = texts_on(["Baking"], 10, start=100), texts_on(SUBJECTS, 15)
REST = [name for name in SUBJECTS if name != "Baking"]


def check_finds_more(model, name="Baking", other="Other"):
    assert sorted(model.categories) == sorted([name, other])
    found = share_right(model, dict.fromkeys(new_texts(["Baking"]), name))
    passed_over = share_right(model, dict.fromkeys(new_texts(REST), other))
    assert min(found, passed_over) > 0.75


@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("with_encoder")
@pytest.mark.parametrize(
    ("method", "encoder"), [(None, None), ("linear", "none"), ("semantic", None)]
)
def test_fit_finds_more_and_claims_no_accuracy(method, encoder):
    model = fit_texts(EXAMPLES, POOL, method, encoder=encoder)
    check_finds_more(model)
    assert (model.info.pages, model.info.evaluation) == ({"Baking": 10}, None)
    assert any("one category" in note for note in model.info.notes)


def test_the_category_may_itself_be_named_other():
    check_finds_more(fit_texts(dict.fromkeys(EXAMPLES, "Other"), POOL), "Other", "Rest")


def test_a_first_label_of_another_category_does_not_stop_it():
    model = fit_texts(EXAMPLES | dict.fromkeys(texts_on(["Music"], 1, start=100), "Other"), POOL)
    check_finds_more(model)
    assert any("only one usable page: 'Other'" in note for note in model.notes)


def test_the_command_takes_rows_without_a_category_as_the_pages_to_look_through(cli, tmp_path):
    rows = [{"text": text, "category": EXAMPLES.get(text)} for text in EXAMPLES | POOL]
    done = cli("fit", write_jsonl(tmp_path / "a.jsonl", rows), "--output", tmp_path / "m.model")
    assert "left out" not in done.stderr
    check_finds_more(load_model(tmp_path / "m.model"))


@pytest.mark.parametrize(
    ("unlabelled", "method"),
    [(0, None), (FEWEST_UNLABELLED - 1, None), (len(POOL), "centroid")],
)
def test_it_is_refused_without_pages_to_learn_from(unlabelled, method):
    error = refusal_of(fit_texts, EXAMPLES, [*POOL][:unlabelled], method)
    assert (error.code, "unlabelled pages" in error.message) == ("too_few_categories", True)


@pytest.mark.slow
def test_review_turns_it_into_a_model_of_two_labelled_categories(engine):
    subjects = dict(enumerate(EXAMPLES | POOL))
    pages = [
        Page(text=text, id=str(number), labels=Labels(EXAMPLES.get(text)))
        for number, text in subjects.items()
    ]
    check_finds_more(trained(loaded(engine, pages), None, "pages"))

    def retrained():
        done = train(Context(), plan_retraining(Context(), "pages"))
        assert done.is_active, done.held_back
        check_finds_more(Context().model("pages"))
        return done.info

    assert retrained().pages == {"Baking": 10}
    (queue, _), _ = take_pages(Context(), "pages", "uncertain", Reviewer("ann"), 20)
    assert {hit.category for hit in queue.hits} == {"Baking", "Other"}
    for hit in queue.hits:
        is_alike = POOL[subjects[int(hit.id)]] == "Baking"
        give_feedback(Context(), "pages", Page(id=hit.id), "Baking" if is_alike else "Other")
    info = retrained()
    assert (sorted(info.pages), info.page_count) == (["Baking", "Other"], 30)
    assert not any("one category" in note for note in info.notes)
    assert [point.labels for point in learning(Context(), "pages").curve] == [10, 10, 30]


def test_examples_from_one_site_of_many_subjects_find_their_like_on_another():
    def on(site, texts):
        words = " ".join(site + first + last for first in "bcdfghjklm" for last in "aeiou")
        return [f"{text} {words}" for text in texts]  # In no line that the site repeats.

    here, there = list(POOL), texts_on(SUBJECTS, 30, start=200)
    texts = on("alpha", [*EXAMPLES, *here]) + on("omega", there)
    sites = ["alpha"] * (len(EXAMPLES) + len(here)) + ["omega"] * len(there)
    labels = ["Baking"] * len(EXAMPLES) + [None] * (len(here) + len(there))
    model = fit(texts, labels, sites=sites)
    assert share_right(model, dict.fromkeys(on("omega", new_texts(["Baking"])), "Baking")) > 0.75
    assert share_right(model, dict.fromkeys(on("alpha", new_texts(REST)), "Other")) > 0.75
