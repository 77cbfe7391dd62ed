"""The method and the encoder of a training that names none."""

import random

import pytest

from classificoogle import ClassificoogleError, PageClassifier, fit
from classificoogle.context import Context
from classificoogle.domain.labels import Labels
from classificoogle.domain.page import Page
from classificoogle.domain.progress import silent
from classificoogle.engine.models import ModelStore
from classificoogle.indexer.dataset import MemoryDataset
from classificoogle.indexer.load import load_pages
from classificoogle.methods.contract import AUTOMATIC, Recipe
from classificoogle.methods.registry import Choices
from classificoogle.workflows import default_method
from classificoogle.workflows.default_method import (
    ENOUGH_LABELS_A_CATEGORY,
    ENOUGH_UNLABELLED,
    with_defaults,
)
from classificoogle.workflows.models import import_model
from classificoogle.workflows.training import plan_retraining, plan_training, train
from tests.support.corpora import ROOT, records, write_jsonl
from tests.support.encoders import hub
from tests.support.pages import TOPICS, loaded, topic_pages, trained, unlabelled
from tests.support.sites import Reply

NAMES = dict.fromkeys(TOPICS, "")
TINY_ENCODER = str(ROOT / "tests/released/1.0.0/tiny-encoder")


@pytest.fixture
def tiny_encoder(monkeypatch):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    monkeypatch.setenv("CLASSIFICOOGLE_ENCODER", TINY_ENCODER)


def chosen(recipe, pages):
    return with_defaults(recipe, MemoryDataset("pages", pages), silent)


@pytest.mark.parametrize(
    ("labelled", "others", "names", "method"),
    [
        (3 * ENOUGH_LABELS_A_CATEGORY - 1, 0, {}, "semantic"),
        (3 * ENOUGH_LABELS_A_CATEGORY, 0, {}, "linear"),
        (3 * ENOUGH_LABELS_A_CATEGORY, 0, {"Sky": ""}, "semantic"),
        (6, ENOUGH_UNLABELLED - 1, {}, "semantic"),
        (6, ENOUGH_UNLABELLED, {}, "linear"),
        (0, 0, NAMES, "semantic"),
        (0, ENOUGH_UNLABELLED, NAMES, "linear"),
        (1, 10, {}, "linear"),
    ],
)
@pytest.mark.usefixtures("tiny_encoder")
def test_semantic_is_for_few_labels_and_few_pages(labelled, others, names, method):
    pages = sorted(topic_pages(ENOUGH_UNLABELLED), key=lambda page: int(page.id.split("-")[1]))
    given = [*pages[:labelled], *unlabelled(pages[labelled : labelled + others])]
    recipe, [note] = chosen(Recipe(AUTOMATIC, descriptions=names), given)
    assert (recipe.method, recipe.encoder) == (method, TINY_ENCODER)
    assert note.startswith(f"The method is {method}, as ")


def test_without_the_extra_it_is_linear(monkeypatch):
    monkeypatch.delenv("CLASSIFICOOGLE_ENCODER")
    monkeypatch.setattr("classificoogle.methods.semantic.Semantic.packages", ("not_there",))
    recipe, [note] = chosen(Recipe(AUTOMATIC), topic_pages())
    assert recipe.method == "linear"
    assert "not installed" in note


@pytest.mark.parametrize(
    ("setting", "choices", "expected"),
    [
        ("none", Choices(), ("linear", "none")),
        ("none", Choices("semantic"), ("semantic", None)),
        ("none", Choices("linear", descriptions=NAMES), ("linear", None)),
        ("none", Choices(encoder="multilingual"), ("semantic", "multilingual")),
        ("", Choices("linear"), ("linear", None)),
        ("", Choices(encoder="none", descriptions=NAMES), ("linear", "none")),
        ("multilingual", Choices("linear"), ("linear", "multilingual")),
        ("multilingual", Choices(encoder="none"), ("linear", "none")),
    ],
)
def test_the_setting_is_for_trainings_that_name_no_encoder(monkeypatch, setting, choices, expected):
    monkeypatch.setenv("CLASSIFICOOGLE_ENCODER", setting)
    recipe, _ = chosen(choices.recipe(), topic_pages(2))
    assert (recipe.method, recipe.encoder) == expected


@pytest.mark.parametrize(("setting", "why"), [("none", "ENCODER is none"), ("", "not be had")])
def test_the_note_blames_the_setting_only_if_it_is_set(monkeypatch, setting, why):
    monkeypatch.setenv("CLASSIFICOOGLE_ENCODER", setting)
    assert why in chosen(Recipe(AUTOMATIC, encoder="none"), topic_pages(2))[1][0]


@pytest.mark.parametrize(
    ("before", "choices", "after"),
    [
        (None, Choices(index="2"), Recipe("centroid", "2")),
        (None, Choices(descriptions=NAMES), Recipe(AUTOMATIC, descriptions=NAMES)),
        (Recipe("kmeans"), Choices(descriptions=NAMES), Recipe(AUTOMATIC, descriptions=NAMES)),
        (Recipe("linear"), Choices(descriptions=NAMES), Recipe("linear", descriptions=NAMES)),
        (Recipe("linear"), Choices(encoder="e"), Recipe("semantic", encoder="e")),
        (Recipe("linear", encoder="none"), Choices("semantic"), Recipe("semantic")),
        (Recipe(AUTOMATIC, descriptions=NAMES), Choices("centroid"), Recipe("centroid")),
        (
            Recipe("semantic", encoder="e", descriptions=NAMES),
            Choices("linear"),
            Recipe("linear", encoder="e", descriptions=NAMES),
        ),
    ],
)
def test_options_imply_a_method_and_names_outlive_a_change_of_it(before, choices, after):
    assert choices.recipe(before) == after


def test_semantic_without_an_encoder_is_refused():
    with pytest.raises(ClassificoogleError, match="needs an encoder"):
        Choices("semantic", encoder="none")


@pytest.mark.usefixtures("tiny_encoder")
def test_a_method_that_was_never_named_is_chosen_afresh(engine, monkeypatch):
    corpus, store = loaded(engine, topic_pages(3)), ModelStore(engine)
    first = trained(corpus, None, "open")
    assert (first.info.method, store.recipe("open")) == ("semantic", Recipe(AUTOMATIC))
    import_model(Context(), first, "imported")
    assert store.recipe("imported") == Recipe(AUTOMATIC)

    monkeypatch.setattr(default_method, "ENOUGH_LABELS_A_CATEGORY", 6)
    load_pages(corpus, topic_pages(6))
    assert not plan_training(Context(), "pages", Choices(), "open").changes_method
    assert not plan_training(Context(), "pages", Choices("semantic"), "open").changes_method
    assert plan_training(Context(), "pages", Choices("linear"), "open").changes_method
    again = train(Context(), plan_retraining(Context(), "open"))
    assert (again.info.method, again.is_active, bool(again.comparisons)) == ("linear", True, True)


@pytest.mark.long
@pytest.mark.usefixtures("with_encoder")
def test_semantic_stays_while_linear_would_be_held_back(engine, monkeypatch):
    some = records("odp-computers", "train")[::15]
    pages = [Page(each["html"], id=each["id"], labels=Labels(each["category"])) for each in some]
    trained(loaded(engine, pages), None, "open")
    monkeypatch.setattr(default_method, "ENOUGH_LABELS_A_CATEGORY", 6)
    again = train(Context(), plan_retraining(Context(), "open"))
    assert (again.info.method, again.is_active) == ("semantic", True)
    assert any("linear would be clearly worse" in note for note in again.info.notes)
    assert ModelStore(engine).recipe("open") == Recipe.of(again.info) == Recipe(AUTOMATIC)


@pytest.mark.usefixtures("with_encoder")
def test_pages_that_the_standard_encoder_cannot_read_get_linear():
    words = "погода хлеб море парус якорь тесто робот мотор берег масло".split()
    texts = [" ".join(random.Random(number).choices(words, k=30)) for number in range(12)]
    model = fit(texts, ["a", "b"] * 6)
    assert (model.info.method, "encoder" in model.info.settings) == ("linear", False)
    assert any("`multilingual`" in note for note in model.notes)
    assert chosen(Recipe(AUTOMATIC), topic_pages())[0].method == "semantic"


def test_a_model_file_remembers_that_no_encoder_was_wanted():
    pages = topic_pages(2)
    model = fit([page.html for page in pages], [page.label for page in pages], encoder="none")
    assert Recipe.of(model.info) == Recipe("linear", encoder="none")


@pytest.mark.filterwarnings("error")
@pytest.mark.usefixtures("tiny_encoder")
def test_with_category_names_no_page_needs_a_label():
    pages = [page.html for page in topic_pages(2)]
    model = fit(pages, None, categories=list(TOPICS))
    assert model.categories == sorted(TOPICS)
    assert not any("left out" in note for note in model.notes)
    assert PageClassifier(categories=list(TOPICS)).fit(pages).predict_proba(pages).shape == (6, 3)


@pytest.mark.slow
def test_only_a_method_that_was_not_named_does_without_the_hub(cli, tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    rows = [{"html": page.html, "category": page.label} for page in topic_pages(3)]
    command = ("fit", write_jsonl(tmp_path / "a.jsonl", rows), "--output", tmp_path / "m.model")
    with hub({}) as url:
        env = {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        env |= {"HF_HUB_OFFLINE": "0", "HF_TOKEN": "", "CLASSIFICOOGLE_ENCODER": ""}
        assert "is linear, on words alone" in cli(*command, env=env).stderr
        named = cli(*command, "--method", "semantic", env=env, check=False)
        by_names = cli(*command, "--categories", "general", env=env, check=False)
    for failed in (named, by_names):
        assert (failed.returncode, "Cannot get the encoder" in failed.stderr) == (1, True)


@pytest.mark.slow
def test_a_hub_that_is_down_is_asked_only_once(cli, sites, tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    down = sites.add({"*": Reply(status=503)})
    env = {"HF_ENDPOINT": down.url(""), "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
    env |= {"HF_HUB_OFFLINE": "0", "HF_TOKEN": "", "CLASSIFICOOGLE_ENCODER": ""}
    pages = [{"html": page.html, "category": page.label} for page in topic_pages(3)]
    source = write_jsonl(tmp_path / "a.jsonl", pages)
    assert "on words alone" in cli("fit", source, "--output", tmp_path / "m.model", env=env).stderr
    assert sum("/resolve/" in path for path in down.paths()) == 1
